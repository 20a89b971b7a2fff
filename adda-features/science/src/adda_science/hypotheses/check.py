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
        """Decide it over these `ok` rows. Infeasible ones are left out only for the objective's column."""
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
