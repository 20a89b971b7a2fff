"""Evaluate and Query."""

import math
from typing import Annotated, Literal

from pydantic import Field

from adda.agents.context import LiveContext
from adda.api.declarations import tool
from adda.errors import Refusal, did_you_mean
from adda.problem import Scalar
from adda.record.describe import describe_record, describe_rows
from adda.record.trials import Trial, Where
from adda.study.duration import clock

_SHOWN = 40


@tool
async def Evaluate(
    ctx: LiveContext,
    designs: Annotated[list[dict[str, Scalar]], "Each maps every input's name to its value.", Field(min_length=1)],
    replicate: Annotated[bool, "true if you are repeating designs on purpose, to measure noise."] = False,
) -> str:
    """Score designs with the real evaluator. Each costs one evaluation and goes on the record."""
    batch = await ctx.evaluate(designs, replicate=replicate)
    if batch.stopped:
        ctx.warn(f"Only {len(batch.evaluated)} of {len(designs)} were evaluated. {batch.stopped}")
    rows = describe_rows(ctx.record, batch.evaluated, _SHOWN)
    return rows if ctx.assignment.member.isolated else f"{describe_record(ctx.record)}\n{rows}"


@tool
def Query(
    ctx: LiveContext,
    ids: list[str] | None = None,
    delegation: str | None = None,
    namespace: str | None = None,
    state: Literal["ok", "failed", "timeout", "interrupted", "infrastructure"] | None = None,
    feasible: bool | None = None,
    where: Annotated[Where | None, 'Such as {"x": {"min": 0, "max": 1}, "kind": "a"}.'] = None,
    sort_by: Annotated[str | None, "A column; lowest first, or highest first with a leading -."] = None,
    limit: Annotated[int | None, Field(ge=1)] = None,
) -> str:
    """List evaluations on the record, for free. With no arguments, gives a summary and the budget."""
    evaluations = ctx.record.evaluations
    if all(value is None for value in ctx.args.values()):
        left = "" if ctx.time_left is None else f"\nTime left: {clock(max(0, ctx.time_left))}."
        return describe_record(ctx.record) + left
    if feasible is not None and not ctx.record.problem.goal:
        raise Refusal("No objective is configured, so adda cannot tell what is feasible. Filter with where.")
    column = sort_by.removeprefix("-") if sort_by else None
    if misnamed := evaluations.unknown_column(*(where or ()), *([column] if column else ())):
        raise Refusal(misnamed)
    if unknown := [name for name in ids or () if name not in evaluations.by_id]:
        raise Refusal(f"{', '.join(unknown[:10])}: not on the record, which holds {len(evaluations.rows)} evaluations.")
    if delegation and delegation not in ctx.record.delegations:
        raise Refusal(f'There is no delegation "{delegation}". {did_you_mean(delegation, ctx.record.delegations)}')
    rows = [
        row
        for row in ([evaluations.by_id[name] for name in ids] if ids else evaluations.rows)
        if (not delegation or row.delegation == delegation)
        and namespace in (None, row.store)
        and state in (None, row.state)
        and (not where or row.matches(where))
        and (feasible is None or feasible == (evaluations.why_not_counted(row.id) is None))
    ]
    if column:
        rows = _sorted(rows, column, descending=column != sort_by)
    return f"{len(rows)} of {len(evaluations.rows)} match.\n{describe_rows(ctx.record, rows, min(limit or 20, 100))}"


def _sorted(rows: list[Trial], column: str, descending: bool) -> list[Trial]:
    """Rows with no value come last either way."""
    known: list[Trial] = []
    unknown: list[Trial] = []
    for row in rows:
        value = row.get(column)
        (unknown if value is None or (isinstance(value, float) and math.isnan(value)) else known).append(row)
    known.sort(key=lambda row: (isinstance(row.get(column), str), row.get(column)), reverse=descending)
    return known + unknown
