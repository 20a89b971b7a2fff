"""The notebook that a run delivers, and the gate that it must pass."""
