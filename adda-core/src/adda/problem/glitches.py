"""Tells a glitch, which is a value that does not repeat, from noise."""

import statistics
from collections.abc import Callable, Iterable, Sequence

from adda.problem.repeats import Sample
from adda.problem.values import Outputs, is_finite

# Continuous noise never gives one value twice, so a value that this share of the results have is the true one.
_MAJORITY = 2 / 3
# Among noisy results, one is a glitch if it lies this many of the others' standard deviations from their mean.
# With the fewest others, normal noise does that about once in a thousand samples.
_DEVIATIONS, _FEWEST_OTHERS = 12, 4


def majority(samples: Sequence[Sample], differ: Callable[[Outputs, Outputs], bool]) -> list[Sample]:
    """The samples that agree with each other, if they are most of them; otherwise none."""
    for candidate in samples[: len(samples) // 3 + 1]:
        agreeing = [sample for sample in samples if not differ(candidate.outputs, sample.outputs)]
        if len(agreeing) >= max(2, _MAJORITY * len(samples)):
            return agreeing
    return []


def outlier(samples: Sequence[Sample], columns: Iterable[str]) -> Sample | None:
    """The one sample, if any, that lies far outside the scatter of the others."""
    for column in columns if len(samples) > _FEWEST_OTHERS else ():
        values = [float(value) for sample in samples if is_finite(value := sample.outputs.get(column))]
        if len(values) < len(samples):
            continue
        middle = statistics.median(values)
        place = max(range(len(values)), key=lambda at: abs(values[at] - middle))
        farthest, others = values[place], [*values[:place], *values[place + 1 :]]
        if abs(farthest - statistics.mean(others)) > _DEVIATIONS * statistics.stdev(others) > 0:
            return samples[place]
    return None
