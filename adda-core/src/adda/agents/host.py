"""What all the sessions of one run share."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adda.agents.assignment import Assignment
from adda.meter.meter import Meter
from adda.plan.resolve import Plan
from adda.record.writer import Writer
from adda.sandbox.sandbox import Sandbox

Ask = Callable[[str], Awaitable[str | None]]


@dataclass
class Host:
    """The parts of a live run. Background work runs in `tasks`, so that a fault in any of it ends the run.

    `sandbox` shows nothing of the run. `play` has an agent carry out an assignment, and `ask` reaches the user.
    """

    plan: Plan
    writer: Writer
    meter: Meter
    sandbox: Sandbox
    run_dir: Path
    tasks: asyncio.TaskGroup
    play: Callable[["Host", Assignment], Awaitable[Any]]
    ask: Ask | None
    max_ask: int
    _numbers: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._began = time.monotonic() - self.writer.record.outcome.elapsed(time.time())
        # A resumed run numbers its transcripts and scripts on from those that it has.
        for path in self.run_dir.glob("debug/*/*-*"):
            stem, _, number = path.stem.rpartition("-")
            self._numbers[stem] = max(self._numbers[stem], int(number) if number.isdecimal() else 0)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def time_left(self) -> float | None:
        """Seconds of the soft budget, below zero once it is passed."""
        budget = self.plan.study.config.budget
        return None if budget is None else budget - self.elapsed

    def assign(self, agent: str, name: str, task: str, folder: str | None = None) -> Assignment:
        """A task for an agent, who works in the folder of that name unless another is given."""
        member, path = self.plan.team.members[agent], self.run_dir / "work" / (folder or name)
        sandbox = self.sandbox.reading(path if member.isolated else self.run_dir)
        return Assignment(name, task, member, self.plan.seats[agent], path, sandbox)

    def numbered(self, stem: str) -> str:
        """The next name of the form stem-1, stem-2."""
        self._numbers[stem] += 1
        return f"{stem}-{self._numbers[stem]}"
