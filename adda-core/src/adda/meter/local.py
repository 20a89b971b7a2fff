"""Workers as processes on this machine: the default executor."""

import asyncio
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from subprocess import PIPE
from typing import IO, Self

from adda.api.executor import Executor, Launch
from adda.meter.results import last_output
from adda.problem.model import Model
from adda.sandbox.processes import end, kept, start
from adda.study.study import Study


class LocalProcess:
    """A `Channel`, for any executor to use on the machine where it runs a worker."""

    def __init__(self, process: asyncio.subprocess.Process, log: IO[bytes]) -> None:
        self._process, self._log, self._said = process, log, ""
        self._reading = asyncio.Lock()

    @classmethod
    async def start(cls, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> Self:
        """Start a command in a folder. It ends, with all its descendants, when this process does."""
        log = tempfile.TemporaryFile()  # noqa: SIM115
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": log, "limit": 1 << 26}
        return cls(await start(kept(command), cwd=folder, env=env or os.environ, **streams), log)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def ask(self, line: bytes) -> bytes:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(line)
        reply = await self._process.stdout.readline()
        return reply if reply.endswith(b"\n") else b""

    async def stop(self) -> tuple[int, str]:
        async with self._reading:
            code = await end(self._process)
        if not self._log.closed:
            with self._log:
                self._said = last_output(self._log)
        return code, self._said


class Local(Executor):
    """Processes on this machine, `evaluator.workers` at a time. It is the default."""

    name = "local"
    config = Model

    async def slots(self, study: Study, value: Model) -> int:
        return study.config.evaluator.workers

    def open(self, study: Study, value: Model, logs: Path) -> AbstractAsyncContextManager[Launch]:
        return nullcontext(LocalProcess.start)
