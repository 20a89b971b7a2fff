"""adda's optimiser for expensive, constrained, mixed problems, with the Search tool and `adda suggest`."""
