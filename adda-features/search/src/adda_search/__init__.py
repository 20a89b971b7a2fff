"""The Search tool: adda's optimiser for expensive, constrained, mixed problems."""
