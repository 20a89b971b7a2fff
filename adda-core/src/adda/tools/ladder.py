"""Done: the closing ladder, and the only place that grants GATED.

The rungs are fixed: nothing in flight, the exit interview, the request with its confirmation, the gates on Done, the
second call, the gates on "close", and the reviewer. The first that objects ends the attempt.
"""

from dataclasses import dataclass, replace
from typing import Annotated

from adda.agents.context import LiveContext
from adda.agents.follow_up import describe_carried_over
from adda.api.declarations import tool
from adda.errors import Hold, Refusal
from adda.events import CloseDeclined, CloseRequested, Rung, Status
from adda.plan.arguments import Text
from adda.problem.values import is_finite
from adda.record.confirmation import why_unconfirmed
from adda.record.describe import describe_result, describe_spending
from adda.record.record import Record
from adda.record.trials import SELF_REPORTED
from adda.record.views import mishaps
from adda.tools.claims import doubts_about_numbers
from adda.tools.confirmation import confirm_headline
from adda.tools.delegation import FRICTION, LEAST_SURE, hold_while_delegations_run, record_interview
from adda.tools.deliverables import FOLDER, collect_deliverables
from adda.tools.review import closing_review

MAX_DECLINED = 10
MAX_REVIEWS = 3
_TRY_OTHERS = "If the evaluator works only in part of the space, resume the run to try other designs."


@dataclass(frozen=True)
class Ending:
    """How a run closes, and why."""

    status: Status
    reason: str


@tool
async def Done(
    ctx: LiveContext,
    summary: Annotated[Text | None, "The answer and how sure it is, in a few plain sentences for the user."] = None,
    least_sure: Annotated[str | None, LEAST_SURE] = None,
    friction: Annotated[str | None, FRICTION] = None,
    headline: Annotated[str | None, "The id of the evaluation that is the answer; by default the best."] = None,
    deliverables: Annotated[list[str] | None, "Paths of other files that the problem statement asks for."] = None,
) -> str:
    """Ask to close the run. The first call needs summary, least_sure and friction, and lists what is unmet. A second
    closes; with no arguments, it repeats the first."""
    writer, outcome, rung = ctx.host.writer, ctx.record.outcome, Rung.IN_FLIGHT
    if summary is None:
        summary, headline = outcome.summary, headline or outcome.requested_headline
        deliverables = deliverables or [str(ctx.run_dir / FOLDER / name) for name in outcome.deliverables]
        ctx = replace(ctx, args={**ctx.args, "summary": summary, "headline": headline, "deliverables": deliverables})
    if summary is None:
        raise Refusal("Done was not run: summary is missing. Add it.")
    try:
        hold_while_delegations_run(ctx)
        rung = Rung.INTERVIEW
        _interview(ctx, least_sure, friction)
        rung = Rung.REQUEST
        _check_headline(ctx, headline or None)
        files = collect_deliverables(ctx, deliverables or [])
        added = ctx.assignment.member.tools["Done"].added_in(ctx.args)
        writer.append(CloseRequested(summary, headline or None, files, added))
        await confirm_headline(ctx)
        _check_headline(ctx, headline or None)
        rung = Rung.DONE_GATES
        await _screen_headline(ctx)
        await ctx.pass_gates("Done")
        rung = Rung.SECOND_CALL
        _warn_once(ctx)
        rung = Rung.CLOSE_GATES
        await ctx.pass_gates("close")
    except (Hold, Refusal) as objection:
        writer.append(CloseDeclined(rung, str(objection)))
        if sum(earlier != Rung.SECOND_CALL for earlier in ctx.record.outcome.declined) < MAX_DECLINED:
            raise
        last = str(objection).splitlines()[0][:300]
        ending = Ending("UNGATED", f"the close was refused {MAX_DECLINED} times; the last time: {last}")
    else:
        ending = await _review(ctx)
    ctx.assignment.finish(ending)
    return f"The run is closed as {ending.status}: {ending.reason}."


def _interview(ctx: LiveContext, least_sure: str | None, friction: str | None) -> None:
    earlier = ctx.record.outcome.interview
    if least_sure and friction is not None:
        if not earlier or (least_sure, friction) != (earlier.least_sure, earlier.friction):
            record_interview(ctx, least_sure, friction)
    elif not earlier:
        raise Hold(
            "Not closed: the exit interview comes first. Call Done again with least_sure (what you are least sure "
            "of) and friction (what got in your way)."
        )


