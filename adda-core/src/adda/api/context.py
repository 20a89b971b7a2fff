"""What a plugin's tools, gates and hooks are handed."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from adda.api.seat import Seat
from adda.errors import Refusal
from adda.events import DEFAULT_STORE, Diagnostic, Event, EventData, Published, is_cores
from adda.problem import Design, Outputs, Problem, Space
from adda.record.delegations import Delegation
from adda.record.record import Record
from adda.record.trials import Store, Trial
from adda.sandbox.sandbox import Confined
from adda.study.study import Study

_NOT_LIVE = "This needs a live run, and the run is only being verified."


@dataclass
class Batch:
    """One row for each design, in order, or None where it was not evaluated. `stopped` then says why."""

    rows: list[Trial | None]
    stopped: str | None = None

    @property
    def evaluated(self) -> list[Trial]:
        """The rows that were made."""
        return [row for row in self.rows if row]


@dataclass(frozen=True)
class Delegated:
    """Work in the background. `task` is done once the record has its end."""

    delegation: Delegation
    task: asyncio.Task[None]

    async def cancel(self) -> None:
        """Stop it, and wait until it has ended."""
        self.task.cancel()
        await asyncio.wait([self.task])


class Proposer(Protocol):
    """One search's use of its store's optimiser, which adda keeps told of every result and every pending trial."""

    async def propose(self, remaining: int, explore: bool) -> Design | None:
        """The next design, or None if none is left. It is pending, and its result is held back, until `release`."""
        ...

    def release(self, design: Design, *, refused: bool = False) -> None:
        """Say that a proposed design has been evaluated, or never will be. One that a gate `refused` is avoided."""
        ...

    async def recommend(self) -> Sequence[Design]:
        """The evaluated designs that the optimiser would have confirmed first."""
        ...

    async def report(self) -> Sequence[str]:
        """What the optimiser has learnt."""
        ...


class MeterAccess(Protocol):
    """What a tool may ask of the meter, besides evaluations."""

    async def workers(self) -> int:
        """How many of this agent's evaluations can run at a time."""
        ...

    async def candidates(self) -> Sequence[Design] | None:
        """Where this agent's evaluator is a table: its designs, without their outputs."""
        ...

    async def proposer(self, optimiser: str, problem: Problem) -> Proposer:
        """The optimiser of this agent's store, for one search. A feature must name it in `Feature.optimiser`."""
        ...

    async def register(
        self, store: str, load: Callable[..., object], outputs: Sequence[str], settings: Mapping[str, Any]
    ) -> Store:
        """Make code in this agent's folder a store's evaluator. It runs confined, from a copy of the folder.

        `load` is as an `Evaluator`'s, and finds that copy at `settings["folder"]`. Raises `Refusal`.
        """
        ...

    async def self_report(self, rows: Sequence[tuple[Design, Outputs]], store: str) -> Batch:
        """Record (inputs, outputs) that adda did not measure, in a store with no evaluator. Raises `Refusal`."""
        ...


@dataclass(frozen=True, kw_only=True)
class Context(ABC):
    """Where a tool, gate or hook is called, and what it may do there.

    `delegation` is None for the entry agent, for advisors and in a closing review. In a call of a `tool`, `args` are
    its validated arguments. An "after:" gate also gets its `result`, and a "design" gate the `design`.
    Under `adda verify` events are kept only in memory, and whatever needs an agent or the evaluator is refused.
    """

    study: Study
    record: Record
    seat: Seat
    run_dir: Path
    delegation: Delegation | None = None
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    result: str | None = None
    design: Design = field(default_factory=dict)

    @property
    def delegation_id(self) -> str | None:
        """The id of `delegation`, if there is one."""
        return self.delegation.id if self.delegation else None

    @property
    def store(self) -> str:
        """Where this agent's evaluations go."""
        return self.delegation.store if self.delegation else DEFAULT_STORE

    @property
    def space(self) -> Space:
        """The problem's design space, or else the one that this agent's table spans. It may be empty."""
        return self.record.evaluations.space_of(self.store)

    @property
    def folder(self) -> Path:
        """The one that this agent may write. It exists once it has been written to."""
        return self.run_dir / "work" / self.seat.agent

    @property
    def time_left(self) -> float | None:
        """Seconds of the study's `budget`, below zero once it is passed."""
        return None

    def append(self, event: EventData | str, /, **data: Any) -> Event:
        """Put an event of the plugin's own on the record: typed, or as its kind with data that JSON can hold."""
        kind, data = (event, data) if isinstance(event, str) else (event.kind, event.as_dict())
        if is_cores(kind):
            raise ValueError(f'Only core appends events of the kind "{kind}". Choose another name.')
        return self._write(kind, data)

    def diagnose(self, event: str, message: str, **details: Any) -> None:
        """Add a row to debug/diagnostics.jsonl."""
        self._write(Diagnostic.kind, Diagnostic(event, message, self.seat.agent, self.delegation_id, details).as_dict())

    def publish(self, label: str, path: Path) -> None:
        """Name a file of this run in the closing summary."""
        self._write(Published.kind, Published(label, str(path.relative_to(self.run_dir))).as_dict())

    @abstractmethod
    def _write(self, kind: str, data: dict[str, Any]) -> Event: ...

    @abstractmethod
    def warn(self, message: str, *, upwards: bool = False) -> None:
        """Add a note to this call's result and, with `upwards`, to the report that the delegating agent gets."""

    @abstractmethod
    def confine(
        self, folder: Path | None = None, reading: Sequence[Path] = (), *, isolated: bool = False
    ) -> AbstractContextManager[Confined]:
        """How to start code that an agent wrote. It may write `folder` or, by default, a temporary one.

        It may read the run or, if it or the agent is `isolated`, only that folder.
        """

    @property
    def meter(self) -> MeterAccess:
        """The evaluator's workers, its optimiser, and the registering of new evaluators."""
        raise Refusal(_NOT_LIVE)

    async def evaluate(
        self,
        designs: Sequence[Design],
        *,
        replicate: bool = False,
        within_budget: bool = False,
        attach: Mapping[str, Any] | None = None,
    ) -> Batch:
        """Metered evaluations, stamped with this delegation. Raises `Refusal` for an invalid design or a spent cap.

        With `within_budget`, it stops at `eval_budget` too. `attach` is JSON that is not recorded, and that the
        evaluator gets as the argument `_attached`.
        """
        raise Refusal(_NOT_LIVE)

    async def delegate(
        self,
        target: str,
        intent: str,
        args: Mapping[str, Any],
        folder: str | None = None,
        max_calls: int | None = None,
        evaluations: int | None = None,
    ) -> Delegated:
        """Start a worker in the background. `folder` names its folder under work/, which others may have had before.

        It may make `max_calls` tool calls and `evaluations` evaluations.
        """
        raise Refusal(_NOT_LIVE)

    async def consult(self, advisor: str, message: str) -> Any:
        """Ask a gate's advisor. Gives what its tool passed to `finish`, or its words, or None if it did not answer."""
        raise Refusal(_NOT_LIVE)

    def finish(self, answer: object) -> None:
        """In an advisor's tool: end the consultation with this answer."""
        raise Refusal(_NOT_LIVE)

    async def clarify(self, question: str) -> str | None:
        """Ask the user, if one is there and `max_ask` allows. An answer is added to the brief for every agent."""
        return None
