"""What a tool, a gate or a briefing may see and do."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adda.api.backend import Seat
from adda.api.errors import RunError
from adda.meter.meter import Batch
from adda.record.chain import Event
from adda.record.delegations import Delegation
from adda.record.record import Record
from adda.sandbox.sandbox import Confined
from adda.study.space import Design
from adda.study.study import Study

if TYPE_CHECKING:
    from adda.agents.session import Session

_CORE_KINDS = (
    *("run", "session", "tool", "usage", "store", "evaluation", "delegation", "code", "gate", "close", "review"),
    *("retrospective", "diagnostic", "clarification", "published"),
)


@dataclass(frozen=True)
class Context:
    """For a call of a tool, `args` are its validated arguments and, in an "after:" gate, `result` is its text."""

    session: Session
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    result: str | None = None

    @property
    def study(self) -> Study:
        return self.session.study

    @property
    def record(self) -> Record:
        return self.session.record

    @property
    def seat(self) -> Seat:
        return self.session.seat

    @property
    def delegation(self) -> Delegation | None:
        """None for the entry agent, for advisors, and for the reviewer in a closing review."""
        return self.session.delegation

    @property
    def delegation_id(self) -> str | None:
        return self.delegation.id if self.delegation else None

    @property
    def run_dir(self) -> Path:
        return self.session.host.run_dir

    @property
    def time_left(self) -> float | None:
        """Seconds of the study's `budget`, below zero once it is passed."""
        return self.session.host.time_left

    def append(self, kind: str, /, **data: Any) -> Event:
        """Put an event of the plugin's own on the record. `data` must be JSON."""
        if kind.partition(".")[0] in _CORE_KINDS:
            raise ValueError(f'Only core appends events of the kind "{kind}". Choose another name.')
        return self.session.host.writer.append(kind, **data)

    def diagnose(self, event: str, message: str, **details: Any) -> None:
        """Add a row to debug/diagnostics.jsonl."""
        who = {"agent": self.seat.agent, "delegation": self.delegation_id}
        self.session.host.writer.append("diagnostic", event=event, message=message, **who, **details)

    def publish(self, label: str, path: Path) -> None:
        """Name a file of this run in the closing summary."""
        self.session.host.writer.append("published", label=label, path=str(path.relative_to(self.run_dir)))

    async def evaluate(self, designs: Sequence[Design], *, replicate: bool = False) -> Batch:
        """Metered, and stamped with this delegation. Raises `Refusal` if a design is invalid or the limit reached."""
        return await self.session.host.meter.evaluate(designs, self.delegation_id, replicate)

    def confine(self, folder: Path | None = None) -> AbstractContextManager[Confined]:
        """How to start code that an agent wrote. It may write `folder` or, by default, a temporary one."""
        return self.session.host.sandbox.confine(folder)

    async def consult(self, advisor: str, message: str) -> Any:
        """Ask a gate's advisor. Gives what its tool passed to `finish`, or its words, or None if it did not answer."""
        session = self.session.spawn(advisor, self.session.host.numbered(advisor), task=message)
        try:
            async with asyncio.timeout(self.study.config.runtime.advisor_timeout):
                return await session.play()
        except (RunError, TimeoutError) as error:
            self.diagnose("ADVISOR_UNAVAILABLE", f"{advisor}: {str(error) or 'no answer in time'}")
            return None

    def finish(self, answer: object) -> None:
        """In an advisor's tool: end the consultation with this answer."""
        if self.seat.position != "advisor":
            raise ValueError("Only an advisor's tool may call finish; other agents end with Done, Report or Verdict.")
        self.session.finish(answer)

    async def clarify(self, question: str) -> str | None:
        """Ask the user, if one is there and `max_ask` allows. An answer is added to the brief for every agent."""
        host = self.session.host
        if not host.ask or host.max_ask <= 0:
            return None
        host.max_ask -= 1
        answer = await host.ask(question)
        if answer is None:
            host.max_ask = 0
        elif answer:
            host.writer.append("clarification", question=question, answer=answer)
        return answer
