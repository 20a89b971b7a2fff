"""Whether an evaluator is broken, and not merely failing for some designs."""

from collections import Counter
from collections.abc import Sequence

from adda.record.evaluations import Evaluations
from adda.record.trials import WRONG_SHAPE, Trial

# An answer of the wrong shape is a fault in the evaluator's code, so another design will hardly help.
_WRONG_SHAPES = 3
# Nor do these come from a solver that cannot converge. Other errors may, over most of the space.
_BUGS = {"AttributeError", "FileNotFoundError", "ImportError", "IndexError", "KeyError", "ModuleNotFoundError"}
_BUGS |= {"NameError", "TypeError", "UnboundLocalError", "ZeroDivisionError"}
_FIRST_STREAK = 5


def why_broken(evaluations: Evaluations, rows: Sequence[Trial], patience: int, for_a_solver: int = 0) -> str | None:
    """Why to stop after these rows: their evaluator has never worked, and `patience` of them failed in one way.

    A failure that may be the solver's, and no bug, gets `for_a_solver` tries if that is more.
    """
    if not rows or evaluations.has_worked(rows[-1].store, rows[-1].revision):
        return None
    for (_, error), count in Counter((row.state, row.error) for row in rows if row.has_failed).items():
        allowed = patience if error in _BUGS else max(patience, for_a_solver)
        if count >= (_WRONG_SHAPES if error == WRONG_SHAPE else allowed):
            return (
                f"{count} evaluations failed in the same way and none has ever succeeded, so no more were run. "
                f"Try one very different design, or report that the evaluator is broken: {rows[-1].reason}"
            )
    return None


class Streak:
    """Counts like failures in a row. Each streak that proves innocent doubles the length of the next that is tested."""

    def __init__(self) -> None:
        self._kind: object = None
        self._length, self._suspicious = 0, _FIRST_STREAK

    def is_suspicious(self, row: Trial) -> bool:
        """Take a row that has just ended, and say whether it is time to try a design that is known to work."""
        kind = (row.store, row.state, row.error) if row.has_failed else None
        self._length = self._length + 1 if kind and kind == self._kind else int(row.has_failed)
        self._kind = kind
        if self._length < self._suspicious:
            return False
        self._length, self._suspicious = 0, 2 * self._suspicious
        return True
