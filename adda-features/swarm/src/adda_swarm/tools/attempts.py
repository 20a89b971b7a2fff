"""Making attempts, and seeing those of others."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field

from adda import Context, Refusal, tool
from adda.features import Text
from adda.formatting import number
from adda.problem import Design, Scalar
from adda_swarm.commons.members import Member
from adda_swarm.commons.standings import Entry, Standings, ranked
from adda_swarm.events import Submitted, Withdrawn
from adda_swarm.settings import most_attempts, swarm_of

Title = Annotated[Text, "What this attempt changes, in a few words."]


def why_over(ctx: Context, coming: int = 0) -> str | None:
    """The stop condition that is met, with that many more attempts."""
    most, threshold = most_attempts(ctx), swarm_of(ctx.study).stop.score_threshold
    best, goal = ctx.record.evaluations.leader(), ctx.record.problem.goal
    assert goal
    if best and best.value is not None and threshold is not None and not goal.beats(threshold, best.value):
        return f"the score reached the threshold of {threshold:g}"
    if most is not None and len(ctx.record.fold(Standings).real) + coming >= most:
        return f"all {most} attempts were made"
    return "the time budget is spent" if ctx.time_left is not None and ctx.time_left <= 0 else None


def describe(entry: Entry) -> str:
    attempt = entry.attempt
    score = "" if attempt.score is None else f" {number(attempt.score, 12)},"
    design = "" if "commit" in entry.design else f" at {entry.design}"
    return f"{entry.id} by {attempt.agent_id}:{score} {attempt.status}. {attempt.title[:200]}{design}"


def _refuse_if_over(ctx: Context) -> None:
    if why := why_over(ctx, len(ctx.record.fold(Standings).pending)):
        raise Refusal(f"Not graded: the search is over, as {why}. End with Report.")


async def _attempt(ctx: Context, design: Design, attach: dict[str, Any] | None, **facts: Any) -> str:
    """Nothing is awaited between the check of the limit and the event that reserves the attempt."""
    member = Member.of(ctx)
    assert ctx.delegation
    ctx.append(Submitted(ctx.delegation.id, member.name, member.labs[0], **facts))
    try:
        batch = await ctx.evaluate([design], replicate=True, attach=attach)
        if not batch.evaluated:
            raise Refusal(f"Not graded: {batch.stopped}")
    except Refusal:
        ctx.append(Withdrawn(ctx.delegation.id))
        raise
    own = ctx.record.fold(Standings).by_agent[member.name]
    best = [f"Your best is {entry.id}, with {number(entry.attempt.score, 12)}." for entry in ranked(own)[:1]]
    return "\n".join(filter(None, [describe(own[-1]), own[-1].attempt.feedback, *best]))


@contextmanager
def checked_out(ctx: Context, design: Design) -> Iterator[dict[str, Any]]:
    """What a grader needs to run a commit: a clean copy of it, confined so that it can read nothing of the run."""
    from adda_swarm.repository import repository

    with ctx.confine(isolated=True) as confined:
        with repository(ctx.run_dir) as repo:
            repo.check_out(str(design["commit"]), confined.folder)
        yield {
            "folder": str(confined.folder),
            "prefix": confined.for_others(),
            "env": confined.env,
            "python": sys.executable,
        }


@tool(to=["swarm_worker"])
async def Submit(ctx: Context, title: Title) -> str:
    """Commit your folder, and have a clean copy of it graded. That uses one attempt, even if it crashes."""
    from adda_swarm.repository import files_in, repository

    _refuse_if_over(ctx)
    agent = Member.of(ctx).name
    with repository(ctx.run_dir) as repo:
        parent = repo.head(agent)
        assert parent
        commit = repo.commit(files_in(ctx.folder), parent, agent, title)
        repo.move(agent, commit)
        diff = repo.diff(parent, commit)
    with checked_out(ctx, design := {"commit": commit}) as candidate:
        return await _attempt(ctx, design, candidate, title=title, commit=commit, parent=parent, diff=diff)


@tool(to=["swarm_worker"])
async def SubmitDesign(ctx: Context, title: Title, design: Annotated[dict[str, Scalar], "Every input's value."]) -> str:
    """Have one design evaluated. That uses one attempt, even if it fails."""
    _refuse_if_over(ctx)
    return await _attempt(ctx, design, None, title=title)


@tool(to=["swarm_worker"])
def Checkout(ctx: Context, attempt: Annotated[str, "An id such as E12."]) -> str:
    """Replace your folder with the code of an earlier attempt. Changes that you have not submitted are lost."""
    from adda_swarm.repository import repository

    member, entry = Member.of(ctx), _visible(ctx, attempt)
    with repository(ctx.run_dir) as repo:
        repo.check_out(entry.attempt.commit_hash, ctx.folder)
        repo.move(member.name, entry.attempt.commit_hash)
    return f"Your folder now holds the code of {describe(entry)}"


@tool(to=["swarm_worker", "coordinator"])
def Leaderboard(ctx: Context, limit: Annotated[int, Field(ge=1, le=50)] = 10) -> str:
    """List the best and the latest attempts of your lab."""
    return leaderboard(Member.of(ctx), limit) or "There are no attempts yet."


@tool(to=["swarm_worker", "coordinator"])
def ShowAttempt(ctx: Context, attempt: Annotated[str, "An id such as E12."]) -> str:
    """Show an attempt's feedback, and what it changed."""
    entry = _visible(ctx, attempt)
    return "\n".join(filter(None, [describe(entry), entry.attempt.feedback, entry.diff]))


def _visible(ctx: Context, name: str) -> Entry:
    if entry := next((entry for entry in Member.of(ctx).attempts() if entry.id == name), None):
        return entry
    raise Refusal(f'"{name}" is no attempt that you can see. Give the id of one that you were shown.')


def leaderboard(member: Member, limit: int) -> str:
    entries = member.attempts()
    parts = {"Best": ranked(entries)[:limit], "Latest": entries[-min(limit, 5) :]}
    lines = [line for label, some in parts.items() if some for line in (f"{label}:", *map(describe, some))]
    outside = list(member.standings.imported.values())[-limit:] if member.sees_attempts else []
    return "\n".join([*lines, *(f"Reported from outside, not graded: {a.score}, {a.title[:200]}" for a in outside)])
