"""Wires the layers together into a run, and opens stored ones."""
