"""What has been evaluated, as arrays with one row for each distinct design."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adda.problem import Limit, Outputs, Problem, Repeats, Scoreboard
from adda_search.engine.cube import Array, Cube, Indices, Key

HUGE = 1e100  # larger outputs are clipped, so that their squares stay finite
_MOST_REPLICATES = 8  # of one design that a model learns from, which bounds its size
# Noise under this share of each output is searched as if there were none. A wide margin then costs next to nothing.
_SLIGHT, _SLIGHT_MARGIN = 1e-3, 8


@dataclass(frozen=True)
class Dataset:
    """Each design's point in the cube and its mean outputs, which are NaN where unknown.

    Outputs are signed, so that a lower `objective` is better and each column of `limited` must be at most its `levels`.
    A design has `succeeded` if every output is there and its 0/1 flag, if any, is 1.
    """

    points: Array
    objective: Array
    limited: Array
    levels: Array
    counts: Array
    succeeded: NDArray[np.bool_]
    feasible: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def outputs(self) -> Array:
        """The objective and the limited outputs, side by side."""
        return np.column_stack([self.objective, self.limited])

    @cached_property
    def order(self) -> Indices:
        """Best first: feasible designs by value, then the others by how far they miss, then failures."""
        excess = np.nan_to_num(self.limited - self.levels)
        typical = np.median(np.abs(excess), axis=0) + 1 / HUGE
        miss = np.log1p(np.maximum(excess, 0) / typical).sum(axis=1)
        return np.lexsort((self.objective, miss, ~self.succeeded, ~self.feasible))

    @cached_property
    def rank(self) -> Indices:
        return np.argsort(self.order)

    @property
    def best(self) -> int:
        return int(self.order[0])


class _Row(NamedTuple):
    point: Array
    repeats: Repeats | None
    objective: float
    limited: list[float]
    succeeded: bool
    feasible: bool


class History:
    """Folds results into a `Dataset`. The problem's scoreboard says what is feasible, what binds and what is noise."""

    def __init__(self, cube: Cube, problem: Problem) -> None:
        assert problem.goal
        self.cube, self.problem, self.goal = cube, problem, problem.goal
        self.rows: dict[Key, int] = {}
        self.keys: list[Key] = []
        self.sequence: list[int] = []  # the row of each result, in the order told
        self.prior_rows: set[int] = set()  # those that only earlier work vouches for
        self.scoreboard, self._prior_scoreboard = Scoreboard(problem), Scoreboard(problem)
        self._rows: list[_Row] = []
        self._orders = itertools.count()
        self._dataset: Dataset | None = None

    def add(self, key: Key, outputs: Outputs | None, *, prior: bool = False) -> None:
        """Prior rows come first. An evaluation replaces what they said of its design."""
        place = self.rows.setdefault(key, len(self.keys))
        if place == len(self.keys):
            self.keys.append(key)
            self._rows.append(self._summarise(self.cube.points([key])[0], None))
        point, repeats = self._rows[place].point, self._rows[place].repeats
        if prior:
            self.prior_rows.add(place)
        else:
            self.sequence.append(place)
            if place in self.prior_rows:
                self.prior_rows.remove(place)
                repeats = None
        if outputs is not None:
            board = self._prior_scoreboard if prior else self.scoreboard
            repeats = board.add(self.cube.design(key), outputs, next(self._orders))
        self._rows[place], self._dataset = self._summarise(point, repeats), None

    def _signed(self, outputs: Outputs) -> list[float]:
        """The objective and then each limited output, as a `Dataset` holds them."""
        found = []
        for column, sign in ((self.goal.column, self.goal.sign), *((it.column, it.sign) for it in self.problem.limits)):
            value = outputs.get(column)
            number = float(value) if isinstance(value, int | float) else math.nan
            found.append(min(max(sign * number, -HUGE), HUGE) if math.isfinite(number) else math.nan)
        return found

    def _summarise(self, point: Array, repeats: Repeats | None) -> _Row:
        problem, means = self.problem, repeats.means if repeats else {}

        objective, *limited = self._signed(means)
        feasible = repeats is not None and not repeats.violations
        flagged = problem.flag is not None and means.get(problem.flag) != 1
        succeeded = feasible or not (flagged or any(map(math.isnan, [objective, *limited])))
        return _Row(point, repeats, objective, limited, succeeded, feasible)

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None:
            rows, limits = self._rows, self.problem.limits
            limited = np.array([row.limited for row in rows], float).reshape(len(rows), len(limits))
            margins = np.array([_SLIGHT_MARGIN * self._slight_noise().get(limit.column, 0) for limit in limits])
            levels = np.array([limit.sign * limit.end for limit in limits]) - margins
            too_near = ((limited > levels) & (margins > 0)).any(axis=1)
            self._dataset = Dataset(
                points=np.array([row.point for row in rows]).reshape(-1, self.cube.size),
                objective=np.array([row.objective for row in rows], float),
                limited=limited,
                levels=levels,
                counts=np.array([row.repeats.n if row.repeats else 1 for row in rows], float),
                succeeded=np.array([row.succeeded for row in rows], bool),
                feasible=np.array([row.feasible for row in rows], bool) & ~too_near,
            )
        return self._dataset

    @property
    def noisy(self) -> bool:
        """Whether there is noise that the models must learn."""
        return self.scoreboard.noisy and not self._slight_noise()

    def _slight_noise(self) -> dict[str, float]:
        """Each output's deviation, if all are too small for the models to resolve."""
        board = self.scoreboard
        noise = board.noise() if board.noisy else {}
        is_slight = board.best and all(it <= _SLIGHT * abs(float(board.best.means[name])) for name, it in noise.items())
        return noise if is_slight else {}

    def binding(self, place: int) -> list[Limit]:
        """The limits that this row lies on."""
        repeats = self._rows[place].repeats
        return self.scoreboard.binding(repeats.means) if repeats else []

    def is_disputed(self, place: int) -> bool:
        """Whether its results disagree, and one more would show if that is noise or a glitch."""
        repeats = self._rows[place].repeats
        return repeats is not None and repeats is self.scoreboard.disputed

    def twins_differ(self, one: int, other: int) -> bool:
        a, b = self._rows[one].repeats, self._rows[other].repeats
        return bool(a and b and self.scoreboard.differ(a.means, b.means))

    def replicates(self) -> tuple[Indices, Array]:
        """Each single result's row and its signed outputs, so that a model can learn the noise from them."""
        found = [
            (place, self._signed(sample.outputs))
            for place, row in enumerate(self._rows)
            for sample in (row.repeats.kept[:_MOST_REPLICATES] if row.repeats else ())
        ]
        return np.array([place for place, _ in found], np.intp), np.array([outputs for _, outputs in found], float)
