"""The Search tool: drives the optimiser through the meter. NumPy and SciPy load on first use."""

import asyncio
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import (
    Bound,
    Context,
    Evaluation,
    Objective,
    Refusal,
    Value,
    Variable,
    describe_record,
    describe_rows,
    plural,
    suggest,
    tool,
)

_HOPELESS = 10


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
        'Ranges by input, such as {"x": {"low": 0, "high": 1}}. Needed if none are configured; else it narrows them.',
    ] = None,
    objective: Annotated[Goal | None, "Needed if none is configured."] = None,
) -> str:
    """Optimise with the real evaluator, carrying on from every evaluation on the record."""
    config, recorded = ctx.study.config, ctx.record.evaluations
    variables, goal = _space(config.design_space, space or {}), _objective(ctx, objective)
    allowed, stopped = evaluations, None
    if config.eval_budget is not None and 0 < config.eval_budget - recorded.charged < evaluations:
        allowed = config.eval_budget - recorded.charged
        stopped = "That was all that was left of the budget."

    engine = await asyncio.to_thread(import_module, "adda_search.optimiser")
    optimiser = engine.Optimiser(variables, goal, seed=config.seed, budget=allowed, explore=explore)

    def observations(rows: Iterable[Evaluation]) -> list[Any]:
        judged = (row for row in rows if row.state in ("ok", "failed", "timeout") and recorded.is_current(row))
        return [engine.Observation(row.inputs, row.outputs if row.state == "ok" else None) for row in judged]

    await asyncio.to_thread(optimiser.tell, observations(recorded.rows))
    made: list[Evaluation] = []
    while len(made) < allowed:
        designs = await asyncio.to_thread(optimiser.ask, min(config.evaluator.workers, allowed - len(made)))
        if not designs:
            stopped = "Every design in the space has been evaluated."
            break
        try:
            # The optimiser repeats a design only on purpose.
            batch = await ctx.evaluate(designs, replicate=True)
        except Refusal as refusal:
            if not made:
                raise
            stopped = str(refusal)
            break
        made += batch.evaluated
        await asyncio.to_thread(optimiser.tell, observations(batch.evaluated))
        if reason := batch.stopped or _reason_to_stop(ctx, made, len(variables)):
            stopped = reason
            break

    span = f" ({made[0].id} to {made[-1].id})" if made else ""
    lines = [f"Search made {plural(len(made))}{span}. {stopped or ''}".strip(), describe_record(ctx.record)]
    counted = [row for row in made if row.state == "ok" and not goal.violations(row.outputs)]
    if counted and (objective or space):
        leader = min(counted, key=lambda row: goal.sign * float(row.outputs[goal.column]))
        lines.append(f"The best of this search: {describe_rows(ctx.record, [leader], 1)}")
    return "\n".join([*lines, *await asyncio.to_thread(optimiser.report)])


def _reason_to_stop(ctx: Context, made: list[Evaluation], variables: int) -> str | None:
    if ctx.time_left is not None and ctx.time_left <= 0:
        return "The time budget is spent."
    if len(made) >= _HOPELESS + variables and not ctx.record.evaluations.states["ok"]:
        return f"Every evaluation has failed, so the evaluator may be broken. The last: {made[-1].reason}"
    return None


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
    if given is None:
        if configured is None:
            raise Refusal("No objective is configured. Pass objective, from the problem statement.")
        return configured
    # The study's own limits decide which designs count, so they hold whatever is optimised.
    constraints = (configured.constraints if configured else {}) | (given.constraints or {})
    feasible = given.feasible or (configured.feasible if configured else None)
    goal = Objective(column=given.column, direction=given.direction, feasible=feasible, constraints=constraints)
    outputs = [name for store in ctx.record.evaluations.stores.values() for name in store.outputs]
    for name in goal.columns.values():
        if name not in outputs:
            raise Refusal(f'objective names "{name}", which is no output. {suggest(name, outputs)}')
    return goal
