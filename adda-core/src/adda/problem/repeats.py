"""Several evaluations of one design, and their mean."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from adda.problem.values import Outputs, Value


class Sample(NamedTuple):
    """One evaluation of a design. It is `fresh` if it was made to confirm the design after that had been chosen."""

    order: int
    outputs: Outputs
    fresh: bool = False


class Mean:
    """The running mean and spread of outputs, by Welford's method. Equal values keep their exact mean.

    One NaN makes that output's mean NaN, since an unknown is never a pass. An output that an evaluation lacks
    altogether was not measured, and is left out of the mean. A label keeps its first value.
    """

    def __init__(self, measurements: Iterable[Outputs]) -> None:
        self.values: dict[str, Value] = {}
        self._counts: dict[str, int] = {}
        self._squares: dict[str, float] = {}
        for outputs in measurements:
            self.add(outputs)

    def add(self, outputs: Outputs) -> None:
        """Take one more measurement."""
        means = dict(self.values)
        for name, value in outputs.items():
            count = self._counts[name] = self._counts.get(name, 0) + 1
            mean = means.setdefault(name, value)
            if value != mean and not isinstance(mean, str) and not isinstance(value, str):
                means[name] = updated = mean + (value - mean) / count
                self._squares[name] = self._squares.get(name, 0) + (value - mean) * (value - updated)
        self.values = means

    def spread(self, column: str) -> float | None:
        """An output's standard deviation; None for fewer than two measurements of it."""
        count = self._counts.get(column, 0)
        return math.sqrt(self._squares.get(column, 0) / (count - 1)) if count > 1 else None


class Repeats:
    """All that is known of one design. It is judged by `means`, which are those of `n` of its `samples`.

    `first` is the `order` of its first evaluation. `noisy` is whether its results differ, apart from the glitches
    whose orders are in `set_aside`. `Scoreboard` keeps all of this up to date.
    """

    __slots__ = ("_mean", "_samples", "first", "means", "n", "noisy", "set_aside", "violations")

    def __init__(self, outputs: Outputs, order: int = 0) -> None:
        self.means, self.first, self.n = outputs, order, 1
        self.violations, self.noisy = "", False
        self.set_aside: frozenset[int] = _NONE
        # Most designs are never repeated, so they go without these.
        self._samples: list[Sample] | None = None
        self._mean: Mean | None = None

    @property
    def samples(self) -> Sequence[Sample]:
        """Each of its evaluations, in the order that they ended."""
        return self._samples or [Sample(self.first, self.means)]

    @property
    def kept(self) -> list[Sample]:
        """The samples that are not set aside."""
        return [sample for sample in self.samples if sample.order not in self.set_aside]

    def spread(self, column: str) -> float | None:
        """The standard deviation of an output over those `n` samples; None for fewer than two."""
        return self._mean.spread(column) if self._mean else None

    def add(self, sample: Sample, *, counted: Outputs | None) -> None:
        """Take one more evaluation, which enters the mean as the outputs `counted`, if any."""
        if self._samples is None or self._mean is None:
            self._samples, self._mean = [*self.samples], Mean([self.means])
        self._samples.append(sample)
        if counted is not None:
            self._mean.add(counted)
            self.means, self.n = self._mean.values, self.n + 1

    def judge_by(self, counted: Sequence[Outputs]) -> None:
        """Start the mean again, from these outputs."""
        self._mean = Mean(counted)
        self.means, self.n = self._mean.values, len(counted)


_NONE = frozenset[int]()
