"""The Search tool: drives the store's optimiser through the meter."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import Context, Refusal, tool
from adda.formatting import describe_coverage, describe_record, describe_rows, did_you_mean, plural
from adda.problem import Bound, Objective, Problem, Scoreboard, Space, Variable
from adda.results import Trial, left_to_search, reserve
from adda_search.pipeline import Pipeline
from adda_search.settings import optimiser_of


class GivenObjective(BaseModel):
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
    objective: Annotated[GivenObjective | None, "Needed if none is configured."] = None,
) -> str:
    """Optimise with the real evaluator, carrying on from every evaluation on the record."""
    workers = await ctx.meter.workers()
    problem = Problem(_space(ctx.space, space or {}), _objective(ctx, objective))
    if spent := ctx.record.budget.refusal(ctx.delegation_id, within_budget=True, keeping=reserve(ctx.record)):
        raise Refusal(f"Search made no evaluation. {spent}")
    allowed = min(evaluations, left_to_search(ctx.record, ctx.delegation_id) or evaluations)

    proposer = await ctx.meter.proposer(optimiser_of(ctx.study), problem)
    pipeline = Pipeline(ctx, proposer, workers, explore)
    await pipeline.spend(allowed)
    made = sorted(pipeline.made, key=lambda row: row.seq)
    if not made:
        raise Refusal(" ".join([f"Search made no evaluation. {pipeline.stopped}", *_refusals(pipeline)]))

    capped = "That was all that was left to spend." if allowed < evaluations else ""
    lines = [f"Search made {plural(len(made))} ({made[0].id} to {made[-1].id}). {pipeline.stopped or capped}".strip()]
    lines += [*_refusals(pipeline), f"It covered {describe_coverage(made)}.", describe_record(ctx.record)]
    if (objective or space) and (best := _best_of(made, problem)):
        lines.append(f"The best of this search: {describe_rows(ctx.record, [best], 1)}")
    return "\n".join([*lines, *await proposer.report()])


def _refusals(pipeline: Pipeline) -> Iterator[str]:
    if refusals := pipeline.refusals:
        yield f"Gates refused {plural(len(refusals), 'design')}, at no cost, which count as failed here: {refusals[-1]}"


def _best_of(rows: list[Trial], problem: Problem) -> Trial | None:
    board = Scoreboard(problem)
    for place, row in enumerate(rows):
        if row.state == "ok":
            board.add(row.inputs, row.outputs, place)
    return rows[board.best.first] if board.best else None


def _space(declared: Space, given: Mapping[str, Variable]) -> Space:
    if not declared and not given:
        raise Refusal("No design space is configured. Pass space, with each input's range from the problem statement.")
    try:
        return declared.narrowed(given) if declared else Space(given)
    except ValueError as error:
        raise Refusal(f"In space, {error}") from None


def _objective(ctx: Context, given: GivenObjective | None) -> Objective:
    objective, outputs = ctx.record.problem.objective, ctx.record.evaluations.stores[ctx.store].outputs
    if given:
        # The study's own limits decide which designs count, so they hold whatever is optimised.
        limits = {name: it for name, it in objective.constraints.items() if name in outputs} if objective else {}
        flag = objective.feasible if objective and objective.feasible in outputs else None
        limits, flag = limits | (given.constraints or {}), given.feasible or flag
        objective = Objective(column=given.column, direction=given.direction, feasible=flag, constraints=limits)
    if not objective:
        raise Refusal("No objective is configured. Pass objective, from the problem statement.")
    for name in objective.columns.values():
        if name not in outputs:
            raise Refusal(f'objective names "{name}", which is no output. {did_you_mean(name, outputs)}')
    return objective
