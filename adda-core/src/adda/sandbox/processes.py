"""Starting and ending processes so that none outlives its use."""

import asyncio
import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from adda.sandbox.timeouts import timeout_while_awake

_KEEPER = Path(__file__).with_name("keeper.py")
_MOST_OUTPUT = 100_000_000


def kept(command: Sequence[str], *, by_this_process: bool = True, input_socket: int = 0) -> list[str]:
    """The command under a keeper, which must be ended with SIGTERM. keeper.py says what `input_socket` is for."""
    return [sys.executable, "-P", str(_KEEPER), str(os.getpid() if by_this_process else 0), str(input_socket), *command]


async def start(command: Sequence[str], **options: Any) -> asyncio.subprocess.Process:
    """In a session of its own, so that Ctrl-C reaches the host alone and the host decides."""
    return await asyncio.create_subprocess_exec(*command, start_new_session=True, **options)


async def end(process: asyncio.subprocess.Process) -> int:
    # Process.terminate() polls first, and may take the exit status from under asyncio's own watcher.
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGTERM)
    # The process counts as running until its output has been read to the end.
    while process.stdout and await process.stdout.read(1 << 16):
        pass
    return await process.wait()


@contextlib.asynccontextmanager
async def running(command: Sequence[str], **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """A process that, with all its descendants, outlives neither this context nor the host."""
    process = await start(kept(command), **options)
    try:
        yield process
    finally:
        await end(process)


@dataclass(frozen=True)
class Ended:
    """`code` is None if the process ran out of time. Of long output, the end is kept."""

    code: int | None
    stdout: str
    stderr: str

    @property
    def problem(self) -> str | None:
        if self.code == 0:
            return None
        how = "ran out of time" if self.code is None else describe_exit(self.code)
        return ": ".join([f"it {how}", *self.stderr.strip().splitlines()[-1:]])[:1000]


async def run_process(command: Sequence[str], limit: float | None, **options: Any) -> Ended:
    """Run a command to its end, or for `limit` seconds."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        code = None
        async with running(command, stdin=DEVNULL, stdout=out, stderr=err, **options) as process:
            with contextlib.suppress(TimeoutError):
                async with timeout_while_awake(limit):
                    code = await process.wait()
        for file in (out, err):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_OUTPUT))
        return Ended(code, out.read().decode(errors="replace"), err.read().decode(errors="replace"))


def describe_exit(code: int) -> str:
    if -code in signal.valid_signals() and -code < 32:
        return f"was killed by {signal.Signals(-code).name} (signal {-code})"
    return f"exited with code {code}"
