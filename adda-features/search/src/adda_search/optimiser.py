"""The optimiser: decides, for each suggestion, whether to sample, search globally, refine, or replicate.

What it does follows from the rows it has been told, so a new one picks up where an old one stopped.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from adda import Design, Objective, Value, Variable
from adda_search import neighbourhood
from adda_search.cube import Array, Cube, Indices, Key
from adda_search.history import TWIN, History, Table
from adda_search.pool import Pool
from adda_search.proposal import Region, propose
from adda_search.report import report
from adda_search.surrogate import Memory, Surrogate


@dataclass(frozen=True)
class Observation:
    inputs: Mapping[str, Value]
    outputs: Mapping[str, Value] | None  # None if the evaluation failed


class Move(Enum):
    GLOBAL = auto()
    LOCAL = auto()
    RIVAL = auto()


def _contradicts(before: Table, after: Table, row: int) -> bool:
    """Whether an evaluation differs from a prior row by more than a tenth of an output's usual spread."""
    known = before.values[before.works]
    if not before.works[row]:
        return False
    spread = np.subtract(*np.quantile(known, [0.75, 0.25], axis=0))
    return not np.isclose(after.values[row], before.values[row], rtol=1e-3, atol=0.1 * spread).all()


class Optimiser:
    """Ask for designs, and tell it how they did.

    `budget` is how many new evaluations this search will get. With `explore`, it works harder on other basins.
    With a `pool`, only its designs are asked for. `prior` rows guide it for as long as evaluations bear them out.
    `apart` is the share of a range by which pending designs should differ; no design is then repeated.
    """

    def __init__(
        self,
        space: Mapping[str, Variable],
        objective: Objective,
        *,
        seed: int,
        budget: int,
        explore: bool = False,
        pool: Iterable[Design] | None = None,
        prior: Iterable[Observation] = (),
        apart: float = 0,
    ) -> None:
        self._cube = Cube(space)
        self.history = History(self._cube, objective)
        self._pool = None if pool is None else Pool(self._cube, pool)
        for row in prior:
            if (key := self._cube.key(row.inputs)) is not None:
                self.history.add(key, row.outputs, prior=True)
        self._told: list[tuple[Key, Mapping[str, Value] | None]] = []
        self._apart = apart
        self._seed = seed % 2**64
        self._budget = budget
        self._explore = explore
        self._asked = 0
        self._pending: dict[Key, Move | None] = {}
        self._payoff = {Move.GLOBAL: 0.3, Move.LOCAL: 0.3}
        self._memory = {move: Memory() for move in Move}
        self._fitted: dict[tuple[Move, int], Surrogate] = {}
        self._threads = ThreadpoolController()

    def tell(self, observations: Iterable[Observation]) -> None:
        """Takes rows from anywhere, in any order. Those outside the space are ignored."""
        for observation in observations:
            if (key := self._cube.key(observation.inputs)) is None:
                continue
            self._add(key, observation.outputs)
            self._fitted.clear()
            move = self._pending.pop(key, None)
            if move in self._payoff:
                table = self.history.table
                won = table.best == self.history.rows[key] and neighbourhood.stall(table) == 0
                self._payoff[move] += 0.25 * (won - self._payoff[move])

    def _add(self, key: Key, outputs: Mapping[str, Value] | None) -> None:
        history = self.history
        self._told.append((key, outputs))
        before = history.table if history.rows.get(key) in history.hearsay else None
        history.add(key, outputs)
        if before and _contradicts(before, history.table, history.rows[key]):
            self.history = History(self._cube, history.objective)
            for told in self._told:
                self.history.add(*told)

    def ask(self, n: int) -> list[dict[str, Value]]:
        """The next designs to evaluate; fewer than `n` only when a finite space is used up."""
        designs: list[dict[str, Value]] = []
        # At these sizes, threads only slow the algebra down and make its rounding vary.
        with self._threads.limit(limits=1):
            while len(designs) < n and (choice := self._choose()):
                key, self._pending[key] = choice
                self._asked += 1
                designs.append(dict(zip(self._cube.names, key, strict=True)))
        return designs

    def report(self) -> list[str]:
        """Sentences on progress, constraints, variables, the surrogate's accuracy, and whether to go on."""
        table = self.history.table
        if table.works.sum() < self._cube.size + 2:
            return report(self.history, None)
        with self._threads.limit(limits=1):
            # A fit of its own, so that asking for a report does not change the search.
            rows = neighbourhood.distinct(self._cube, table)
            return report(self.history, Surrogate(self._cube, table, rows, Memory(), noisy=self.history.noisy))

    def _choose(self) -> tuple[Key, Move | None] | None:
        cube, history = self._cube, self.history
        table = history.table
        spent = len(history.sequence) + len(self._pending)
        random = np.random.default_rng([self._seed, spent, self._explore])
        opening = min(int(0.6 * cube.size) + 3, max(4, (spent + self._budget - self._asked) // 4))
        if self._pool and not self._pool.keys:
            return None
        if key := self._to_confirm():
            return key, None
        move = None
        points: Iterable[Array] = []
        if len(table) + len(self._pending) < opening:
            points = self._opening(opening)[len(table) + len(self._pending) :]
        elif table.works.any() and len(table) >= max(3, opening // 2):
            if not self._pool and not self._apart and (key := self._check_on_noise(random)):
                return key, None
            move = self._pick_move(random)
            points = self._search(move, random)
        near = map((self._pool or cube).key_at, chain(points, self._gaps(random)))
        new = (key for key in near if key not in history.rows)
        rest = self._pool.keys if self._pool else cube.every_key()
        keys = chain(new, (key for key in rest if key not in history.rows or history.rows[key] in history.hearsay))
        return next(((key, move) for key in keys if key not in self._pending), None)

    def _to_confirm(self) -> Key | None:
        """A prior row that leads cannot be the answer until it has been evaluated."""
        history = self.history
        if not history.hearsay or history.table.best not in history.hearsay:
            return None
        key = history.keys[history.table.best]
        return None if key in self._pending or (self._pool and key not in self._pool) else key

    def _opening(self, size: int) -> Array:
        """The middle of the ranges, then a Latin hypercube."""
        random = np.random.default_rng(self._seed)
        strata = random.permuted(np.tile(np.arange(size), (self._cube.size, 1)), axis=1).T
        fractions = (strata + random.random(strata.shape)) / size
        fractions[:, self._cube.ordered] = 0.5 + 0.6 * (fractions[:, self._cube.ordered] - 0.5)
        fractions[0, self._cube.ordered] = 0.5
        return self._cube.spread(fractions)

    def _gaps(self, random: np.random.Generator) -> Iterator[Array]:
        """Random designs, those far from every other first."""
        cube = self._cube
        taken = cube.features(np.vstack([self.history.table.points, cube.points(self._pending)]))
        for _ in range(10):
            points = cube.spread(random.random((10, cube.size)))
            yield from points[np.argsort(-cdist(cube.features(points), taken).min(axis=1, initial=np.inf))]

    def _pick_move(self, random: np.random.Generator) -> Move:
        """Shares the budget by what has paid lately, and leaves a basin that has stopped paying."""
        size, table = self._cube.size, self.history.table
        if self.history.noisy:
            shares = [0.4, 0.6, 0]
        elif self._explore:
            shares = [0.35, 0.25, 0.4] if neighbourhood.stall(table, 1e-3) > size + 2 else [0.2, 0.7, 0.1]
        elif neighbourhood.stall(table) > 2 * size + 6:
            shares = [0.3, 0.2, 0.5]
        else:
            wide, close = self._payoff[Move.GLOBAL] + 0.05, self._payoff[Move.LOCAL] + 0.05
            share = wide / (wide + 2 * close)
            share *= min(1, max(0.2, (self._budget - self._asked) / (3 * size + 3)))
            shares = [share, 1 - share, 0]
        return list(Move)[random.choice(len(Move), p=shares)]

    def _surrogate(self, move: Move, rows: Indices) -> Surrogate:
        history = self.history
        if len(rows) == len(history.table):
            move, rows = Move.GLOBAL, np.sort(rows)
        name = (move, -1 if move is Move.GLOBAL else int(rows[0]))
        if name not in self._fitted:
            self._fitted[name] = Surrogate(self._cube, history.table, rows, self._memory[move], noisy=history.noisy)
        return self._fitted[name]

    def _overview(self) -> Surrogate:
        fitted = self._fitted.get((Move.GLOBAL, -1))
        return fitted or self._surrogate(Move.GLOBAL, neighbourhood.overview(self._cube, self.history.table))

    def _search(self, move: Move, random: np.random.Generator) -> Array:
        """Candidates for this move, the best first; none if the models have nothing to go on."""
        cube, table, noisy = self._cube, self.history.table, self.history.noisy
        if move is Move.GLOBAL:
            surrogate = self._overview()
            seeds = table.points[table.order[: cube.size + 5]]
            region = Region(np.zeros(cube.size), np.ones(cube.size), seeds, inward=not self._explore)
            curiosity = 2.0 if self._explore else 1
        else:
            centre = self._overview().incumbent if noisy else table.best
            allowed = table.order
            if move is Move.RIVAL:
                if not (found := neighbourhood.rival(cube, table, random)):
                    return table.points[:0]
                centre, allowed = found
            metric = self._memory[move].metric
            near = neighbourhood.nearest(cube, table, centre, metric)
            near = near[np.isin(near, allowed)]
            count = neighbourhood.MOST_ROWS if noisy else min(5 * cube.size + 10, neighbourhood.MOST_ROWS)
            surrogate = self._surrogate(move, near[:count])
            region = neighbourhood.trust_region(cube, table, near, 2 ** random.uniform(-0.5, 0.5))
            if random.random() < 0.7:
                region.low[cube.labelled] = region.high[cube.labelled] = table.points[centre, cube.labelled]
            curiosity = 0.5 if noisy else 0.6
        if not surrogate.objective and (table.feasible.any() or not surrogate.constraints):
            return table.points[:0]
        pending = cube.points(self._pending)
        expectant = surrogate.expecting(pending)
        points = propose(expectant, region, curiosity, random)
        if self._pool:
            points = self._pool.around(points[:20], random)
            return points[np.argsort(-expectant.worth(points, curiosity), kind="stable")]
        points = points[cdist(points, pending, "chebyshev").min(axis=1, initial=np.inf) >= self._apart]
        taken = np.vstack([table.points[surrogate.rows], pending])
        # A design that all but repeats another teaches nothing.
        gaps = cdist(points, taken, "chebyshev").min(axis=1, initial=np.inf)
        return np.compress(gaps > 1e-5 * (region.high - region.low)[cube.ordered].max(initial=0), points, axis=0)

    def _check_on_noise(self, random: np.random.Generator) -> Key | None:
        """A repeat of a leader that may only have been lucky, or one close twin of it to find out if there is noise."""
        cube, history = self._cube, self.history
        table = history.table
        leader = history.keys[table.best]
        if not table.feasible[table.best] or leader in self._pending or len(table) < 3 * cube.size + 6:
            return None
        if history.noisy:
            repeats = history.sequence.count(table.best)
            doubted = self._overview().incumbent != table.best
            return leader if repeats < (4 if doubted else 2) else None
        if history.noise_tested or cube.discrete.all() or len(table) - table.best < cube.size + 2:
            return None
        model = self._overview().objective
        if not model or model.noise < 0.2 * (np.quantile(model.targets, 0.25) - model.targets.min()):
            return None
        point = table.points[table.best]
        twin = cube.key_at(point + ~cube.discrete * np.where(point < 0.5, 0.1, -0.1) * TWIN)
        return None if twin in history.rows or twin in self._pending else twin
