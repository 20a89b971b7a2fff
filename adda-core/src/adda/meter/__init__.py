"""The only path to the evaluator: budget, worker processes and the socket."""
