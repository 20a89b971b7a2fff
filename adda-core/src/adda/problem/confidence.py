"""How sure a noisy design is: the intervals of its outputs, and the risk that it breaks a limit.

A design is chosen because its results looked good, so those results flatter it. Its mean is therefore taken from fresh
evaluations, made after the choice. The scatter is taken from all of them, which luck can only widen.
"""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from adda.problem import student
from adda.problem.problem import Problem
from adda.problem.repeats import Repeats
from adda.problem.values import is_finite

CONFIDENCE = 0.95
# Each test of a design may pass by luck. The first gets 70% of the risk that is allowed, the next 70% of the rest, and
# so on, so that all of a run's tests together keep within it.
_SHARE_OF_RISK = 0.7
MOST_EVALUATIONS = 200


@dataclass(frozen=True)
class Estimate:
    """One noisy output: the mean of `n` evaluations, and their `deviation`, with its degrees of `freedom`."""

    mean: float
    n: int
    deviation: float
    freedom: int

    @property
    def interval(self) -> tuple[float, float]:
        """Where the true mean lies, with 95% confidence."""
        half = student.quantile((1 - CONFIDENCE) / 2, self.freedom) * self.deviation / math.sqrt(self.n)
        return self.mean - half, self.mean + half


def estimates(repeats: Repeats, columns: Iterable[str]) -> dict[str, Estimate]:
    """For each of these outputs that varies between the design's evaluations."""
    found, samples = {}, repeats.kept if repeats.noisy else []
    for column in columns:
        values = [float(value) for sample in samples if is_finite(value := sample.outputs.get(column))]
        if len(set(values)) > 1 and is_finite(mean := repeats.means.get(column)):
            found[column] = Estimate(mean, repeats.n, statistics.stdev(values), len(values) - 1)
    return found


def allowed_risk(earlier_tests: int) -> float:
    """The chance that the next test may have of passing a design that breaks a limit."""
    return (1 - CONFIDENCE) * _SHARE_OF_RISK * (1 - _SHARE_OF_RISK) ** earlier_tests


def risk(problem: Problem, known: dict[str, Estimate], more: int = 0) -> float:
    """The sum of each noisy limit's one-sided p-value, as it would be if `more` evaluations left the means alone."""
    return sum(
        student.upper_tail(limit.slack(it.mean) / it.deviation * math.sqrt(it.n + more), it.freedom + more)
        for limit in problem.limits
        if (it := known.get(limit.column))
    )


def evaluations_to_settle(problem: Problem, known: dict[str, Estimate], allowed: float) -> int | None:
    """How many more would bring the risk within what is allowed; None if the design is too near a limit for any."""
    return next((more for more in range(MOST_EVALUATIONS) if risk(problem, known, more) <= allowed), None)
