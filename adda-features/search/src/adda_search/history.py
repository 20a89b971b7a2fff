"""What has been evaluated, as arrays with one row for each distinct design."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from adda import Objective, Value
from adda_search.cube import Array, Cube, Indices, Key

HUGE = 1e100  # larger outputs are clipped, so that their squares stay finite
TWIN = 1e-7  # designs this close in the cube differ by noise alone


@dataclass(frozen=True)
class Limit:
    """One side of a constraint: it holds where `sign * output <= level`."""

    column: str
    sign: int
    level: float


@dataclass(frozen=True)
class Table:
    points: Array
    values: Array  # the signed objective, then each limit's signed output; NaN where unknown
    counts: Array
    works: NDArray[np.bool_]  # every output is there, and the feasible column is 1
    feasible: NDArray[np.bool_]
    levels: Array

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def order(self) -> Indices:
        """Best first: feasible designs by value, then the others by how far they miss, then failures."""
        excess = np.nan_to_num(self.values[:, 1:] - self.levels)
        typical = np.median(np.abs(excess), axis=0) + 1 / HUGE
        miss = np.log1p(np.maximum(excess, 0) / typical).sum(axis=1)
        return np.lexsort((self.values[:, 0], miss, ~self.works, ~self.feasible))

    @cached_property
    def rank(self) -> Indices:
        return np.argsort(self.order)

    @property
    def best(self) -> int:
        return int(self.order[0])


class History:
    """Folds observations into a Table. Repeats of a design are judged by their mean."""

    def __init__(self, cube: Cube, objective: Objective) -> None:
        self.cube = cube
        self.objective = objective
        self.limits = [
            Limit(column, sign, sign * end)
            for column, bound in objective.constraints.items()
            for sign, end in ((-1, bound.min), (1, bound.max))
            if end is not None
        ]
        self.rows: dict[Key, int] = {}
        self.keys: list[Key] = []
        self.sequence: list[int] = []  # the row of each observation, in the order told
        self.hearsay: set[int] = set()  # rows that only earlier work vouches for
        self.noisy = False
        self.noise_tested = False
        self._outputs: list[list[Mapping[str, Value]]] = []
        self._points: list[Array] = []
        self._folded: list[Array] = []
        self._table: Table | None = None

    def add(self, key: Key, outputs: Mapping[str, Value] | None, *, prior: bool = False) -> None:
        """Prior rows come first. An evaluation replaces what they said of its design."""
        row = self.rows.setdefault(key, len(self.keys))
        if row == len(self.keys):
            self.keys.append(key)
            self._points.append(self.cube.points([key])[0])
            self._outputs.append([])
            self._folded.append(np.empty(0))
        if prior:
            self.hearsay.add(row)
        else:
            self.sequence.append(row)
            if row in self.hearsay:
                self.hearsay.remove(row)
                self._outputs[row] = []
        if outputs is not None:
            self._outputs[row].append({c: outputs[c] for c in self.objective.columns.values() if c in outputs})
        self._folded[row] = self._fold(self._outputs[row])
        self._table = None

    def _fold(self, repeats: list[Mapping[str, Value]]) -> Array:
        """Count, works, feasible, whether the repeats differ, and then the signed values."""
        objective = self.objective
        means: dict[str, float] = {}
        differ = False
        for column in objective.columns.values():
            found = [x for outputs in repeats if isinstance(x := outputs.get(column), int | float) and x == x]
            if found:
                means[column] = mean(map(float, found)) if len(found) > 1 else found[0]
                differ |= not math.isclose(min(found), max(found), rel_tol=1e-9)
        signed = [(objective.column, objective.sign), *((limit.column, limit.sign) for limit in self.limits)]
        values = [sign * means.get(column, math.nan) for column, sign in signed]
        values = [min(max(value, -HUGE), HUGE) if math.isfinite(value) else math.nan for value in values]
        feasible = not objective.violations(means)
        flagged = objective.feasible is not None and means.get(objective.feasible) != 1
        works = feasible or not (flagged or any(map(math.isnan, values)))
        return np.array([max(len(repeats), 1), works, feasible, differ, *values])

    @property
    def table(self) -> Table:
        if self._table is None:
            folded = np.array(self._folded).reshape(-1, 5 + len(self.limits))
            points = np.array(self._points).reshape(-1, self.cube.size)
            levels = np.array([limit.level for limit in self.limits])
            self._table = Table(points, folded[:, 4:], folded[:, 0], folded[:, 1] > 0, folded[:, 2] > 0, levels)
            own = folded[self.sequence]
            self.noisy |= bool(own[:, 3].any())
            self.noise_tested |= bool((own[:, 0] > 1).any())
            if not self.noise_tested:
                self._compare_twins(self._table)
        return self._table

    def _compare_twins(self, table: Table) -> None:
        """Looks for noise in pairs of designs too close for any slope to tell apart."""
        rows = np.setdiff1d(np.flatnonzero(table.works), list(self.hearsay))
        rows = rows[np.argsort(table.points[rows] @ np.sqrt(np.arange(2, self.cube.size + 2)))]
        twins = np.abs(np.diff(table.points[rows], axis=0)).max(axis=1) <= TWIN
        if twins.any():
            values = table.values[rows]
            typical = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
            jumps = np.abs(np.diff(values, axis=0))[twins] > 1e-3 * typical + 1e-9 * np.abs(values[:-1][twins])
            self.noise_tested = True
            self.noisy = bool(jumps.any(axis=1).mean() > 0.5)
