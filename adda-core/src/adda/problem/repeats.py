"""Several evaluations of one design, and their mean."""

import math
from collections.abc import Iterable

from adda.problem.values import Outputs, Value


class Repeats:
    """The running mean and spread of one design's outputs, by Welford's method. Equal values keep their exact mean.

    One NaN makes that output's mean NaN, since an unknown is never a pass. An output that an evaluation lacks
    altogether was not measured, and is left out of the mean. A label keeps its first value.
    `first` is the `order` that it began with. `Scoreboard` sets `violations` and `noisy`.
    """

    __slots__ = ("_counts", "_later", "_squares", "first", "means", "n", "noisy", "violations")

    def __init__(self, outputs: Outputs, order: int = 0) -> None:
        self.means, self.first, self.n = outputs, order, 1
        self.violations, self.noisy = "", False

    @property
    def orders(self) -> list[int]:
        """The `order` that each evaluation was added with."""
        return [self.first, *self._later] if self.n > 1 else [self.first]

    def add(self, outputs: Outputs, order: int = 0) -> None:
        """Take one more evaluation."""
        # Most designs are never repeated, so they go without these.
        if self.n == 1:
            self._later: list[int] = []
            self._counts, self._squares = dict.fromkeys(self.means, 1), dict[str, float]()
        self._later.append(order)
        self.n += 1
        means = {**self.means}
        for name, value in outputs.items():
            mean = means.setdefault(name, value)
            count = self._counts[name] = self._counts.get(name, 0) + 1
            if value != mean and not isinstance(mean, str) and not isinstance(value, str):
                means[name] = updated = mean + (value - mean) / count
                self._squares[name] = self._squares.get(name, 0) + (value - mean) * (value - updated)
        self.means = means

    def spread(self, column: str) -> float | None:
        """The sample standard deviation of an output, or None if it was measured fewer than twice."""
        count = self._counts.get(column, 0) if self.n > 1 else 0
        return math.sqrt(self._squares.get(column, 0) / (count - 1)) if count > 1 else None


def mean_of(measurements: Iterable[Outputs]) -> dict[str, Value]:
    """The mean outputs of one design, from one or more measurements of it."""
    first, *others = measurements
    repeats = Repeats(first)
    for outputs in others:
        repeats.add(outputs)
    return dict(repeats.means)
