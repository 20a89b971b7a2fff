"""A study as the user wrote it: the brief and the config."""
