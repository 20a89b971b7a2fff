"""A study as the user wrote it: the brief, the config, the design space and the objective."""
