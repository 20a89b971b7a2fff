"""The hash-chained record of a run, the folds over it and the files that are views of it."""
