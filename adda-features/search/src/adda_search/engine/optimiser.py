"""The optimiser: decides, for each design, whether to sample, search globally, refine, restart or replicate.

The numbers here were tuned on the benchmark's tuning problems. Each comment says what its number trades off.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from adda.optimisers import Optimiser, Request, Setup
from adda.problem import Design, Outputs
from adda_search.engine import neighbourhood
from adda_search.engine.candidates import Candidates
from adda_search.engine.cube import Array, Cube, Indices, Key
from adda_search.engine.history import Dataset, History
from adda_search.engine.proposal import Region, propose
from adda_search.engine.report import report
from adda_search.engine.surrogate import Surrogate, WarmStart
from adda_search.engine.suspicion import Suspicion


class Move(Enum):
    """A step anywhere in the space, one in a trust region round the best design, or one in another basin."""

    GLOBAL = auto()
    LOCAL = auto()
    RESTART = auto()


# The chances of a global, a local and a restart move, in each state of a search.
_UNDER_NOISE = (0.4, 0.6, 0)  # the noise hides whether another basin is any better
_EXPLORING = (0.2, 0.7, 0.1)  # the best basin still pays
_EXPLORING_AND_STALLED = (0.35, 0.25, 0.4)
_STALLED = (0.3, 0.2, 0.5)
# Otherwise the chances follow each move's rate of success, as a moving average that forgets within a few steps.
_FIRST_SUCCESS_RATE, _LEARNING_RATE, _LEAST_SUCCESS_RATE = 0.3, 0.25, 0.05
# What the model's deviation is multiplied by in the acquisition. Local steps trust the model more.
_GLOBAL_WEIGHT, _EXPLORING_WEIGHT, _LOCAL_WEIGHT, _NOISY_LOCAL_WEIGHT = 1, 2.0, 0.6, 0.5
_KEEP_THE_LABELS = 0.7  # the chance that a local step stays in its category
_INITIAL_REACH = 0.6  # the share of each range that the initial design covers, since optima seldom lie at the ends
_RECOMMENDED = 10
_RARELY_WORKS = 8  # an evaluator that has worked at most once in this many designs
_CLEAR_GAIN = 1e-3  # of all the progress so far; while exploring, smaller gains count as a stall


def _contradicts(before: Dataset, after: Dataset, row: int) -> bool:
    """Whether an evaluation differs from a prior row by more than a tenth of an output's usual spread."""
    known = before.outputs[before.succeeded]
    if not before.succeeded[row]:
        return False
    spread = np.subtract(*np.quantile(known, [0.75, 0.25], axis=0))
    return not np.isclose(after.outputs[row], before.outputs[row], rtol=1e-3, atol=0.1 * spread).all()


