"""Where the workers of the user's evaluator run."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Protocol

from adda.study.study import Study


class WorkerLost(Exception):
    """The machine or the job went away, which is no fault of the design's."""


class Channel(Protocol):
    """The connection to a worker: a process that answers each line with a line."""

    @property
    def alive(self) -> bool:
        """Whether the process is still running."""
        ...

    async def ask(self, line: bytes) -> bytes:
        """The reply, or nothing if the process has ended. Raises `WorkerLost`, and never sends a line twice."""
        ...

    async def stop(self) -> tuple[int, str]:
        """End it with all its descendants, and give its exit code and the end of what it printed."""
        ...


Launch = Callable[[Sequence[str], Path], Awaitable[Channel]]


class Executor(ABC):
    """Where workers run. A study picks one with `executor: {<name>: <value>}`; `config` is that value's type.

    Its processes must see the study's folder and adda's own files under the same paths as the host.
    """

    name: str
    config: Any = dict[str, Any]

    @abstractmethod
    async def slots(self, study: Study, value: Any) -> int:
        """How many evaluations it runs at a time. It starts nothing, and raises `StudyError` if it could not."""

    @abstractmethod
    def open(self, study: Study, value: Any, logs: Path) -> AbstractAsyncContextManager[Launch]:
        """Gives a function that starts a command in a folder, once there is a slot. On leaving, every job is ended."""
