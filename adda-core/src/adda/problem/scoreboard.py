"""One evaluator's results under one problem: which design is best, whether there is noise, and which limits bind."""

import heapq
import math
from collections.abc import Hashable

from adda.problem import glitches
from adda.problem.confidence import estimates
from adda.problem.objective import Limit
from adda.problem.problem import Problem
from adda.problem.repeats import Repeats, Sample
from adda.problem.space import design_key
from adda.problem.values import Design, Outputs, is_finite

# Results that differ by less than this share of their value differ by rounding, as in single precision or a threaded
# solver. That is no noise.
_ROUNDING = 1e-7
# A value near zero carries the rounding of the terms that it came from, which are of the output's usual size.
_ROUNDING_NEAR_ZERO = 1e-9
# Noisy readings with few digits often agree by chance, so an odd one within this share of the others is noise.
_GLITCH = 0.05
# A design whose results scatter this many times as widely as another's probably has a glitch among them.
_TOO_WIDE = 6
# A limit binds if the design is within this share of it or, for a limit of zero, of the output's usual size.
_BINDING = 1e-3
# A noisy design has to keep its distance, so a limit binds within this many standard deviations.
_BINDING_UNDER_NOISE = 3
# Early results are spread over the space, so they show an output's usual size. Later ones crowd round the best.
_EARLY_RESULTS = 12
# After this many results of one design, it is known whether they are noise or glitches. That bounds the time.
_SETTLED = 60
_LAST = math.inf, 0


