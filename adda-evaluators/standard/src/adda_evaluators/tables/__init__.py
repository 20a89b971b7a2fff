"""Tables of designs and their results: reading them as people save them, and using one as the evaluator."""
