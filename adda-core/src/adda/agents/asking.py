"""One model call, tried until it gives a whole reply or its deadline passes."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from adda.api.backend import Conversation, Reply, Session
from adda.errors import BackendError, BrokenReply, TryAgain

Complete = Callable[[Conversation], Awaitable[Reply]]
# With the pauses below, these outlast an outage of about twenty minutes.
_TRIES = 20
_LONGEST_PAUSE = 120
# Before the run's first reply the user is still there, and the fault is likely to be in the setup.
_TRIES_AT_THE_START = 7
_BROKEN_REPLIES = 6


async def ask(complete: Complete, session: Session, conversation: Conversation) -> Reply:
    limit, seat = session.study.config.runtime.model_timeout, session.seat
    deadline, patience = time.monotonic() + limit, limit / 10
    faults: list[TryAgain] = []
    while True:
        began = time.monotonic()
        try:
            async with asyncio.timeout(deadline - began):
                return await _once(complete, session, replace(conversation, patience=patience))
        except TimeoutError:
            raise BackendError(
                f"{seat.backend}/{seat.model} did not answer within {limit:g} s (runtime.model_timeout). "
                "If it is only slow, raise that limit."
            ) from None
        except TryAgain as fault:
            faults.append(fault)
        if time.monotonic() - began >= patience:
            # A slow server may need longer than this to read the prompt.
            patience *= 2
        pause = _pause(faults)
        most = _TRIES if session.record.outcome.usage["calls"] else _TRIES_AT_THE_START
        broken = sum(isinstance(fault, BrokenReply) for fault in faults)
        if len(faults) >= most or broken >= _BROKEN_REPLIES or time.monotonic() + pause >= deadline:
            late = f"a pause of {pause:.0f} s would pass runtime.model_timeout"
            why = late if time.monotonic() + pause >= deadline else f"{len(faults)} tries failed"
            raise BackendError(f"{faults[-1]} adda gave up, as {why}. Resume the run later.")
        session.context.diagnose("MODEL_RETRY", f"Trying again in {pause:.0f} s. {faults[-1]}")
        await asyncio.sleep(pause)


def _pause(faults: list[TryAgain]) -> float:
    if asked := faults[-1].wait:
        return max(asked, min(asked * len(faults), _LONGEST_PAUSE))
    if len(faults) == 1:
        return 0
    return min(2.0 ** (len(faults) - 3), _LONGEST_PAUSE) * random.uniform(0.75, 1)


async def _once(complete: Complete, session: Session, conversation: Conversation) -> Reply:
    with session.reserve(conversation) as reserved:
        try:
            reply = await complete(reserved.conversation)
        except BackendError as error:
            reserved.cost = None if isinstance(error, BrokenReply) else 0
            raise
        reserved.cost = session.count(reply.usage)
    session.log("assistant", text=reply.text)
    return reply
