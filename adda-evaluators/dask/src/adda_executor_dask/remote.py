"""What runs in a Dask worker: it holds adda's own worker processes, and passes lines to and from them."""

import asyncio
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adda.executors import LocalProcess, WorkerLost

LEASE_SECONDS = 60


@dataclass
class _Held:
    """A process is ended once its host has stopped renewing it, as after SIGKILL on a cluster that lives on."""

    process: LocalProcess
    renewed: float = field(default_factory=time.monotonic)
    asking: asyncio.Task[bytes] | None = None
    expiring: asyncio.Task[None] | None = None


def _held(dask_worker: Any) -> dict[str, _Held]:
    held: dict[str, _Held] = vars(dask_worker).setdefault("_adda_processes", {})
    return held


async def start(name: str, command: Sequence[str], folder: str, dask_worker: Any) -> None:
    async def expire() -> None:
        while name in _held(dask_worker) and time.monotonic() < held.renewed + LEASE_SECONDS:
            await asyncio.sleep(1)
        with suppress(WorkerLost):
            await stop(name, dask_worker)

    held = _held(dask_worker)[name] = _Held(await LocalProcess.start(command, Path(folder)))
    held.expiring = asyncio.create_task(expire())


def renew(prefix: str, dask_worker: Any) -> None:
    for name, held in _held(dask_worker).items():
        if name.startswith(prefix):
            held.renewed = time.monotonic()


async def ask(name: str, line: bytes, dask_worker: Any) -> bytes:
    if not (held := _held(dask_worker).get(name)):
        raise WorkerLost("its process is gone")
    held.asking = asyncio.create_task(held.process.ask(line))
    await asyncio.wait([held.asking])
    reply = b"" if held.asking.cancelled() else held.asking.result()
    # A batch system signals every process of a job whose time is up.
    if not reply and (await held.process.stop())[0] == -signal.SIGTERM:
        raise WorkerLost("its job was ended")
    return reply


async def stop(name: str, dask_worker: Any) -> tuple[int, str]:
    if not (held := _held(dask_worker).pop(name, None)):
        raise WorkerLost("its process is gone")
    if held.asking:
        held.asking.cancel()
        await asyncio.wait([held.asking])
    return await held.process.stop()
