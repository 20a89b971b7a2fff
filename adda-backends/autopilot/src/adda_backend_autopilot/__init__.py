"""Fixed policies that run an adda study with no model."""
