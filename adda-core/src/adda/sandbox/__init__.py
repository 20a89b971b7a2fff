"""Confinement of the code that agents write."""
