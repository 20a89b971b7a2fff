"""A cluster's workers as slots for adda's.

Lines go by `Client.run`, straight to one Dask worker. A task would be computed again if its worker were lost, and so
could repeat an evaluation off the record.
"""

import asyncio
import secrets
import signal
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from adda.executors import Channel, Launch, RunError, WorkerLost
from adda_executor_dask import remote

_LOOK_SECONDS, _STOP_SECONDS = 0.25, 15


class _Slots:
    def __init__(self, client: Any, each: int | None, check: Callable[[], None]) -> None:
        self.client, self._each, self._check = client, each, check
        self.prefix, self.sizes, self.taken = secrets.token_hex(8), dict[str, int](), Counter[str]()
        self.changed = asyncio.Event()
        self.failure: RunError | None = None

    async def watch(self) -> None:
        renewed = time.monotonic()
        while True:
            try:
                self._check()
                threads = await self.client.scheduler.ncores_running()
                self.sizes = {address: self._each or count for address, count in threads.items()}
                if time.monotonic() > renewed + remote.LEASE_SECONDS / 6:
                    renewed, busy = time.monotonic(), [*(+self.taken).keys() & self.sizes.keys()]
                    await self.client.run(remote.renew, self.prefix, workers=busy, on_error="ignore")
            except (OSError, RunError) as error:
                self.failure, self.sizes = RunError(f"The Dask cluster failed: {error}"), {}
            self.changed.set()
            self.changed.clear()
            await asyncio.sleep(_LOOK_SECONDS)

    async def launch(self, command: Sequence[str], folder: Path) -> Channel:
        while not (free := [address for address, size in self.sizes.items() if self.taken[address] < size]):
            if self.failure:
                raise self.failure
            await self.changed.wait()
        channel = _Remote(self, min(free, key=lambda address: self.taken[address]))
        try:
            await channel.call(remote.start, list(command), str(folder))
        except BaseException:
            await channel.stop()
            raise
        return channel


class _Remote:
    def __init__(self, slots: _Slots, address: str) -> None:
        self._slots, self._address, self._name = slots, address, f"{slots.prefix}-{secrets.token_hex(8)}"
        self._ended: tuple[int, str] | None = None
        slots.taken[address] += 1

    @property
    def alive(self) -> bool:
        return not self._ended and self._address in self._slots.sizes

    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        calling = asyncio.ensure_future(self._slots.client.run(function, self._name, *args, workers=[self._address]))
        try:
            # A machine that loses power closes no connection, but the scheduler drops it in time.
            while not (await asyncio.wait([calling], timeout=5))[0]:
                if self._address not in self._slots.sizes:
                    raise WorkerLost(f"{self._address} left the cluster")
            return calling.result()[self._address]
        except (FileNotFoundError, ImportError) as error:
            fix = "Its workers need adda-executor-dask, and this study's folder under the same path."
            raise RunError(f"The Dask worker {self._address} cannot run the evaluator: {error}. {fix}") from None
        except (OSError, KeyError):
            self._slots.sizes.pop(self._address, None)
            raise WorkerLost(f"{self._address} stopped answering") from None
        finally:
            calling.cancel()

    async def ask(self, line: bytes) -> bytes:
        return bytes(await self.call(remote.ask, line))

    async def stop(self) -> tuple[int, str]:
        if not self._ended:
            reachable, self._ended = self.alive, (-signal.SIGKILL, "")
            with suppress(WorkerLost, RunError, TimeoutError):
                if reachable:
                    code, said = await asyncio.wait_for(self.call(remote.stop), _STOP_SECONDS)
                    self._ended = code, said
            self._slots.taken[self._address] -= 1
        return self._ended


@asynccontextmanager
async def launching(client: Any, each: int | None, check: Callable[[], None] = lambda: None) -> AsyncIterator[Launch]:
    """Every worker has `each` slots, or by default one for each thread. `check` raises `RunError` if none will come."""
    slots = _Slots(client, each, check)
    watching = asyncio.create_task(slots.watch())
    try:
        yield slots.launch
    finally:
        watching.cancel()
        await asyncio.wait([watching])
