"""The types that plugins declare. No I/O."""
