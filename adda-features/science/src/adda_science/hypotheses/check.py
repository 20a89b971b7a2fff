"""A prediction that the host can decide."""

import math
import operator
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import Record
from adda.formatting import number, plural
from adda.problem import Bound
from adda.results import Trial, Where

_OPS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
# The checks that speak of every design, and how one value can break each.
_BREAKS = {
    ("min", ">"): operator.le,
    ("min", ">="): operator.lt,
    ("min", "=="): operator.lt,
    ("max", "<"): operator.ge,
    ("max", "<="): operator.gt,
    ("max", "=="): operator.gt,
}


@dataclass(frozen=True)
class Reading:
    """How a check stands. `holds` is None where the rows cannot decide."""

    holds: bool | None
    observed: float | None
    rows: int
    text: str


class Check(BaseModel):
    """A statistic of one column, compared with a value."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    statistic: Literal["min", "max", "mean", "count", "noisy"] = Field(
        description="noisy counts designs whose repeats differ."
    )
    column: str
    op: Literal["<", "<=", ">", ">=", "==", "!="]
    value: float
    where: Where | None = Field(None, description='Only rows such as {"x": {"min": 0}, "kind": "a"}.')

    def read(self, rows: Sequence[Trial], record: Record) -> Reading:
        """Decide it over these `ok` rows. A bound that they keep still fails if any other row of the run breaks it."""
        reading = self._read_over(rows, record)
        # A run keeps the verdicts that it closed with, and under record format 1 no other row had a say.
        if reading.holds and record.format > 1 and (found := self._counter_example(record)):
            value, row = found
            by = f", made by {row.delegation}," if row.delegation else ""
            text = f"fails: {row.id}{by} is a counter-example, with {self.column} = {number(value)}"
            return Reading(False, value, reading.rows, text)
        return reading

    def _counter_example(self, record: Record) -> tuple[float, Trial] | None:
        """The design that most breaks a floor under the minimum, or a ceiling over the maximum, with its value."""
        if not (breaks := _BREAKS.get((self.statistic, self.op))):
            return None
        evaluations, goal, found = record.evaluations, record.problem.goal, []
        of_the_goal = goal and goal.column == self.column
        for row in evaluations.admissible(evaluations.rows):
            alone = row.get(self.column)
            if row.state != "ok" or not isinstance(alone, int | float) or not breaks(alone, self.value):
                continue
            if not row.matches(self.where or {}) or (of_the_goal and not _is_feasible(row, record)):
                continue
            # One lucky draw refutes nothing if the design's mean keeps the bound.
            mean = evaluations.result(row.id).outputs.get(self.column, alone)
            if isinstance(mean, int | float) and breaks(mean, self.value):
                found.append((mean, row))
        return (min if self.statistic == "min" else max)(found, key=operator.itemgetter(0), default=None)

    def _read_over(self, rows: Sequence[Trial], record: Record) -> Reading:
        """Infeasible rows are left out only for the objective's column."""
        if not rows:
            return Reading(None, None, 0, "undecided: no delegation that names it has made an ok evaluation")
        if self.statistic == "noisy":
            return self._read_noise([row for row in rows if row.matches(self.where or {})], record)
        goal, noun = record.problem.goal, "evaluation"
        if goal and goal.column == self.column:
            noun = "feasible evaluation"
            rows = [row for row in rows if _is_feasible(row, record)]
        found = [row.get(self.column) for row in rows if row.matches(self.where or {})]
        numbers = [value for value in found if isinstance(value, int | float) and not math.isnan(value)]
        if self.statistic == "count":
            observed = float(len(found))
        elif not found:
            return Reading(None, None, 0, "undecided: none of its evaluations is feasible and matches")
        elif len(numbers) < len(found):
            return Reading(None, None, len(found), f"undecided: {self.column} is not a number in every row")
        elif self.statistic == "mean":
            observed = float(statistics.mean(numbers))
        else:
            observed = min(numbers) if self.statistic == "min" else max(numbers)
        if math.isnan(observed):
            return Reading(None, None, len(found), f"undecided: {self.column} has no mean")
        over = "" if self.statistic == "count" else f" over {plural(len(found), noun)}"
        return self._decided(observed, len(found), f"{self.statistic} is {number(observed)}{over}")

    def _read_noise(self, rows: Sequence[Trial], record: Record) -> Reading:
        """How many of the repeated designs among these rows the problem finds noisy."""
        results = {row.repeats or row.id: record.evaluations.result(row.id) for row in rows}
        repeated = [result for result in results.values() if result.n > 1]
        if not repeated:
            return Reading(None, None, 0, "undecided: none of its designs has been evaluated twice")
        noisy = sum(result.noisy for result in repeated)
        return self._decided(noisy, len(repeated), f"{noisy} of {plural(len(repeated), 'repeated design')} differed")

    def _decided(self, observed: float, rows: int, seen: str) -> Reading:
        holds = _OPS[self.op](observed, self.value)
        return Reading(holds, observed, rows, f"{'holds' if holds else 'fails'}: {seen}")

    def __str__(self) -> str:
        limits = [f"{name} {'' if isinstance(it, Bound) else '= '}{it}" for name, it in (self.where or {}).items()]
        where = f" where {', '.join(limits)}" if limits else ""
        return f"{self.statistic}({self.column}{where}) {self.op} {self.value:.12g}"


def _is_feasible(row: Trial, record: Record) -> bool:
    """A run keeps the verdicts that it closed with, and under record format 1 each row was judged by itself."""
    outputs = row.outputs if record.format == 1 else record.evaluations.result(row.id).outputs
    return not record.problem.violations(outputs)
