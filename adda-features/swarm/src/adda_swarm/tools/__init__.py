"""The workers' tools."""
