"""The Search tool: drives the optimiser through the meter. NumPy and SciPy load on first use."""

import asyncio
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import (
    Bound,
    Context,
    Evaluation,
    Objective,
    Refusal,
    Value,
    Variable,
    describe_coverage,
    describe_record,
    describe_rows,
    plural,
    suggest,
    tool,
)
from adda_search.pipeline import Pipeline


class Goal(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    column: str
    direction: Literal["min", "max"]
    constraints: dict[str, Bound] | None = None
    feasible: str | None = Field(None, description="An output that must be 1.")


@tool(to=["implementer"])
async def Search(
    ctx: Context,
    evaluations: Annotated[int, "How many it may spend.", Field(ge=1, le=100_000)],
    explore: Annotated[bool, "Also look hard in other basins."] = False,
    space: Annotated[
        dict[str, Variable] | None,
        'Ranges by input, such as {"x": {"low": 0, "high": 1}}. Needed if <study> has none; else it narrows them.',
    ] = None,
    objective: Annotated[Goal | None, "Needed if none is configured."] = None,
) -> str:
    """Optimise with the real evaluator, carrying on from every evaluation on the record."""
    config, recorded = ctx.study.config, ctx.record.evaluations
    designs = await ctx.candidates()
    variables, goal = _space(ctx.space, space or {}), _objective(ctx, objective)
    allowed, capped = evaluations, None
    if config.eval_budget is not None and 0 < config.eval_budget - recorded.charged < evaluations:
        allowed, capped = config.eval_budget - recorded.charged, "That was all that was left of the budget."

    engine = await asyncio.to_thread(import_module, "adda_search.optimiser")
    prior = [engine.Observation(row.inputs, row.outputs) for row in recorded.prior if ctx.store == "default"]
    optimiser = await asyncio.to_thread(
        engine.Optimiser, variables, goal, seed=config.seed, budget=allowed, explore=explore, pool=designs, prior=prior
    )

    def tell(rows: Iterable[Evaluation]) -> None:
        judged = (row for row in rows if row.state in ("ok", "failed", "timeout") and recorded.is_current(row))
        optimiser.tell(engine.Observation(row.inputs, row.outputs if row.state == "ok" else None) for row in judged)

    await asyncio.to_thread(tell, [row for row in recorded.rows if row.store == ctx.store])
    pipeline = Pipeline(ctx, optimiser, tell, await ctx.workers())
    await pipeline.spend(allowed)
    made = sorted(pipeline.made, key=lambda row: row.seq)
    if not made:
        raise Refusal(f"Search made no evaluation. {pipeline.stopped}")

    spent = f"Search made {plural(len(made))} ({made[0].id} to {made[-1].id}). {pipeline.stopped or capped or ''}"
    lines = [spent.strip(), f"It covered {describe_coverage(made)}.", describe_record(ctx.record)]
    counted = [row for row in made if row.state == "ok" and not goal.violations(row.outputs)]
    if counted and (objective or space):
        leader = min(counted, key=lambda row: goal.sign * float(row.outputs[goal.column]))
        lines.append(f"The best of this search: {describe_rows(ctx.record, [leader], 1)}")
    return "\n".join([*lines, *await asyncio.to_thread(optimiser.report)])


def _space(configured: Mapping[str, Variable] | None, given: Mapping[str, Variable]) -> dict[str, Variable]:
    if not configured:
        if not given:
            raise Refusal(
                "No design space is configured. Pass space, with each input's range from the problem statement."
            )
        return dict(given)
    narrowed = dict(configured)
    for name, variable in given.items():
        if name not in configured:
            raise Refusal(f'space has "{name}", which is no input. {suggest(name, configured)}')
        whole = configured[name]
        ends: tuple[Value, ...] = variable.choices or variable.bounds
        if (whole.choices and not variable.choices) or any(whole.admit(end) is None for end in ends):
            raise Refusal(f"space.{name} must lie within what is configured: {whole}.")
        kept = {} if variable.choices else {"type": whole.type or variable.type, "log": whole.log or variable.log}
        narrowed[name] = variable.model_copy(update=kept)
    return narrowed


def _objective(ctx: Context, given: Goal | None) -> Objective:
    configured = ctx.study.config.objective
    outputs = ctx.record.evaluations.stores[ctx.store].outputs
    if given:
        # The study's own limits decide which designs count, so they hold whatever is optimised.
        limits = (
            {name: bound for name, bound in configured.constraints.items() if name in outputs} if configured else {}
        )
        flag = configured.feasible if configured and configured.feasible in outputs else None
        limits, flag = limits | (given.constraints or {}), given.feasible or flag
        goal = Objective(column=given.column, direction=given.direction, feasible=flag, constraints=limits)
    elif configured:
        goal = configured
    else:
        raise Refusal("No objective is configured. Pass objective, from the problem statement.")
    for name in goal.columns.values():
        if name not in outputs:
            raise Refusal(f'objective names "{name}", which is no output. {suggest(name, outputs)}')
    return goal
