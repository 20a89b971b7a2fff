"""The user's evaluator as a run's record knows it, and how the one on disk differs from that."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from adda.events import SourcesNoted
from adda.meter.results import EVALS, WRITTEN
from adda.record.record import Record
from adda.study.sources import Sources

_MOST_SHOWN = 8


class Baseline:
    """The digests of the files that the evaluator's results depend on. `label` is None if the record has none."""

    def __init__(self, record: Record, study_dir: Path, run_dir: Path) -> None:
        self._study_dir, self._notes = study_dir, run_dir / EVALS / WRITTEN
        self.label: str | None = None
        self._listed: dict[str, str] = {}
        self._read: dict[str, str] = {}
        # By real path, since a file may be written under one name and read under another.
        self._written: set[str] = set()
        for event in record.events:
            if event.kind == SourcesNoted.kind:
                self.add(SourcesNoted.of(event))

    def add(self, noted: SourcesNoted) -> None:
        self.label = noted.label or self.label
        self._listed |= noted.listed or {}
        self._read |= noted.read or {}
        self._written.update(map(self._real, noted.written or ()))

    def is_source(self, name: str) -> bool:
        return name in self._listed or name in self._read

    def is_written(self, name: str) -> bool:
        """Whether it is a log, a cache or the like. The code that the run began with never is."""
        is_code = name in self._listed and name.endswith(".py")
        return bool(self._written) and not is_code and self._real(name) in self._written

    def changes(self, sources: Sources) -> list[str]:
        """A phrase for each difference."""
        if not any(self._differences(sources)):
            return []
        self.read_notes()
        return list(self._differences(sources))

    def read_notes(self) -> None:
        """Workers note a write before they make it, and may not live to report it."""
        for path in self._notes.glob("*"):
            for line in path.read_bytes().splitlines():
                with contextlib.suppress(ValueError):
                    self._written.add(self._real(json.loads(line)))

    def _differences(self, sources: Sources) -> Iterator[str]:
        if sources.label != self.label:
            yield "its settings in config.yaml, or its table, changed"
        present = sources.files()
        for name, digest in (self._read | self._listed).items():
            if self.is_written(name):
                continue
            try:
                if sources.digest(present.get(name) or str(self._study_dir / name)) != digest:
                    yield f"{name} was edited"
                elif name in self._listed and name not in present:
                    yield f"{name} is no longer part of it"
            except FileNotFoundError:
                yield f"{name} was removed"
            except OSError:
                yield f"{name} cannot be read"
        folders = {os.path.dirname(name) for name in self._listed}
        for name in sorted(present.keys() - self._listed.keys()):
            # Imports are matched by name all over the study, so a spare copy of the evaluator's folder is among them.
            is_namesake = name.endswith(".py") and sources.lists(present[name]) and os.path.dirname(name) not in folders
            if not is_namesake and name not in self._read and not self.is_written(name):
                yield f"{name} was added"

    def _real(self, name: str) -> str:
        return os.path.realpath(self._study_dir / name)


def in_brief(changes: list[str]) -> str:
    more = len(changes) - _MOST_SHOWN
    return "; ".join(changes[:_MOST_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")


def ways_forward(revision: str, study_dir: Path, run_dir: Path) -> str:
    """What the user can do about a changed evaluator."""
    pin, prior = f'`evaluator.revision: "{revision}"`', f"`prior: [{os.path.relpath(run_dir, study_dir)}]`"
    return (
        f"Put it back and resume. If it still gives the same results, say so with {pin} in config.yaml and resume; "
        f"no later change is then noticed. Otherwise start a new run that learns from this one, with {prior}."
    )
