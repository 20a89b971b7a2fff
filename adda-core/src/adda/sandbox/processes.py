"""Starting and ending processes so that none outlives its use."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_KEEPER = Path(__file__).with_name("keeper.py")


def kept(command: Sequence[str]) -> list[str]:
    """The command under a keeper. It must be started by this process, and ended with SIGTERM."""
    return [sys.executable, "-P", str(_KEEPER), str(os.getpid()), *command]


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


def describe_exit(code: int) -> str:
    if -code in signal.valid_signals() and -code < 32:
        return f"was killed by {signal.Signals(-code).name} (signal {-code})"
    return f"exited with code {code}"
