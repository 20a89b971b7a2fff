"""adda's standard evaluators."""
