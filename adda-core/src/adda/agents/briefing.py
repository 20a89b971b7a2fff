"""An agent's opening message. It is built from the record, so it also serves to start an agent afresh."""

from adda.agents.context import LiveContext
from adda.agents.follow_up import describe_follow_up
from adda.agents.text import clip, tagged
from adda.events import DEFAULT_STORE
from adda.record.describe import describe_record, plural
from adda.study.duration import clock


def briefing(ctx: LiveContext) -> str:
    answers = [f"The user was asked: {asked}\nThey said: {said}" for asked, said in ctx.record.outcome.clarifications]
    parts = [tagged("problem_statement", "\n\n".join([ctx.study.brief, *answers])), tagged("study", _study(ctx))]
    if ctx.seat.position != "advisor":
        if (ctx.record.evaluations.rows or ctx.record.delegations) and not ctx.assignment.member.isolated:
            parts.append(tagged("record", _record(ctx)))
        if ctx.record.outcome.earlier and ctx.seat.position in ("entry", "reviewer"):
            parts.append(tagged("earlier_answer", describe_follow_up(ctx.record)))
        for feature in ctx.host.plan.team.features:
            if text := feature.briefing and feature.briefing(ctx):
                parts.append(tagged(feature.key, text))
    return "\n\n".join([*parts, tagged("task", ctx.assignment.task)])


def _study(ctx: LiveContext) -> str:
    config, evaluations, budget = ctx.study.config, ctx.record.evaluations, ctx.record.budget
    store = evaluations.stores.get(ctx.store)
    if space := ctx.space:
        lines = ["Inputs:", *(f"- {name}: {clip(str(variable), 1000)}" for name, variable in space.items())]
    else:
        names = ", ".join(store.inputs if store else ())
        lines = [f"Inputs: {names or 'see the problem statement'}. No bounds are configured."]
    if ctx.store != DEFAULT_STORE:
        lines.append(f'This delegation\'s evaluations go to the namespace "{ctx.store}".')
    lines.append(f"Outputs: {', '.join(store.outputs)}." if store else "There is no evaluator yet.")
    if store and store.size:
        lines.append(
            f"The evaluator is a table of {store.size} distinct designs. A query gets the nearest, and"
            " is charged even if that one was read before."
        )
    if evaluations.prior:
        lines.append(
            f"{plural(len(evaluations.prior), 'prior row')} of earlier work may guide the search, but are no evidence:"
            " a design counts only once it is evaluated in this run. In Python, load_run().prior() gives them."
        )
    if objective := ctx.record.problem.objective:
        lines.append(f"Objective: {objective}.")
    else:
        lines.append("No objective is configured, so adda does not rank designs: the problem statement decides.")
    if budget.eval_budget is not None and not ctx.assignment.member.isolated:
        lines.append(f"Budget: {budget.eval_budget} evaluations for the whole run.")
    if budget.eval_limit is not None and not ctx.assignment.member.isolated:
        lines.append(f"Evaluations past {budget.eval_limit} are refused.")
    if ctx.delegation and ctx.delegation.allowance is not None:
        lines.append(f"This delegation may make {plural(ctx.delegation.allowance)}. More are refused.")
    if config.budget is not None:
        lines.append(f"Time for the whole run: {clock(config.budget)}.")
    if ctx.seat.position != "advisor" and not ctx.assignment.member.isolated:
        lines.append(f"The study's folder is {ctx.study.dir}, and this run's is {ctx.run_dir}.")
    return "\n".join(lines)


def _record(ctx: LiveContext) -> str:
    lines = [describe_record(ctx.record)]
    others = [delegation for delegation in ctx.record.delegations.values() if delegation is not ctx.delegation]
    for delegation in others[-30:]:
        made = len(ctx.record.evaluations.by_delegation[delegation.id])
        lines.append(
            f"{delegation.id} to {delegation.target}, {delegation.state}, {plural(made)}. "
            f"Asked: {clip(delegation.intent, 400)}"
            + (f"\n  Its own words: {clip(delegation.summary, 800)}" if delegation.summary else "")
        )
    if len(others) > 30:
        lines.append(f"({len(others) - 30} earlier delegations are left out.)")
    return "\n".join(lines)
