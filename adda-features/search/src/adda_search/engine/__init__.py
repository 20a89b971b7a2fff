"""adda's own optimiser. It needs only NumPy, SciPy and the problem's types, and knows nothing of runs or agents."""
