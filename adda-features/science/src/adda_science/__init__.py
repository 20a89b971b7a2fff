"""adda's default graph: the charter, hypotheses, the critic and the notebook."""
