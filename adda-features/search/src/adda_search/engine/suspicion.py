"""Finds out whether a leader can be believed, at the least cost to an evaluator that is exact."""

from collections.abc import Collection

import numpy as np

from adda_search.engine import outliers
from adda_search.engine.cube import Cube, Key
from adda_search.engine.history import Dataset, History
from adda_search.engine.surrogate import Surrogate

# A twin lies this far from its design in the cube, which is too near for any slope to tell them apart.
_TWIN = 1e-11
# A model that puts this share of a limited output's deviation down to noise may be right.
_NOISY_LIMIT = 0.01


class Suspicion:
    """Tests a leader with a twin if it looks like a glitch, and once if the models see noise. If the twin differs, true
    repeats follow, and the problem's scoreboard decides what that was.
    """

    def __init__(self, cube: Cube) -> None:
        self._cube = cube

    def twin_of(self, history: History, row: int) -> Key | None:
        """A design all but equal to this row's; None in a space with no continuous variable."""
        point, cube = history.dataset.points[row], self._cube
        twin = cube.key_at(point + ~cube.discrete * np.where(point < 0.5, _TWIN, -_TWIN))
        return None if cube.discrete.all() else twin

    def design_to_repeat(self, history: History, pending: Collection[Key]) -> Key | None:
        """One whose own results, or whose twin's, disagree."""
        data = history.dataset
        disputed = [row for row in dict.fromkeys(history.sequence[-20:]) if history.is_disputed(row)]
        if not history.noisy:
            for pair in _twins(data):
                if history.twins_differ(*pair):
                    # The worse one first, since the host repeats the leader in any case.
                    disputed += [row for row in sorted(pair, key=lambda at: -data.rank[at]) if data.counts[row] == 1]
        keys = (history.keys[row] for row in disputed if history.sequence.count(row) < 4)
        return next((key for key in keys if key not in pending), None)

    def is_tested(self, history: History) -> bool:
        """Whether any design has been repeated, exactly or as a twin."""
        return bool(history.scoreboard.repeated or _twins(history.dataset))

    def stands_alone(self, history: History) -> bool:
        """Whether an output of the leader, which has one result, is far from what its neighbours suggest."""
        data, size = history.dataset, self._cube.size
        others = np.setdiff1d(np.flatnonzero(data.succeeded), [data.best, *history.prior_rows])
        if data.counts[data.best] > 1 or len(others) < 2 * size + 4:
            return False
        rows = np.r_[data.best, others]
        return outliers.stands_alone(self._cube.features(data.points[rows]), data.outputs[rows], 0, size + 3)

    def sees_noise(self, overview: Surrogate, others: Collection[Surrogate]) -> bool:
        """Whether the noise in a model blurs the best quarter of the designs, or a limit."""
        model = overview.objective
        if model and model.noise >= 0.2 * (np.quantile(model.targets, 0.25) - model.targets.min()):
            return True
        return any(limit.noise > _NOISY_LIMIT for surrogate in (overview, *others) for limit in surrogate.limits)


def _twins(data: Dataset) -> list[tuple[int, int]]:
    rows = np.flatnonzero(data.succeeded)
    # Sorted along a direction that no grid shares, twins end up side by side.
    rows = rows[np.argsort(data.points[rows] @ np.sqrt(np.arange(2, data.points.shape[1] + 2)))]
    close = np.flatnonzero(np.abs(np.diff(data.points[rows], axis=0)).max(axis=1, initial=0) <= 2 * _TWIN)
    return [(int(rows[at]), int(rows[at + 1])) for at in close]
