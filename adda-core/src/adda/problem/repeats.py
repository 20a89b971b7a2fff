"""Several evaluations of one design, and their mean."""

import math
from collections.abc import Iterable

from adda.problem.values import Outputs, Value


class Repeats:
    """The running mean and spread of one design's outputs, by Welford's method. Equal values keep their exact mean.

    One NaN makes that output's mean NaN, since an unknown is never a pass. An output that an evaluation lacks
    altogether was not measured, and is left out of the mean. A label keeps its first value.
    `orders` holds the number that each evaluation was added with. `Scoreboard` sets `violations` and `noisy`.
    """

    __slots__ = ("_counts", "_squares", "means", "noisy", "orders", "violations")

    def __init__(self, outputs: Outputs, order: int = 0) -> None:
        self.means = outputs
        self.orders: tuple[int] | list[int] = (order,)
        self.violations, self.noisy = "", False

    @property
    def n(self) -> int:
        """How many evaluations there are."""
        return len(self.orders)

    def add(self, outputs: Outputs, order: int = 0) -> None:
        """Take one more evaluation."""
        # Most designs are never repeated, so they go without these.
        if isinstance(self.orders, tuple):
            self.orders = list(self.orders)
            self._counts, self._squares = dict.fromkeys(self.means, 1), dict[str, float]()
        self.orders.append(order)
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
