"""Many adda agents improve code against a grader.

`types` and `grader` use only the standard library, since they load in the grader's own environment.
"""
