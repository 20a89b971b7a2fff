"""Workers as processes on this machine: the default executor."""

import asyncio
import os
import signal
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from subprocess import PIPE
from typing import IO, Self

from adda.api.executor import Executor, Launch
from adda.meter.results import last_output
from adda.meter.worker import TERMINATED
from adda.problem.model import Model
from adda.sandbox.processes import end, kept, start
from adda.study.study import Study


class LocalProcess:
    """A `Channel`, for any executor to use on the machine where it runs a worker."""

    def __init__(self, process: asyncio.subprocess.Process, requests: asyncio.StreamWriter, log: IO[bytes]) -> None:
        self._process, self._requests, self._log, self._said = process, requests, log, ""
        self._reading = asyncio.Lock()

    @classmethod
    async def start(cls, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None) -> Self:
        """Start a command in a folder. It ends, with all its descendants, when this process does."""
        log = tempfile.TemporaryFile()  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            _, requests = await asyncio.open_unix_connection(sock=ours)
            # The keeper shares our end, so the worker's input ends just before it is signalled, and no sooner.
            command = kept(command, input_socket=ours.fileno())
            streams = {"stdin": theirs, "stdout": PIPE, "stderr": log, "pass_fds": [ours.fileno()], "limit": 1 << 26}
            try:
                return cls(await start(command, cwd=folder, env=env or os.environ, **streams), requests, log)
            except BaseException:
                requests.close()
                raise

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def ask(self, line: bytes) -> bytes:
        assert self._process.stdout
        self._requests.write(line)
        reply = await self._process.stdout.readline()
        return reply if reply.endswith(b"\n") else b""

    async def stop(self) -> tuple[int, str]:
        async with self._reading:
            code = await end(self._process)
        if not self._log.closed:
            self._requests.close()
            with self._log:
                self._said = last_output(self._log)
        return (-signal.SIGTERM if code == TERMINATED else code), self._said


class Local(Executor):
    """Processes on this machine, `evaluator.workers` at a time. It is the default."""

    name = "local"
    config = Model

    async def slots(self, study: Study, value: Model) -> int:
        return study.config.evaluator.workers

    def open(self, study: Study, value: Model, logs: Path) -> AbstractAsyncContextManager[Launch]:
        return nullcontext(LocalProcess.start)
