"""Runs in the worker, and notes which of the study's files the evaluator reads and writes.

Like the worker, it uses only the standard library, of Python 3.8 and later.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
import os
import stat
import sys
import time
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# By audit event, the places of the arguments that name a file which it alters.
ALTERING = {"os.rename": (0, 1), "os.link": (1,), "os.symlink": (1,), "os.remove": (0,), "os.truncate": (0,)}
# The clock that stamps files runs up to a tick behind the one that Python reads.
TICK_NS = 10_000_000


class Audit:
    """`folders` gives the name within the study of each real folder that belongs to it.

    Names that start with one of `ignored` are adda's own.
    """

    def __init__(self, folders: dict[str, str], ignored: list[str]) -> None:
        self._folders, self._ignored = folders, tuple(ignored)
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._news: dict[str, Any] = {}
        self._began, self._notes = time.time_ns() - TICK_NS, ""
        self._name_of = functools.lru_cache(maxsize=4096)(self._find_name)
        sys.addaudithook(self._hear)

    def begin(self, log: int, notes: str) -> None:
        """An evaluation starts. Its `log` was just made, and so tells the time by the disk's own clock."""
        self._began, self._notes = os.fstat(log).st_ctime_ns, notes

    def report(self) -> dict[str, Any]:
        """What to add to a reply: the files that were opened for the first time since the last one."""
        news, self._news = self._news, {}
        return {"opened": news} if news else {}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0], bool(arguments[2] & WRITING))
        elif event in ALTERING:
            for place in ALTERING[event]:
                self._note(arguments[place], True)

    def _note(self, given: Any, writes: bool) -> None:
        # An error here would fail the evaluator's own call. A descriptor in place of a path is a TypeError.
        with contextlib.suppress(OSError, TypeError, ValueError):
            path = os.path.abspath(os.fsdecode(given))
            if not writes and path.endswith(".pyc") and "__pycache__" in path:
                path = importlib.util.source_from_cache(path)
            name = self._name_of(path)
            if not name or name in self._written:
                return
            if writes:
                self._note_write(name)
            elif name not in self._read and stat.S_ISREG((found := os.stat(path)).st_mode):
                self._read.add(name)
                if found.st_ctime_ns >= self._began:
                    # No hook sees what a solver or a compiled library writes, but this is newer than the call.
                    self._news.setdefault("new", []).append(name)
                else:
                    self._news.setdefault("read", {})[name] = [found.st_size, found.st_mtime_ns]

    def _note_write(self, name: str) -> None:
        """Saved before the write happens, since the host may see the file change long before this worker replies."""
        self._written.add(name)
        self._news.setdefault("written", []).append(name)
        if self._notes:
            os.makedirs(os.path.dirname(self._notes), exist_ok=True)
            with open(self._notes, "a") as notes:
                notes.write(json.dumps(name) + "\n")

    def _find_name(self, path: str) -> str | None:
        name = self._within(path) or self._within(os.path.realpath(path))
        if not name or name.startswith(self._ignored) or {"site-packages", "__pycache__"} & set(name.split(os.sep)):
            return None
        return name

    def _within(self, path: str) -> str | None:
        for folder, name in self._folders.items():
            if path == folder or path.startswith(folder + os.sep):
                return os.path.normpath(os.path.join(name, path[len(folder) + 1 :]))
        return None
