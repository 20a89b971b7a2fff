"""The hypothesis ledger."""