class BayesianOptimiser(Optimiser):
    """Constrained Bayesian optimisation with trust regions. Prior rows guide it while evaluations bear them out.

    `apart` is the share of a range by which pending designs should differ; no design is then repeated.
    """

    def __init__(self, setup: Setup, apart: float = 0) -> None:
        self._cube = Cube(setup.problem.space)
        self.history = History(self._cube, setup.problem)
        self._candidates = None if setup.candidates is None else Candidates(self._cube, setup.candidates)
        for design, outputs in setup.prior:
            if (key := self._cube.key(design)) is not None:
                self.history.add(key, outputs, prior=True)
        self._apart = apart
        self._seed = setup.seed % 2**64
        self._told: list[tuple[Key, Outputs | None]] = []
        self._moves: dict[Key, Move] = {}  # the move behind each design whose result is still to come
        self._suspicion = Suspicion(self._cube)
        self._last_local: list[Surrogate] = []
        self._threads = ThreadpoolController()
        self._begin_search()

    def _begin_search(self) -> None:
        """Each search starts from the rows alone, so that a resumed run searches as an unbroken one would."""
        self._success_rates = dict.fromkeys((Move.GLOBAL, Move.LOCAL), _FIRST_SUCCESS_RATE)
        self._warm_starts = {move: WarmStart() for move in Move}
        self._fitted: dict[tuple[Move, int], Surrogate] = {}

    def tell(self, design: Design, outputs: Outputs | None) -> None:
        """Takes a result from anywhere, in any order. One outside the space is ignored."""
        if (key := self._cube.key(design)) is None:
            return
        self._add(key, outputs)
        self._fitted.clear()
        if (move := self._moves.pop(key, None)) in self._success_rates:
            data = self.history.dataset
            won = data.best == self.history.rows[key] and neighbourhood.stall(data) == 0
            self._success_rates[move] += _LEARNING_RATE * (won - self._success_rates[move])

    def _add(self, key: Key, outputs: Outputs | None) -> None:
        history = self.history
        self._told.append((key, outputs))
        before = history.dataset if history.rows.get(key) in history.prior_rows else None
        history.add(key, outputs)
        if before and _contradicts(before, history.dataset, history.rows[key]):
            self.history = History(self._cube, history.problem)
            for told in self._told:
                self.history.add(*told)

    def ask(self, request: Request) -> Design | None:
        if not request.asked:
            self._begin_search()
        self._request = request
        self._pending = dict.fromkeys(filter(None, map(self._cube.key, request.pending)))
        # At these sizes, threads only slow the algebra down and make its rounding vary.
        with self._threads.limit(limits=1):
            key, move = self._choose()
        if key and move:
            self._moves[key] = move
        return self._cube.design(key) if key else None

    def recommend(self) -> list[Design]:
        history = self.history
        if not history.dataset.feasible.any():
            return []
        if not history.noisy:
            return [self._cube.design(history.keys[row]) for row in history.dataset.order[:_RECOMMENDED]]
        with self._threads.limit(limits=1):
            rows = neighbourhood.overview(self._cube, history.dataset)
            model = Surrogate(
                self._cube, history.dataset, rows, WarmStart(), noisy=True, replicates=history.replicates()
            )
            return [self._cube.design(history.keys[row]) for row in model.ranking[:_RECOMMENDED]]

    def report(self) -> list[str]:
        """Sentences on progress, constraints, variables, the surrogate's accuracy, and whether to go on."""
        data = self.history.dataset
        if data.succeeded.sum() < self._cube.size + 2:
            return report(self.history, None)
        with self._threads.limit(limits=1):
            # A fit of its own, so that asking for a report does not change the search.
            rows = neighbourhood.distinct(self._cube, data)
            return report(self.history, Surrogate(self._cube, data, rows, WarmStart(), noisy=self.history.noisy))

    def _choose(self) -> tuple[Key | None, Move | None]:
        cube, history, candidates = self._cube, self.history, self._candidates
        data = history.dataset
        spent = len(history.sequence) + len(self._pending)
        random = np.random.default_rng([self._seed, spent, self._request.explore])
        # A model of so few rows is poor, but it chooses better than chance. A small budget gives a quarter at most.
        initial = min(int(0.6 * cube.size) + 3, max(4, (spent + self._request.remaining) // 4))
        if candidates and not candidates.keys:
            return None, None
        if key := self._to_confirm():
            return key, None
        move = None
        points: Iterable[Array] = []
        if len(data) + len(self._pending) < initial:
            points = self._initial_design(initial)[len(data) + len(self._pending) :]
        elif 0 < data.succeeded.sum() <= min(cube.size, len(data) / _RARELY_WORKS):
            points = self._foothold(random)
        elif data.succeeded.any() and len(data) >= max(3, initial // 2):
            if not candidates and not self._apart and (key := self._check_on_noise()):
                return key, None
            move = self._pick_move(random)
            points = self._search(move, random)
        near = map((candidates or cube).key_at, chain(points, self._gaps(random)))
        new = (key for key in near if key not in history.rows)
        rest = candidates.keys if candidates else cube.every_key()
        untried = (key for key in rest if key not in history.rows or history.rows[key] in history.prior_rows)
        return next((key for key in chain(new, untried) if key not in self._pending), None), move

    def _to_confirm(self) -> Key | None:
        """A prior row that leads, which cannot be the answer until it has been evaluated."""
        history = self.history
        if not history.prior_rows or history.dataset.best not in history.prior_rows:
            return None
        key = history.keys[history.dataset.best]
        return None if key in self._pending or (self._candidates and key not in self._candidates) else key

    def _initial_design(self, size: int) -> Array:
        """The middle of the ranges, then a Latin hypercube."""
        random = np.random.default_rng(self._seed)
        strata = random.permuted(np.tile(np.arange(size), (self._cube.size, 1)), axis=1).T
        fractions = (strata + random.random(strata.shape)) / size
        fractions[:, self._cube.ordered] = 0.5 + _INITIAL_REACH * (fractions[:, self._cube.ordered] - 0.5)
        fractions[0, self._cube.ordered] = 0.5
        return self._cube.spread(fractions)

    def _gaps(self, random: np.random.Generator) -> Iterator[Array]:
        """Random designs, those far from every other first."""
        cube = self._cube
        taken = cube.features(np.vstack([self.history.dataset.points, cube.points(self._pending)]))
        for _ in range(10):
            points = cube.spread(random.random((10, cube.size)))
            yield from points[np.argsort(-cdist(cube.features(points), taken).min(axis=1, initial=np.inf))]

    def _foothold(self, random: np.random.Generator) -> Array:
        """Points round the best design, well short of the nearest failure, until there is enough for a model."""
        data = self.history.dataset
        centre = data.points[data.best]
        reach = cdist([centre], data.points[~data.succeeded], "chebyshev").min() / 2
        points = centre + reach * random.uniform(-1, 1, (10, len(centre)))
        points[:, self._cube.labelled] = centre[self._cube.labelled]
        return self._cube.snap(points)

    def _pick_move(self, random: np.random.Generator) -> Move:
        """Shares the budget by what has paid lately, and leaves a basin that has stopped paying."""
        size, data = self._cube.size, self.history.dataset
        chances: tuple[float, float, float]
        if self.history.noisy:
            chances = _UNDER_NOISE
        elif self._request.explore:
            chances = _EXPLORING_AND_STALLED if neighbourhood.stall(data, _CLEAR_GAIN) > size + 2 else _EXPLORING
        elif neighbourhood.stall(data) > 2 * size + 6:
            chances = _STALLED
        else:
            wide, close = (self._success_rates[move] + _LEAST_SUCCESS_RATE for move in (Move.GLOBAL, Move.LOCAL))
            share = wide / (wide + 2 * close)
            # A new basin is of little use with too few evaluations left to descend it.
            share *= min(1, max(0.2, self._request.remaining / (3 * size + 3)))
            chances = share, 1 - share, 0
        return list(Move)[random.choice(len(Move), p=chances)]

    def _surrogate(self, move: Move, rows: Indices) -> Surrogate:
        data, noisy = self.history.dataset, self.history.noisy
        if len(rows) == len(data):
            move, rows = Move.GLOBAL, np.sort(rows)
        name = (move, -1 if move is Move.GLOBAL else int(rows[0]))
        if name not in self._fitted:
            replicates, warm = self.history.replicates() if noisy else None, self._warm_starts[move]
            self._fitted[name] = Surrogate(self._cube, data, rows, warm, noisy=noisy, replicates=replicates)
        return self._fitted[name]

    def _overview(self) -> Surrogate:
        fitted = self._fitted.get((Move.GLOBAL, -1))
        return fitted or self._surrogate(Move.GLOBAL, neighbourhood.overview(self._cube, self.history.dataset))

    def _search(self, move: Move, random: np.random.Generator) -> Array:
        """Points for this move, the best first; none if the models have nothing to go on."""
        cube, data, noisy, explore = self._cube, self.history.dataset, self.history.noisy, self._request.explore
        if move is Move.GLOBAL:
            surrogate = self._overview()
            seeds = data.points[data.order[: cube.size + 5]]
            region = Region(np.zeros(cube.size), np.ones(cube.size), seeds, inward=not explore)
            exploration_weight = _EXPLORING_WEIGHT if explore else _GLOBAL_WEIGHT
        else:
            centre = self._overview().incumbent if noisy else data.best
            allowed = data.order
            if move is Move.RESTART:
                if not (found := neighbourhood.restart(cube, data, random)):
                    return data.points[:0]
                centre, allowed = found
            near = neighbourhood.nearest(cube, data, centre, self._warm_starts[move].metric)
            near = near[np.isin(near, allowed)]
            count = neighbourhood.MOST_ROWS if noisy else min(5 * cube.size + 10, neighbourhood.MOST_ROWS)
            surrogate = self._surrogate(move, near[:count])
            self._last_local = [surrogate]
            region = neighbourhood.trust_region(cube, data, near, 2 ** random.uniform(-0.5, 0.5))
            if random.random() < _KEEP_THE_LABELS:
                region.low[cube.labelled] = region.high[cube.labelled] = data.points[centre, cube.labelled]
            exploration_weight = _NOISY_LOCAL_WEIGHT if noisy else _LOCAL_WEIGHT
        if not surrogate.objective and (data.feasible.any() or not surrogate.constraints):
            return data.points[:0]
        pending = cube.points(self._pending)
        fantasy = surrogate.fantasise(pending)
        points = propose(fantasy, region, exploration_weight, random)
        if self._candidates:
            points = self._candidates.around(points[:20], random)
            return points[np.argsort(-fantasy.acquisition(points, exploration_weight), kind="stable")]
        points = points[cdist(points, pending, "chebyshev").min(axis=1, initial=np.inf) >= self._apart]
        taken = np.vstack([data.points[surrogate.rows], pending])
        # A design that all but repeats another teaches nothing.
        gaps = cdist(points, taken, "chebyshev").min(axis=1, initial=np.inf)
        return np.compress(gaps > 1e-5 * (region.high - region.low)[cube.ordered].max(initial=0), points, axis=0)

    def _check_on_noise(self) -> Key | None:
        """A repeat or a twin of a design that may only have been lucky."""
        history, suspicion, size = self.history, self._suspicion, self._cube.size
        data = history.dataset
        if key := suspicion.design_to_repeat(history, self._pending):
            return key
        leader = history.keys[data.best]
        if not data.feasible[data.best] or leader in self._pending or data.best in history.prior_rows:
            return None
        if history.noisy:
            return leader if suspicion.stands_alone(history) and history.sequence.count(data.best) < 2 else None
        doubted = suspicion.stands_alone(history)
        if not doubted and len(data) >= 3 * size + 6 and not suspicion.is_tested(history):
            doubted = suspicion.sees_noise(self._overview(), self._last_local)
        test = suspicion.twin_of(history, data.best) or leader
        is_new = history.sequence.count(data.best) < 2 if test == leader else test not in history.rows
        return test if doubted and is_new and test not in self._pending else None