class Scoreboard:
    """Judges each design by the mean of its evaluations, with glitches set aside. `best` is the best feasible one.

    With `plain_means`, every result counts alike, which was the rule of record format 1.
    """

    def __init__(self, problem: Problem, *, plain_means: bool = False) -> None:
        self.problem, self._plain_means = problem, plain_means
        self.best: Repeats | None = None
        self.repeated: list[Repeats] = []
        self._designs: dict[Hashable, Repeats] = {}
        self._early: list[Outputs] = []
        self._best_standing = _LAST
        self._unranked: list[Repeats] = []
        self._ranking: list[tuple[tuple[float, int], int, int, Repeats]] = []

    def __len__(self) -> int:
        """How many distinct designs it holds."""
        return len(self._designs)

    def find(self, design: Design) -> Repeats | None:
        """All that is known of a design, if it has a result."""
        return self._designs.get(design_key(design))

    def add(self, design: Design, outputs: Outputs, order: int = 0, *, fresh: bool = False) -> Repeats:
        """Take one result, with a number of its own. Of equal designs, the one with the lowest `order` wins."""
        if len(self._early) < _EARLY_RESULTS:
            self._early.append(outputs)
        if repeats := self._designs.get(key := design_key(design)):
            self._repeat(repeats, Sample(order, outputs, fresh))
        else:
            repeats = self._designs[key] = Repeats(outputs, order)
        if self.problem.goal:
            repeats.violations = "; ".join(self.problem.violations(repeats.means))
            self._rank(repeats)
        return repeats

    def _repeat(self, repeats: Repeats, sample: Sample) -> None:
        if len(repeats.samples) == 1:
            self.repeated.append(repeats)
        differs = self.differ(repeats.means, sample.outputs)
        if self._plain_means:
            repeats.noisy |= differs
            repeats.add(sample, counted=sample.outputs)
        elif not differs and not repeats.noisy:
            # Rounding must not move a design across a limit that it lies on.
            repeats.add(sample, counted=self._as_before(repeats.means, sample.outputs))
        elif len(repeats.samples) < _SETTLED or sample.fresh:
            repeats.add(sample, counted=None)
            self._weigh(repeats)
        elif repeats.noisy:
            # A mean of fresh results takes no others.
            repeats.add(sample, counted=sample.outputs if repeats.n > _SETTLED // 2 else None)
        else:
            repeats.add(sample, counted=None)
            repeats.set_aside |= {sample.order}

    def _weigh(self, repeats: Repeats) -> None:
        """Decides which of a design's differing results it is judged by."""
        samples = repeats.samples
        agreeing = glitches.majority(samples, self.differ)
        others = (each for each in samples if each not in agreeing)
        if agreeing and not all(self.differ(agreeing[0].outputs, each.outputs, _GLITCH) for each in others):
            agreeing = []
        if agreeing:
            kept, counted = agreeing, [self._as_before(agreeing[0].outputs, each.outputs) for each in agreeing]
        else:
            odd = glitches.outlier(samples, self.problem.columns)
            kept = [each for each in samples if each is not odd]
            counted = [each.outputs for each in [each for each in kept if each.fresh] or kept]
        repeats.noisy = not agreeing
        repeats.set_aside = frozenset(each.order for each in samples) - {each.order for each in kept}
        repeats.judge_by(counted)

    def _as_before(self, before: Outputs, outputs: Outputs) -> Outputs:
        return {**outputs, **{column: before[column] for column in self.problem.columns if column in before}}

    def _rank(self, repeats: Repeats) -> None:
        """Keeps `best` up to date. The others need to be in order only when the best itself has been repeated."""
        self._unranked.append(repeats)
        if repeats is self.best:
            for each in self._unranked:
                if not each.violations:
                    heapq.heappush(self._ranking, (self.standing(each), len(each.samples), id(each), each))
            self._unranked.clear()
            # A repeat changes a design's mean, which leaves its older entries stale.
            while self._ranking and self._ranking[0][1] != len(self._ranking[0][-1].samples):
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

    def feasible(self) -> list[Repeats]:
        """Every feasible design, the best first."""
        designs = self._designs.values() if self.problem.goal else ()
        return sorted((each for each in designs if not each.violations), key=self.standing)

    @property
    def noisy(self) -> bool:
        """Whether the evaluator has noise. One differing pair, where other designs have repeated, may be a glitch."""
        return any(each.noisy for each in self.repeated) and not (self.disputed and len(self.repeated) > 1)

    @property
    def disputed(self) -> Repeats | None:
        """The only design whose results differ, if it has just two. A third would tell noise from a glitch."""
        differing = [each for each in self.repeated if each.noisy]
        return differing[0] if len(differing) == 1 and len(differing[0].samples) == 2 else None

    def noise(self) -> dict[str, float]:
        """The standard deviation of each noisy output that the problem reads, pooled over the repeated designs."""
        known = [estimates(each, self.problem.columns) for each in self.repeated if each.noisy]
        pooled = {}
        for column in self.problem.columns:
            if found := [each[column] for each in known if column in each]:
                narrowest = min((it.deviation for it in found if it.freedom > 1), default=math.inf)
                found = [it for it in found if it.deviation <= _TOO_WIDE * narrowest]
                freedom = sum(it.freedom for it in found)
                pooled[column] = math.hypot(*(it.deviation * math.sqrt(it.freedom / freedom) for it in found))
        return pooled

    def binding(self, outputs: Outputs) -> list[Limit]:
        """The limits that a design with these outputs lies on."""
        noise = self.noise() if self.noisy else {}

        def reach(limit: Limit) -> float:
            exact = _BINDING * (abs(limit.end) or self.usual_size(limit.column))
            return max(exact, _BINDING_UNDER_NOISE * noise.get(limit.column, 0))

        return [
            limit
            for limit in self.problem.limits
            if is_finite(value := outputs.get(limit.column)) and abs(limit.slack(value)) <= reach(limit)
        ]

    def differ(self, one: Outputs, other: Outputs, share: float = _ROUNDING) -> bool:
        """Whether two results differ by over that share, in an output that the problem reads or, with none, any."""
        for column in self.problem.columns or other:
            a, b = one.get(column), other.get(column)
            if a == b or a is None or b is None:
                continue
            if is_finite(a) and is_finite(b):
                if abs(a - b) > max(share * abs(a), _ROUNDING_NEAR_ZERO * self.usual_size(column)):
                    return True
            elif is_finite(a) or is_finite(b):
                return True
        return False

    def usual_size(self, column: str) -> float:
        """An output's upper quartile, which neither a few huge values nor a search that settles quickly moves far."""
        sizes = sorted(abs(value) for outputs in self._early if is_finite(value := outputs.get(column)))
        return sizes[3 * len(sizes) // 4] if sizes else 0
