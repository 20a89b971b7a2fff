"""What a tool, a gate or a briefing may see and do."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adda.agents.delegating import Delegated, begin
from adda.api.backend import Seat
from adda.api.errors import RunError
from adda.meter.meter import Batch
from adda.meter.pool import name_of_loader
from adda.record.chain import Event
from adda.record.delegations import Delegation
from adda.record.evaluations import DEFAULT_STORE, Store
from adda.record.record import Record
from adda.sandbox.sandbox import Confined
from adda.study.space import Design, Variable
from adda.study.study import Study

if TYPE_CHECKING:
    from adda.agents.session import Session

_CORE_KINDS = (
    *("run", "session", "tool", "usage", "store", "evaluation", "delegation", "code", "gate", "close", "review"),
    *("retrospective", "diagnostic", "clarification", "published", "prior"),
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
    def store(self) -> str:
        """Where this agent's evaluations go: its delegation's namespace, or "default"."""
        return (self.delegation and self.delegation.namespace) or DEFAULT_STORE

    @property
    def space(self) -> Mapping[str, Variable] | None:
        """The configured design space, or else the one that a table spans."""
        store = self.record.evaluations.stores.get(self.store)
        spanned = {name: Variable(**each) for name, each in store.space.items()} if store and store.space else None
        return self.study.config.design_space or spanned

    @property
    def folder(self) -> Path:
        """The one that this agent may write. It exists once it has been written to."""
        return self.session.folder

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

    def warn(self, message: str, *, upwards: bool = False) -> None:
        """Add a note to this call's result and, with `upwards`, to the report that the delegating agent gets."""
        self.session.notes.append(message)
        self.session.for_parent += [message] if upwards else []

    def publish(self, label: str, path: Path) -> None:
        """Name a file of this run in the closing summary."""
        self.session.host.writer.append("published", label=label, path=str(path.relative_to(self.run_dir)))

    async def evaluate(
        self, designs: Sequence[Design], *, replicate: bool = False, attach: Mapping[str, Any] | None = None
    ) -> Batch:
        """Metered, and stamped with this delegation. Raises `Refusal` if a design is invalid or the limit reached.

        `attach` is JSON that is not recorded. The evaluator gets it as the argument `_attached`.
        """
        return await self.session.host.meter.evaluate(designs, self.store, self.delegation_id, replicate, attach)

    async def delegate(
        self, target: str, intent: str, args: Mapping[str, Any], folder: str | None = None, max_calls: int | None = None
    ) -> Delegated:
        """Start a worker in the background. `folder` names its folder under work/, which others may have had before."""
        return await begin(self.session, target, intent, args, folder=folder, max_calls=max_calls)

    async def workers(self) -> int:
        """How many of this agent's evaluations can run at a time."""
        return (await self.session.host.meter.stores.pool(self.store)).size

    async def candidates(self) -> Sequence[Design] | None:
        """Where this agent's evaluator is a table: its designs, without their outputs."""
        table = (await self.session.host.meter.stores.pool(self.store)).description.table
        return table.designs if table else None

    async def register_evaluator(
        self, store: str, load: Callable[..., object], outputs: Sequence[str], settings: Mapping[str, Any]
    ) -> Store:
        """Make code in this agent's folder a store's evaluator. It runs confined, from a copy of the folder.

        `load` is as an `Evaluator`'s, and finds that copy at `settings["folder"]`. Raises `Refusal`.
        """
        stores = self.session.host.meter.stores
        return await stores.register(store, self.folder, name_of_loader(load), outputs, settings)

    def self_report(self, rows: Sequence[tuple[Design, Design]], store: str) -> Batch:
        """Record (inputs, outputs) that adda did not measure, in a store with no evaluator. Raises `Refusal`."""
        return self.session.host.meter.report(rows, store, self.delegation_id)

    def confine(self, folder: Path | None = None, reading: Sequence[Path] = ()) -> AbstractContextManager[Confined]:
        """How to start code that an agent wrote. It may write `folder` or, by default, a temporary one.

        It may read the run or, if the agent is isolated, only that folder.
        """
        sandbox = self.session.host.sandbox if self.session.isolated else self.session.sandbox
        return sandbox.reading(*reading).confine(folder)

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
