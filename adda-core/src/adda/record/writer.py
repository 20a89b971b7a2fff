"""The one writer of a run's record."""

import os
import time
from pathlib import Path
from typing import Any

from adda.errors import RunError
from adda.events import Event, EventData
from adda.record.chain import parse, seal
from adda.record.record import Record, add_event


class Writer:
    """Appends events. After a short write or a failed sync it appends nothing more, so the file stays a chain."""

    def __init__(self, path: Path, record: Record | None = None) -> None:
        """With `record`, which is what the file holds, it carries on from there."""
        self.record = record or Record()
        self._path = path
        self._file = path.open("ab" if record else "xb", buffering=0)
        self._unsynced = False
        self._broken: str | None = None

    def append(self, data: EventData, at: float | None = None) -> Event:
        """Add an event, at that time or now."""
        return self.append_untyped(data.kind, data.as_dict(), at)

    def append_untyped(self, kind: str, data: dict[str, Any], at: float | None = None) -> Event:
        self._refuse_if_broken()
        line, digest = seal(Event(self.record.seq + 1, round(at or time.time(), 3), kind, data), self.record.head)
        try:
            if self._file.write(line) != len(line):
                self._broken = "the disk is full"
        except OSError as error:
            self._broken = error.strerror
        self._refuse_if_broken()
        self.record.head, self._unsynced = digest, True
        # Folds get what a later reader will get, not the caller's own objects.
        event = parse(line)
        add_event(self.record, event)
        return event

    def sync(self) -> None:
        """Make all that was appended durable. Call it before anyone is told."""
        if self._unsynced:
            self._unsynced = False
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                self._broken = error.strerror
        self._refuse_if_broken()

    def close(self) -> None:
        self._file.close()

    def _refuse_if_broken(self) -> None:
        if self._broken:
            raise RunError(f"{self._path} could not be written: {self._broken}. What it holds so far is intact.")
