"""A time limit that does not run on while this process is suspended."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

# A suspension uses up one step, however long it lasts: at most a second, and at most a twentieth of the limit.
_LONGEST_STEP_SECONDS, _FEWEST_STEPS = 1.0, 20


@contextlib.asynccontextmanager
async def timeout_while_awake(seconds: float | None) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but it counts short steps, so time spent under Ctrl-Z or SIGSTOP is left out."""
    if seconds is None:
        yield
        return
    loop, step = asyncio.get_running_loop(), min(_LONGEST_STEP_SECONDS, seconds / _FEWEST_STEPS)
    timer: asyncio.TimerHandle

    def count(left: float) -> None:
        nonlocal timer
        if left > 0:
            timer = loop.call_later(min(step, left), count, left - step)
        else:
            limit.reschedule(loop.time())

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(step, count, seconds - step)
        try:
            yield
        finally:
            timer.cancel()
