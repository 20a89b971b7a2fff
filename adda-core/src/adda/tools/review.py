"""The closing review, whose brief the host writes, and Verdict."""

from dataclasses import replace
from typing import Annotated, Literal

from adda.agents.briefing import briefing
from adda.agents.context import LiveContext
from adda.agents.text import tagged
from adda.api.declarations import tool
from adda.errors import AgentStuck, Refusal
from adda.events import ReviewEnded
from adda.meter.snapshots import SNAPSHOTS
from adda.record.describe import describe_result
from adda.tools.claims import doubts_about_numbers
from adda.tools.delegation import FRICTION, LEAST_SURE, hold_while_delegations_run, record_interview
from adda.tools.deliverables import describe_deliverables


@tool
def Verdict(
    ctx: LiveContext,
    verdict: Literal["PASS", "REVISE", "REJECT"],
    findings: Annotated[list[str], "One specific fault each, with its fix. May be empty for PASS."],
    least_sure: Annotated[str | None, LEAST_SURE] = None,
    friction: Annotated[str | None, FRICTION] = None,
) -> str:
    """Give your verdict. This ends your review."""
    if verdict != "PASS" and not any(finding.strip() for finding in findings):
        raise Refusal(f"A verdict of {verdict} needs at least one finding, so that it can be put right.")
    hold_while_delegations_run(ctx)
    if least_sure or friction:
        record_interview(ctx, least_sure, friction)
    if ctx.delegation:
        listed = "".join(f"\n- {finding}" for finding in findings)
        ctx.assignment.finish(f"{verdict}. This is advice; only the review that Done starts can pass the run.{listed}")
    else:
        ctx.assignment.finish(ReviewEnded(verdict, findings, _player(ctx)))
    return "Recorded."


async def closing_review(ctx: LiveContext, reviewer: str) -> ReviewEnded:
    """Have the reviewer judge the run as it stands, and record the verdict."""
    host = ctx.host
    assignment = host.assign(reviewer, host.numbered("review"), _task(ctx))
    theirs = LiveContext.of(host, assignment)
    shown = briefing(theirs)
    try:
        review: ReviewEnded = await host.play(host, assignment)
    except AgentStuck as stuck:
        review = ReviewEnded(None, [str(stuck)], _player(theirs))
    now = LiveContext.of(host, replace(assignment, task=_task(ctx)))
    if review.verdict == "PASS" and briefing(now) != shown:
        review = ReviewEnded(
            None, ["The run changed during the review, so its PASS does not stand."], review.reviewed_by
        )
    host.writer.append(review)
    return review


def _player(ctx: LiveContext) -> str:
    return f"{ctx.seat.backend}/{ctx.seat.model}"


def _task(ctx: LiveContext) -> str:
    outcome, headline = ctx.record.outcome, ctx.record.headline
    parts = [
        f"This is the closing review: {ctx.seat.agent} asks to close the run. Judge it against the problem statement, "
        "and end with Verdict. adda computed the figures in <record> and the headline; the summary is a claim.",
        f"The headline is {describe_result(headline)}" if headline else "There is no headline design.",
        tagged("summary", outcome.summary or ""),
        *doubts_about_numbers(ctx),
        *describe_deliverables(ctx),
    ]
    if not ctx.record.problem.goal:
        parts.append(
            "No objective is configured, so adda has checked neither that this is feasible nor that it is best."
        )
    for store in ctx.record.evaluations.trusted:
        if store.loader:
            parts.append(
                f'An agent wrote the evaluator of "{store.name}". Read it in {SNAPSHOTS}/{store.revision}/, and check '
                "that it computes what the problem statement describes."
            )
    if outcome.reviews:
        parts.append("The last review found:" + "".join(f"\n- {found}" for found in outcome.reviews[-1].findings))
    return "\n".join(parts)
