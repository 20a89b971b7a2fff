"""A prediction that the host can decide."""

import math
import operator
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import Bound, Evaluation, Evaluations, Where, number, plural

_OPS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


@dataclass(frozen=True)
class Reading:
    """`holds` is None where the rows cannot decide."""

    holds: bool | None
    observed: float | None
    rows: int
    text: str


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    statistic: Literal["min", "max", "mean", "count"]
    column: str
    op: Literal["<", "<=", ">", ">=", "==", "!="]
    value: float
    where: Where | None = Field(None, description='Only rows such as {"x": {"min": 0}, "kind": "a"}.')

    def read(self, rows: Sequence[Evaluation], evaluations: Evaluations) -> Reading:
        """Infeasible rows are left out only for the objective's column."""
        if not rows:
            return Reading(None, None, 0, "undecided: no delegation that names it has made an ok evaluation")
        objective = evaluations.objective
        noun = "evaluation"
        if objective and objective.column == self.column:
            noun = "feasible evaluation"
            rows = [row for row in rows if not objective.violations(row.outputs)]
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
        holds = _OPS[self.op](observed, self.value)
        seen = f"{self.statistic} is {number(observed)}" + f" over {plural(len(found), noun)}" * (
            self.statistic != "count"
        )
        return Reading(holds, observed, len(found), f"{'holds' if holds else 'fails'}: {seen}")

    def __str__(self) -> str:
        limits = [f"{name} {'' if isinstance(it, Bound) else '= '}{it}" for name, it in (self.where or {}).items()]
        where = f" where {', '.join(limits)}" if limits else ""
        return f"{self.statistic}({self.column}{where}) {self.op} {self.value:.12g}"
