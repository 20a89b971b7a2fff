"""The state of one agent's session, which its tools and the dispatcher share."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adda.api.seat import Seat
from adda.plan.team import Member
from adda.record.delegations import Delegation
from adda.sandbox.sandbox import Sandbox


@dataclass
class Assignment:
    """A task that one agent has been given, and how far it has got. `name` is that of its transcript.

    `notes` go to the agent with its next result, and `for_parent` to whoever delegated the task. `children` are the
    delegations that it has started. Once it is `finished`, `answer` is what it ended with.
    """

    name: str
    task: str
    member: Member
    seat: Seat
    folder: Path
    sandbox: Sandbox
    delegation: Delegation | None = None
    calls_left: int | None = None
    notes: list[str] = field(default_factory=list)
    for_parent: list[str] = field(default_factory=list)
    children: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    finished: bool = False
    answer: Any = None

    def finish(self, answer: Any) -> None:
        self.finished, self.answer = True, answer
