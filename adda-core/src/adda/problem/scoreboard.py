"""One evaluator's results under one problem: which design is best, whether there is noise, and which limits bind."""

import heapq
import math
from collections.abc import Hashable

from adda.problem.objective import Limit
from adda.problem.problem import Problem
from adda.problem.repeats import Repeats
from adda.problem.space import design_key
from adda.problem.values import Design, Outputs, is_finite

# Repeats that differ by less than this share of their value differ by floating-point rounding, which is no noise.
_ROUNDING = 1e-9
# A value near zero carries the rounding of the terms that it came from, which are of the output's usual size.
_ROUNDING_NEAR_ZERO = 1e-12
# A limit binds if the design is within this share of it or, for a limit of zero, of the output's usual size.
_BINDING = 1e-3
# Early results are spread over the space, so they show an output's usual size. Later ones crowd round the best.
_EARLY_RESULTS = 12
_LAST = math.inf, 0


class Scoreboard:
    """Judges each design by the mean of its evaluations.

    `best` is the best feasible design, and `noisy` is whether any design's repeats have differed.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.noisy = problem, False
        self._designs: dict[Hashable, Repeats] = {}
        self._early: list[Outputs] = []
        self.best: Repeats | None = None
        self._best_standing = _LAST
        self._unranked: list[Repeats] = []
        self._ranking: list[tuple[tuple[float, int], int, int, Repeats]] = []

    def __len__(self) -> int:
        """How many distinct designs it holds."""
        return len(self._designs)

    def add(self, design: Design, outputs: Outputs, order: int = 0) -> Repeats:
        """Take one result, and give all that is known of its design. Of equal designs, the lowest `order` wins."""
        if len(self._early) < _EARLY_RESULTS:
            self._early.append(outputs)
        if repeats := self._designs.get(key := design_key(design)):
            repeats.noisy |= self._differ(repeats.means, outputs)
            self.noisy |= repeats.noisy
            repeats.add(outputs, order)
        else:
            repeats = self._designs[key] = Repeats(outputs, order)
        if self.problem.goal:
            repeats.violations = "; ".join(self.problem.violations(repeats.means))
            self._rank(repeats)
        return repeats

    def _rank(self, repeats: Repeats) -> None:
        """Keeps `best` up to date. The others need to be in order only when the best itself has been repeated."""
        self._unranked.append(repeats)
        if repeats is self.best:
            for each in self._unranked:
                if not each.violations:
                    heapq.heappush(self._ranking, (self.standing(each), each.n, id(each), each))
            self._unranked.clear()
            # A repeat changes a design's mean, which leaves its older entries stale.
            while self._ranking and self._ranking[0][1] != self._ranking[0][-1].n:
                heapq.heappop(self._ranking)
            self.best = self._ranking[0][-1] if self._ranking else None
            self._best_standing = self.standing(self.best) if self.best else _LAST
        elif not repeats.violations and (standing := self.standing(repeats)) < self._best_standing:
            self.best, self._best_standing = repeats, standing

    def standing(self, repeats: Repeats) -> tuple[float, int]:
        """What feasible designs are sorted by, the best first."""
        goal = self.problem.goal
        assert goal
        return goal.sign * float(repeats.means[goal.column]), repeats.first

    def binding(self, outputs: Outputs) -> list[Limit]:
        """The limits that a design with these outputs lies on."""
        return [
            limit
            for limit in self.problem.limits
            if is_finite(value := outputs.get(limit.column))
            and abs(limit.slack(value)) <= _BINDING * (abs(limit.end) or self._usual_size(limit.column))
        ]

    def _differ(self, means: Outputs, outputs: Outputs) -> bool:
        """Noise is looked for in the outputs that the problem reads or, with no objective, in all of them."""
        for column in self.problem.columns or outputs:
            mean, value = means.get(column), outputs.get(column)
            if mean == value or mean is None or value is None:
                continue
            if is_finite(mean) and is_finite(value):
                if abs(value - mean) > max(_ROUNDING * abs(mean), _ROUNDING_NEAR_ZERO * self._usual_size(column)):
                    return True
            elif is_finite(mean) or is_finite(value):
                return True
        return False

    def _usual_size(self, column: str) -> float:
        """The upper quartile, which neither a few huge values nor a search that settles quickly can move far."""
        sizes = sorted(abs(value) for outputs in self._early if is_finite(value := outputs.get(column)))
        return sizes[3 * len(sizes) // 4] if sizes else 0
