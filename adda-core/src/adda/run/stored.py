"""Opens a run, finished or not, for reading."""

from __future__ import annotations

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from adda.errors import Finding, StudyError
from adda.events import DelegationEnded, EventData, RunEnded
from adda.record.chain import RECORD, read_chain
from adda.record.evaluations import Evaluations
from adda.record.record import Record, add_event, add_in_memory
from adda.record.trials import Result
from adda.record.views import table
from adda.run.folder import find_run, host_is_gone, read_lock

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Run:
    """A run as its record stood when it was opened. All that it gives is computed from that record."""

    run_dir: Path
    record: Record = field(compare=False)

    @property
    def status(self) -> str:
        """RUNNING, GATED, UNGATED or FAILED."""
        return self.record.outcome.status

    @property
    def exit_code(self) -> int:
        """What a command that made this run exits with."""
        return {"GATED": 0, "UNGATED": 3}.get(self.status, 1)

    @property
    def reason(self) -> str:
        """Why it has that status."""
        return self.record.outcome.reason

    @property
    def headline(self) -> Result | None:
        """The run's answer."""
        return self.record.headline

    @property
    def best(self) -> Result | None:
        """The best design that counts, in any store."""
        return self.record.evaluations.best()

    def evaluations(self) -> pandas.DataFrame:
        """One row for each evaluation, with the columns of evaluations.csv."""
        import pandas

        header, rows = table(self.record)
        return pandas.DataFrame(rows, columns=header)

    def prior(self) -> pandas.DataFrame:
        """The rows from earlier tables and runs, with their `_source`. They are no evidence."""
        import pandas

        return pandas.DataFrame(
            {"_source": row.source, **row.inputs, **row.outputs} for row in self.record.evaluations.prior
        )

    def __getattr__(self, name: str) -> Callable[[], Any]:
        """A method that a plugin's `Exporter` adds."""
        from adda.plan.plugins import installed

        # Notebooks and copies probe for private names, which must not load the plugins.
        for exporter in () if name.startswith("_") else installed("exporter"):
            if exporter.name == name:
                return partial(exporter.export, self.record)
        raise AttributeError(f'A run has no "{name}", and no installed plugin adds it.')

    def __repr__(self) -> str:
        return f"Run(status={self.status!r}, headline={self.headline!r}, run_dir={str(self.run_dir)!r})"


def load_run(path: str | Path | None = None) -> Run:
    """A run, or a study's newest. In an agent's code, no path means the run that it is part of."""
    return Follower(find_run(os.environ.get("ADDA_RUN_DIR", ".") if path is None else path)).read()


class Follower:
    """Reads a run again and again, each time only what has been added."""

    def __init__(self, run_dir: Path) -> None:
        self.run_dir = run_dir
        self._record, self._offset = Record(), 0
        self._size = self._changed = 0
        self._taken_for_dead = False

    def read(self) -> Run:
        """The run now. Its `record` is the last one, grown, unless the file was rewritten or a dead run resumed."""
        # Asked before reading: a host that ends in between has then written its own last events.
        gone = host_is_gone(self.run_dir)
        with (self.run_dir / RECORD).open("rb") as file:
            now = os.fstat(file.fileno())
            grown = now.st_size > self._size
            if self._taken_for_dead if grown else (now.st_size, now.st_mtime_ns) != (self._size, self._changed):
                self._record, self._offset, self._taken_for_dead = Record(), 0, False
            self._size, self._changed = now.st_size, now.st_mtime_ns
            if not self._taken_for_dead:
                file.seek(self._offset)
                try:
                    _read_into(self._record, file, self.run_dir)
                except StudyError:
                    self._record, self._offset = Record(), 0
                    raise
                self._offset = file.tell()
        if gone and (record := self._record).outcome.status == "RUNNING":
            for data in (*loose_ends(record, self.run_dir), RunEnded("FAILED", cause_of_death(self.run_dir))):
                add_in_memory(record, data)
            self._taken_for_dead = True
        return Run(self.run_dir, self._record)


def read_record(run_dir: Path, earlier: Record | None = None) -> Record:
    """Just what the file holds. An `earlier` answer is brought up to date, which saves parsing it again."""
    record = earlier or Record()
    with (run_dir / RECORD).open("rb") as file:
        deque(islice(file, record.seq), 0)
        return _read_into(record, file, run_dir)


def _read_into(record: Record, file: IO[bytes], run_dir: Path) -> Record:
    with _without_collection():
        for event, digest in read_chain(file, record.head, record.seq):
            add_event(record, event)
            record.head = digest
        if not record.events:
            raise StudyError(Finding(f"{run_dir / RECORD} is empty: the run never began.", "Run the study again."))
        record.fold(Evaluations)
    return record


@contextmanager
def _without_collection() -> Iterator[None]:
    """Reading makes many objects and no garbage, so the collector would only double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves them to the oldest generation without looking at each.
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


def cause_of_death(run_dir: Path) -> str:
    return read_lock(run_dir)[1] or "adda was killed before it could close the run"


def loose_ends(record: Record, run_dir: Path, patience: float = 0) -> list[EventData]:
    """The events that close whatever a host left open. A result that a worker saved is adopted."""
    ends: list[EventData] = []
    if record.evaluations.states["running"]:
        from adda.meter.results import EVALS, end_of, interrupted, saved_results

        running = [row for row in record.evaluations.rows if row.state == "running"]
        saved = saved_results(run_dir / EVALS, running, patience)
        # Under format 1 such a row kept its cost.
        cut_short = interrupted(by_the_runs_end=True) | ({"cost": None} if record.format == 1 else {})
        ends += [end_of(row, saved.get(row.id, cut_short)) for row in running]
    return [*ends, *(DelegationEnded(each.id, "cancelled", "") for each in record.delegations.running())]
