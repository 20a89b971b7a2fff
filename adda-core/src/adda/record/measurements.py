"""A table's own repeats. One evaluation reads the mean of all the rows that a table has of a design."""

from dataclasses import replace

from adda.problem import Problem
from adda.record.trials import Result, Trial


def as_measured(result: Result, row: Trial, problem: Problem) -> Result:
    """For a table's design, `n` and `spread` are those of its rows, since reading it again measures nothing."""
    if row.measured is None:
        return result
    noisy = any(row.measured[name]["spread"] for name in problem.columns or row.measured if name in row.measured)
    if problem.goal:
        own = row.measured.get(problem.goal.column, {})
        n, spread = own.get("n", 1), own.get("spread")
    else:
        n, spread = max((each["n"] for each in row.measured.values()), default=1), None
    return replace(result, n=n, spread=spread, noisy=noisy, measured=row.measured)
