"""What is compared between arms, and how sure a comparison is."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import stats

from adda import Record
from adda.events import Diagnostic, RunEnded

GATED = "share GATED"


@dataclass(frozen=True)
class Measured:
    """A value is None where it is unknown. `broke` is whether the run ever failed or was killed."""

    values: dict[str, float | None]
    broke: bool


@dataclass(frozen=True)
class Estimate:
    """A mean of `n` values with its 95% interval, which one value does not give."""

    mean: float
    n: int
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        return f"{self.mean:.4g}" + (" [{:.4g}, {:.4g}]".format(*self.interval) if self.interval else "")


def measure(record: Record) -> Measured:
    usage, headline = record.outcome.usage, record.headline
    tokens = usage["input_tokens"], usage["output_tokens"]
    errors = sum(each.event == "ERROR_RETURN" for each in record.every(Diagnostic))
    values = {
        GATED: float(record.outcome.status == "GATED"),
        "headline": headline.value if headline else None,
        "evaluations": record.budget.spent,
        "tokens": None if None in tokens else sum(tokens),
        "cost (USD)": usage["cost_usd"],
        "tool errors": errors,
    }
    return Measured(values, any(ended.status == "FAILED" for ended in record.every(RunEnded)))


def known(runs: Sequence[Measured], name: str) -> list[float]:
    return [value for run in runs if (value := run.values[name]) is not None]


def level(runs: Sequence[Measured], name: str) -> Estimate | None:
    """Wilson's interval for the share, and Student's for the rest."""
    values = known(runs, name)
    if name != GATED:
        return _mean(values)
    low, high = stats.binomtest(int(sum(values)), len(values)).proportion_ci(method="wilson")
    return Estimate(statistics.mean(values), len(values), (low, high))


def change(baseline: Sequence[Measured], runs: Sequence[Measured], name: str) -> tuple[Estimate | None, bool]:
    """The mean difference over the seeds that have both values, and whether it is more than chance would give."""
    pairs = ((before.values[name], after.values[name]) for before, after in zip(baseline, runs, strict=True))
    gaps = [after - before for before, after in pairs if before is not None and after is not None]
    estimate = _mean(gaps)
    if name == GATED:
        # McNemar's exact test: only the seeds on which the arms disagree say anything.
        split = [gap > 0 for gap in gaps if gap]
        clear = bool(split) and stats.binomtest(sum(split), len(split)).pvalue < 0.05
        return Estimate(statistics.mean(gaps), len(gaps), None), clear
    return estimate, bool(estimate and estimate.interval and estimate.interval[0] * estimate.interval[1] > 0)


def _mean(values: Sequence[float]) -> Estimate | None:
    if len(values) < 2:
        return Estimate(values[0], 1, None) if values else None
    mean = statistics.mean(values)
    half = float(stats.t.ppf(0.975, len(values) - 1)) * statistics.stdev(values) / len(values) ** 0.5
    return Estimate(mean, len(values), (mean - half, mean + half))
