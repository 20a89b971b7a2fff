"""Starts a delegation, and puts its end on the record however it ends."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from adda.api.errors import AgentStuck, Backstop
from adda.record.delegations import Delegation

if TYPE_CHECKING:
    from adda.agents.session import Session


@dataclass(frozen=True)
class Delegated:
    """Work in the background. `task` is done once the record has its end."""

    delegation: Delegation
    task: asyncio.Task[None]

    async def cancel(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])


async def begin(
    parent: Session,
    target: str,
    intent: str,
    args: Mapping[str, Any],
    *,
    namespace: str | None = None,
    folder: str | None = None,
    max_calls: int | None = None,
    tell_parent: bool = False,
) -> Delegated:
    above, source, name = parent.delegation, parent.seat.agent, f"D{len(parent.record.delegations) + 1:03}"
    origin = {"parent": above and above.id, "source": source, "namespace": namespace or (above and above.namespace)}
    parent.host.writer.append("delegation.started", id=name, **origin, target=target, intent=intent, args=args)
    delegation = parent.record.delegations[name]
    child = parent.spawn(
        target, name, f"You are {target}. This is delegation {name}, from {source}:\n{intent}", delegation
    )
    child.folder, child.calls_left = child.folder.with_name(folder or name), max_calls
    parent.children[name] = parent.host.tasks.create_task(_work(parent, child, tell_parent))
    # A task that is cancelled before its first step would never record its end.
    await asyncio.sleep(0)
    return Delegated(delegation, parent.children[name])


def ended(name: str) -> str:
    return f"{name} has ended. Get its report with Wait."


async def _work(parent: Session, child: Session, tell_parent: bool) -> None:
    state, summary = "failed", "The run failed."
    try:
        summary = await child.play()
        state, summary = ("finished", summary) if summary else ("cancelled", "It had used all its turns.")
    except (AgentStuck, Backstop) as stuck:
        summary = str(stuck)
    except asyncio.CancelledError:
        state, summary = "cancelled", ""
        raise
    finally:
        parent.host.writer.append("delegation.ended", id=child.name, state=state, summary=summary)
        if tell_parent:
            left = dict.fromkeys(child.for_parent + child.notes)
            parent.notes += [ended(child.name), *(f"In {child.name}: {text}" for text in left)]
