"""Runs a coroutine to its end from ordinary code, whether or not an event loop is already running there."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(main: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """SIGINT and SIGTERM cancel it with the signal's name, and are raised again once it has cleaned up.

    It runs on a thread of its own, because Jupyter's thread already has a loop.
    """
    received: list[int] = []
    cancel: list[Callable[[str], object]] = []

    async def cancellable() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task
        cancel.append(lambda name: loop.is_closed() or loop.call_soon_threadsafe(task.cancel, name))
        if received:
            raise asyncio.CancelledError
        return await main()

    def on_signal(number: int, _frame: object) -> None:
        received.append(number)
        if cancel and len(received) == 1:
            cancel[0](signal.Signals(number).name)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        with ThreadPoolExecutor(1, "adda") as thread:
            future = thread.submit(copy_context().run, asyncio.run, cancellable())
            # A signal that another thread caught is acted on only when this one wakes.
            while not wait([future], timeout=0.1).done:
                pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
    return future.result()
