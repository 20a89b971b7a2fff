"""Delegate, Wait, Cancel and Report."""

import asyncio
from typing import Annotated

from pydantic import Field

from adda.agents.context import LiveContext
from adda.agents.delegating import note_of_end, start_delegation
from adda.api.declarations import tool
from adda.errors import Hold, Refusal, did_you_mean
from adda.events import Retrospective
from adda.meter.stores import check_store_name
from adda.plan.arguments import Text
from adda.record.delegations import Delegation
from adda.record.describe import describe_record, describe_rows, plural

MAX_DEPTH = 5
MAX_AT_ONCE = 32
LEAST_SURE = "What you are least sure of."
FRICTION = 'What got in your way, or "nothing".'


@tool
async def Delegate(
    ctx: LiveContext,
    target: str,
    intent: Annotated[Text, "What to do and why."],
    evaluations: Annotated[int | None, "The most that it may make. adda enforces this.", Field(ge=0)] = None,
    namespace: Annotated[str | None, "Send its evaluations to another evaluator than the default one."] = None,
    wait: Annotated[bool, "false runs it in the background."] = True,
) -> str:
    """Hand one bounded task to another agent, and get its report."""
    if _depth(ctx, ctx.delegation) >= MAX_DEPTH:
        raise Refusal(f"Delegations nest at most {MAX_DEPTH} deep. Do this work yourself.")
    if len(ctx.record.delegations.running()) >= MAX_AT_ONCE:
        raise Refusal(f"{MAX_AT_ONCE} delegations are already running. Wait for one first.")
    added = ctx.assignment.member.tools["Delegate"].added_in(ctx.args)
    store = namespace and check_store_name(namespace)
    started = await start_delegation(
        ctx.host, ctx.assignment, target, intent, added, store=store, allowance=evaluations, tell_parent=True
    )
    name = started.delegation.id
    if not wait:
        return f"{name} is running in the background. Get its report with Wait."
    return await _report_of(ctx, name, None)


@tool
async def Wait(
    ctx: LiveContext,
    delegation_id: str,
    timeout: Annotated[float | None, "Seconds after which to stop waiting."] = None,
) -> str:
    """Wait for a delegation of yours to end, and get its report."""
    return await _report_of(ctx, _own(ctx, delegation_id), timeout)


@tool
async def Cancel(ctx: LiveContext, delegation_id: str) -> str:
    """Stop a running delegation of yours, with its code. Evaluations that it finished stay on the record."""
    if task := ctx.assignment.children.get(name := _own(ctx, delegation_id)):
        task.cancel()
    return await _report_of(ctx, name, None)


@tool
def Report(
    ctx: LiveContext,
    summary: Annotated[Text, "What you did and found, citing evaluation ids such as E12."],
    least_sure: Annotated[str, LEAST_SURE],
    friction: Annotated[str, FRICTION],
) -> str:
    """End your task and send your report."""
    hold_while_delegations_run(ctx)
    record_interview(ctx, least_sure, friction)
    ctx.assignment.finish(summary + (f"\nLeast sure of: {least_sure}" if least_sure.strip() else ""))
    return "Reported."


def hold_while_delegations_run(ctx: LiveContext) -> None:
    if running := [name for name, task in ctx.assignment.children.items() if not task.done()]:
        raise Hold(
            f"Not closed: {', '.join(running)} still running. Keep working, or Wait and read the results, or Cancel."
        )


def record_interview(ctx: LiveContext, least_sure: str | None, friction: str | None) -> None:
    ctx.host.writer.append(Retrospective(ctx.seat.agent, ctx.delegation_id, least_sure, friction))


def _depth(ctx: LiveContext, delegation: Delegation | None) -> int:
    return 1 + _depth(ctx, ctx.record.delegations.get(delegation.parent or "")) if delegation else 0


def _own(ctx: LiveContext, name: str) -> str:
    earlier = ctx.record.delegations.get(name)
    ended_before_resume = earlier and earlier.state != "running" and earlier.source == ctx.seat.agent
    if name not in ctx.assignment.children and not ended_before_resume:
        raise Refusal(f'You started no delegation "{name}". {did_you_mean(name, ctx.assignment.children)}')
    return name


async def _report_of(ctx: LiveContext, name: str, timeout: float | None) -> str:
    if task := ctx.assignment.children.get(name):
        await asyncio.wait([task], timeout=timeout)
    delegation, rows = ctx.record.delegations[name], ctx.record.evaluations.by_delegation[name]
    ctx.assignment.notes[:] = [text for text in ctx.assignment.notes if text != note_of_end(name)]
    made = plural(len(rows)) + (f" ({sum(row.state == 'ok' for row in rows)} ok)" if rows else "")
    lines = [f"{name} ({delegation.target}): {delegation.state}. The record has {made} from it."]
    if 0 < len(rows) <= 5:
        lines.append(describe_rows(ctx.record, rows, 5))
    lines.append(describe_record(ctx.record))
    if delegation.summary:
        lines.append(f"{'Its report' if delegation.state == 'finished' else 'Why'}: {delegation.summary}")
    return "\n".join(lines)
