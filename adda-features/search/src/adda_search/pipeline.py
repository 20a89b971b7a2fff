"""Keeps the evaluator's workers busy with an optimiser's designs, in a way that a seed can repeat."""

import asyncio
from collections import deque

from adda import Context, Refusal
from adda.features import DesignRefused, Proposer
from adda.problem import Design
from adda.results import Trial, why_broken

# Before anything has worked, a search gets this many failures and one more for each variable. The region where a
# solver fails may be most of the space, so for failures that look like a solver's it gets three quarters of its budget.
_PATIENCE = 10
# Refusals cost no evaluation, only time. This many in a row mean that the gates leave next to nothing.
_REFUSALS_IN_A_ROW = 200


class Pipeline:
    """One search. It hears its results in the order that it asked for them, so their durations change nothing.

    Half as many designs again as there are workers are asked for ahead, so that a slow one seldom idles the rest.
    `stopped` says why it ended early, and `refusals` holds what gates said of the designs that they refused.
    """

    def __init__(self, ctx: Context, proposer: Proposer, workers: int, explore: bool) -> None:
        self._ctx, self._proposer, self._explore = ctx, proposer, explore
        self._lookahead = workers * 3 // 2
        self._slots = asyncio.Semaphore(workers)
        self._refused_in_a_row = self._planned = 0
        self.made: list[Trial] = []
        self.refusals: list[str] = []
        self.stopped: str | None = None

    async def spend(self, count: int) -> None:
        self._planned = count
        ahead, used_up = deque[tuple[Design, asyncio.Task[bool]]](), False
        try:
            async with asyncio.TaskGroup() as tasks:
                while (may_ask := count and not used_up and not self.stopped) or ahead:
                    if not may_ask or len(ahead) >= self._lookahead:
                        design, evaluating = ahead[0]
                        refused = await evaluating
                        ahead.popleft()
                        self._proposer.release(design, refused=refused)
                        count += refused
                    elif proposed := await self._propose(count):
                        ahead.append((proposed, tasks.create_task(self._evaluate(proposed))))
                        count -= 1
                    else:
                        used_up = True
        finally:
            for design, _ in ahead:
                self._proposer.release(design)
        if used_up:
            others = "" if not self.refusals else " or refused"
            self.stopped = self.stopped or f"Every design in the space has been evaluated{others}, or is under way."

    async def _propose(self, remaining: int) -> Design | None:
        try:
            return await self._proposer.propose(remaining, self._explore)
        except Refusal as refusal:
            self.stopped = str(refusal)
            return None

    async def _evaluate(self, design: Design) -> bool:
        """Whether a gate refused the design."""
        async with self._slots:
            if self.stopped:
                return False
            try:
                # The optimiser repeats a design only on purpose.
                batch = await self._ctx.evaluate([design], replicate=True, within_budget=True)
            except DesignRefused as refusal:
                self._note_refusal(refusal.objection)
                return True
            except Refusal as refusal:
                self.stopped = str(refusal)
                return False
            self.made += batch.evaluated
            self._refused_in_a_row = 0
            self.stopped = self.stopped or batch.stopped or self._reason_to_stop(len(design))
            return False

    def _note_refusal(self, objection: str) -> None:
        self.refusals.append(objection)
        self._refused_in_a_row += 1
        if self._refused_in_a_row >= _REFUSALS_IN_A_ROW:
            self.stopped = f"Gates refused {_REFUSALS_IN_A_ROW} designs in a row. Narrow the space to what they allow."

    def _reason_to_stop(self, variables: int) -> str | None:
        if (left := self._ctx.time_left) is not None and left <= 0:
            return "The time budget is spent."
        return why_broken(self._ctx.record.evaluations, self.made, _PATIENCE + variables, self._planned * 3 // 4)
