"""Keeps the evaluator's workers busy with an optimiser's designs, in a way that a seed can repeat."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from adda import Context, Design, Evaluation, Refusal

if TYPE_CHECKING:
    from adda_search.optimiser import Optimiser

_HOPELESS = 10


class Pipeline:
    """Results are told in the order that designs were asked for, so how long each one takes changes nothing.

    Half as many designs again as there are workers are asked for ahead, so that a slow one seldom idles the rest.
    """

    def __init__(
        self, ctx: Context, optimiser: "Optimiser", tell: Callable[[Iterable[Evaluation]], None], workers: int
    ) -> None:
        self._ctx, self._optimiser, self._tell = ctx, optimiser, tell
        self._workers = workers
        self._slots = asyncio.Semaphore(self._workers)
        self.made: list[Evaluation] = []
        self.stopped: str | None = None

    async def spend(self, count: int) -> None:
        ahead, used_up = deque[asyncio.Task[list[Evaluation]]](), False
        async with asyncio.TaskGroup() as tasks:
            while ahead or (count and not self.stopped):
                if count and not self.stopped and len(ahead) < self._workers * 3 // 2:
                    designs = await asyncio.to_thread(self._optimiser.ask, 1)
                    ahead.extend(tasks.create_task(self._evaluate(design)) for design in designs)
                    count, used_up = (count - 1, False) if designs else (0, True)
                else:
                    await asyncio.to_thread(self._tell, await ahead.popleft())
        if used_up:
            self.stopped = self.stopped or "Every design in the space has been evaluated."

    async def _evaluate(self, design: Design) -> list[Evaluation]:
        async with self._slots:
            if self.stopped:
                return []
            try:
                # The optimiser repeats a design only on purpose.
                batch = await self._ctx.evaluate([design], replicate=True)
            except Refusal as refusal:
                self.stopped = str(refusal)
                return []
            self.made += batch.evaluated
            self.stopped = self.stopped or batch.stopped or self._reason_to_stop(len(design))
            return batch.evaluated

    def _reason_to_stop(self, variables: int) -> str | None:
        if (left := self._ctx.time_left) is not None and left <= 0:
            return "The time budget is spent."
        last, evaluations = self.made[-1], self._ctx.record.evaluations
        # A region where the solver fails may be large, but an answer of the wrong shape is no fault of the design's.
        patience = 3 if (last.reason or "").startswith("expected ") else _HOPELESS + variables
        if len(self.made) >= patience and not evaluations.has_worked(last.store, last.revision):
            return f"Every evaluation has failed, so the evaluator may be broken. The last: {last.reason}"
        return None
