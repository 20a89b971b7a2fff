"""Notices when the user's evaluator changes while a run goes on."""

import asyncio
import contextlib
import time
from pathlib import Path
from typing import Any

from adda.errors import RunError, StudyError
from adda.events import SourcesNoted
from adda.meter.baseline import Baseline, in_brief, ways_forward
from adda.meter.pool import WorkerPool
from adda.record.writer import Writer
from adda.study.sources import Revision, Sources, signature_of

# An editor that is saving a file leaves it missing or empty for a moment.
_SAVING_SECONDS = 0.1
_POLL_SECONDS = 0.2
# A look this recent need not be repeated before an evaluation, since another follows it.
_RECENT_SECONDS = 0.002


class EvaluatorWatch:
    """Compares the user's evaluator with the record around each evaluation. Once it has differed, the run stops."""

    def __init__(self, pool: WorkerPool, writer: Writer, study_dir: Path, run_dir: Path) -> None:
        self._pool, self._writer, self._study_dir, self._run_dir = pool, writer, study_dir, run_dir
        self._baseline, self._began = Baseline(writer.record, study_dir, run_dir), time.time_ns()
        self._change, self._looked, self._loads = "", 0.0, pool.loads
        self._sources: Sources | None = None
        if isinstance(revision := pool.first_revision, Revision):
            self._sources = revision.sources
            if self._baseline.label is None:
                self._note(SourcesNoted(revision.sources.label, revision.files))
            # From here on the sources also cover the files that were read before a resume.
            self._change = in_brief(self._baseline.changes(self._sources))
        # Of a revision that is only a name, the hidden files are the best hint at when to ask for it again.
        self._hints = {str(path): signature_of(str(path)) for path in pool.description.hide if path.is_file()}

    def check(self, *, closing: bool = False) -> None:
        """Raises `RunError` if the evaluator has changed."""
        if closing or time.monotonic() - self._looked > _RECENT_SECONDS or self._pool.loads != self._loads:
            self._look(thoroughly=closing)
        if self._change:
            fix = ways_forward(self._pool.description.revision, self._study_dir, self._run_dir)
            raise RunError(f"the evaluator changed during the run: {self._change}. Earlier results still count. {fix}")

    def vetted(self, result: dict[str, Any]) -> dict[str, Any]:
        """The result of an evaluation that has just ended, made void if a changed evaluator may have given it."""
        self._look()
        if not self._change or result["state"] in ("interrupted", "infrastructure"):
            return result
        reason = f"it does not count, since the evaluator changed while it ran: {self._change}"
        return {**result, "state": "interrupted", "reason": reason}

    async def poll(self) -> None:
        """Sees an edit that is made and taken back within one long evaluation. It takes under 5% of the time."""
        pause = 0.0
        while True:
            await asyncio.sleep(max(_POLL_SECONDS, 20 * pause))
            began = time.monotonic()
            if self._writer.record.evaluations.states["running"]:
                self._look()
            pause = time.monotonic() - began

    def _look(self, *, thoroughly: bool = False) -> None:
        if not self._change:
            self._change = in_brief(self._changes(thoroughly))
        self._looked, self._loads = time.monotonic(), self._pool.loads

    def _changes(self, thoroughly: bool) -> list[str]:
        if self._sources:
            while self._pool.opened:
                opened = self._pool.opened.pop(0)
                if found := self._take_in(opened, self._sources):
                    return found
            if not thoroughly and self._sources.is_untouched():
                return []
        else:
            hints, self._hints = self._hints, {path: signature_of(path) for path in self._hints}
            if not thoroughly and hints == self._hints and self._pool.loads == self._loads:
                return []
        if not self._compare(thoroughly):
            return []
        time.sleep(_SAVING_SECONDS)
        return self._compare(thoroughly)

    def _compare(self, thoroughly: bool) -> list[str]:
        found = self._baseline.changes(self._sources) if self._sources else []
        if found or (self._sources and not thoroughly):
            return found
        try:
            now, then = self._pool.describe().revision, self._pool.first_revision
        except StudyError as error:
            return [finding.problem.rstrip(".") for finding in error.findings]
        if isinstance(now, Revision):
            return self._baseline.changes(now.sources)
        return [] if now == then else [f"its revision was {then}, and is now {now}"]

    def _take_in(self, opened: dict[str, Any], sources: Sources) -> list[str]:
        """Record the files that a worker has opened. Gives the changes that they reveal."""
        baseline, read, stale = self._baseline, {}, []
        # A file that is newer than the call was made by it, unless results already depend on that file.
        made = [name for name in opened.get("new", ()) if not baseline.is_source(name)]
        if written := [name for name in (*opened.get("written", ()), *made) if not baseline.is_written(name)]:
            self._note(SourcesNoted(written=written))
        unknown = {
            name: as_read
            for name, as_read in opened.get("read", {}).items()
            if not baseline.is_source(name) and not baseline.is_written(name)
        }
        # A file that is newer than the run may be an addition to what `evaluator.files` lists.
        if any(modified > self._began for _, modified in unknown.values()) and (found := self._compare(True)):
            return found
        for name, as_read in unknown.items():
            path = self._study_dir / name
            with contextlib.suppress(OSError):
                digest, now = sources.digest(str(path)), path.stat()
                if [now.st_size, now.st_mtime_ns] == as_read:
                    read[name] = digest
            if name not in read:
                stale.append(name)
        if read:
            self._note(SourcesNoted(read=read))
        if stale:
            baseline.read_notes()
        return [f"{name} was edited" for name in stale if not baseline.is_written(name)]

    def _note(self, noted: SourcesNoted) -> None:
        self._writer.append(noted)
        self._baseline.add(noted)
