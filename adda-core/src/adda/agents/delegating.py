"""Starts a delegation, and puts its end on the record however it ends."""

import asyncio
from collections.abc import Mapping
from typing import Any

from adda.agents.assignment import Assignment
from adda.agents.host import Host
from adda.api.context import Delegated
from adda.errors import AgentStuck, Backstop
from adda.events import DEFAULT_STORE, DelegationEnded, DelegationStarted


async def start_delegation(
    host: Host,
    parent: Assignment,
    target: str,
    intent: str,
    args: Mapping[str, Any],
    *,
    store: str | None = None,
    allowance: int | None = None,
    folder: str | None = None,
    max_calls: int | None = None,
    tell_parent: bool = False,
) -> Delegated:
    """With `tell_parent`, the delegating agent gets a note when it ends."""
    record, above, source = host.writer.record, parent.delegation, parent.seat.agent
    name = f"D{len(record.delegations) + 1:03}"
    store = store or (above.store if above else DEFAULT_STORE)
    above_id = above.id if above else None
    host.writer.append(DelegationStarted(name, above_id, source, target, intent, dict(args), store, allowance))
    task = f"You are {target}. This is delegation {name}, from {source}:\n{intent}"
    child = host.assign(target, name, task, folder)
    child.delegation, child.calls_left = record.delegations[name], max_calls
    parent.children[name] = host.tasks.create_task(_work(host, child, parent if tell_parent else None))
    # A task that is cancelled before its first step would never record its end.
    await asyncio.sleep(0)
    return Delegated(child.delegation, parent.children[name])


def note_of_end(name: str) -> str:
    return f"{name} has ended. Get its report with Wait."


async def _work(host: Host, child: Assignment, to_tell: Assignment | None) -> None:
    end = DelegationEnded(child.name, "failed", "The run failed.")
    try:
        report = await host.play(host, child)
        end.state, end.summary = ("finished", report) if report else ("cancelled", "It had used all its turns.")
    except (AgentStuck, Backstop) as stuck:
        end.summary = str(stuck)
    except asyncio.CancelledError:
        end.state, end.summary = "cancelled", ""
        raise
    finally:
        host.writer.append(end)
        if to_tell:
            unread = dict.fromkeys(child.for_parent + child.notes)
            to_tell.notes += [note_of_end(child.name), *(f"In {child.name}: {text}" for text in unread)]
