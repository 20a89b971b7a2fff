"""adda view: a live, read-only page of a run, or the same page as one file."""
