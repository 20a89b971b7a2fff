"""A solver's command line as an evaluator. All of it runs in the worker."""
