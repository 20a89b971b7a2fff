"""Whether an evaluator is broken, and not merely failing for some designs."""

from collections import Counter
from collections.abc import Sequence

from adda.record.evaluations import Evaluations
from adda.record.trials import WRONG_SHAPE, Trial

# An answer of the wrong shape is a fault in the evaluator's code, so another design will hardly help.
_WRONG_SHAPES = 3


def why_broken(evaluations: Evaluations, rows: Sequence[Trial], patience: int) -> str | None:
    """Why to stop after these rows: their evaluator has never worked, and `patience` of them failed in one way."""
    if not rows or evaluations.has_worked(rows[-1].store, rows[-1].revision):
        return None
    for (_, error), count in Counter((row.state, row.error) for row in rows if row.has_failed).items():
        if count >= (_WRONG_SHAPES if error == WRONG_SHAPE else patience):
            return (
                f"{count} evaluations failed in the same way and none has ever succeeded, so no more were run. "
                f"Try one very different design, or report that the evaluator is broken: {rows[-1].reason}"
            )
    return None
