"""What all the sessions of one run share."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from adda.meter.meter import Meter
from adda.plan.resolve import Plan
from adda.record.writer import Writer
from adda.sandbox.sandbox import Sandbox

Ask = Callable[[str], Awaitable[str | None]]


@dataclass
class Host:
    """Background work runs in `tasks`, so that a fault in any of it ends the run. `ask` reaches the user.

    `sandbox` shows nothing of the run.
    """

    plan: Plan
    writer: Writer
    meter: Meter
    sandbox: Sandbox
    run_dir: Path
    tasks: asyncio.TaskGroup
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

    def numbered(self, stem: str) -> str:
        self._numbers[stem] += 1
        return f"{stem}-{self._numbers[stem]}"
