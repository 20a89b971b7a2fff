"""Sources for the literature reviewer, and the check on citations."""