def _check_headline(ctx: LiveContext, headline: str | None) -> None:
    if headline and (why := ctx.record.evaluations.why_not_headline(headline)):
        raise Refusal(
            f"{headline} cannot be the headline: {why}. Give the id of a design that counts, such as Query lists, "
            "or leave headline out."
        )


async def _screen_headline(ctx: LiveContext) -> None:
    """A gate on designs may be newer than the headline, as after a resume."""
    if headline := ctx.record.headline:
        try:
            await replace(ctx, design=dict(headline.inputs)).pass_gates("design")
        except (Hold, Refusal) as objection:
            raise Refusal(f"{headline.id} cannot be the headline: {objection} Give another as headline.") from None


def _warn_once(ctx: LiveContext) -> None:
    if Rung.SECOND_CALL in ctx.record.outcome.declined:
        return
    team, headline, best = ctx.host.plan.team, ctx.record.headline, ctx.record.outdone_by
    if headline:
        points = [f"The headline will be {describe_result(headline)}"]
        if unconfirmed := why_unconfirmed(ctx.record):
            points.append(f"The run would end UNGATED: {unconfirmed}.")
        if best:
            points.append(f"That is not the best on the record, which is {describe_result(best)}")
    elif ctx.record.problem.goal:
        points = ["No design counts, so there will be no headline. Your summary must say so."]
    else:
        points = ["There will be no headline. If one design is the answer, give its id as headline."]
    points += mishaps(ctx.record)
    points += [*describe_carried_over(ctx.record), *doubts_about_numbers(ctx)]
    points.append(f"Evaluations used: {describe_spending(ctx.record)}.")
    ahead = [gate.name for gate in team.gates_on("close")]
    ahead += [f"the {team.graph.reviewer}'s review"] if team.graph.reviewer else []
    points += [*dict.fromkeys(ctx.assignment.notes), *([f"Still to pass: {', '.join(ahead)}."] if ahead else [])]
    ctx.assignment.notes.clear()
    listed = "".join(f"\n- {point}" for point in points)
    raise Hold(
        f"Not closed yet: closing takes two calls. Check these. If all is well, call Done with no arguments:{listed}"
    )


def why_unreviewable(record: Record) -> str | None:
    """What no reviewer's PASS can make up for."""
    evaluations = record.evaluations
    measured = [row for row in evaluations.admissible(evaluations.rows) if row.revision != SELF_REPORTED]
    if results := [row for row in measured if row.state == "ok"]:
        goal = record.problem.goal
        if goal and record.format > 1 and not any(is_finite(row.outputs.get(goal.column, 0)) for row in results):
            return f"every result for {goal.column} was NaN or infinite, so the evaluator may be broken"
        return why_unconfirmed(record)
    if any(row.revision == SELF_REPORTED for row in evaluations.rows):
        return "the result rests on self-reported rows, which nothing measured"
    # An evaluator that was replaced after it failed, and never tried again, has still only failed.
    tried = measured or ([] if evaluations.states["ok"] else evaluations.rows)
    return f"every evaluation failed. {_TRY_OTHERS} The last: {tried[-1].reason}" if tried else None


async def _review(ctx: LiveContext) -> Ending:
    reviewer = ctx.host.plan.team.graph.reviewer
    if reason := why_unreviewable(ctx.record):
        return Ending("UNGATED", reason)
    if reviewer is None:
        return Ending("UNGATED", "the graph has no reviewer")
    review = await closing_review(ctx, reviewer)
    if review.verdict == "PASS":
        return Ending("GATED", f"the {reviewer} passed the run")
    left = MAX_REVIEWS - len(ctx.record.outcome.reviews)
    if left <= 0:
        last = "; ".join(review.findings)[:500]
        return Ending("UNGATED", f"{MAX_REVIEWS} reviews ended without a PASS; the last found: {last}")
    findings = "".join(f"\n- {finding}" for finding in review.findings)
    raise Hold(
        f"Not closed: the {reviewer}'s verdict is {review.verdict or 'missing'}.{findings}\n"
        f"Put these right, then call Done again. Reviews left before the run ends UNGATED: {left}."
    )
