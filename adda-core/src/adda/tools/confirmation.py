"""The host evaluates the run's answer again, before any reviewer sees it."""

import math
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from adda.agents.context import LiveContext
from adda.errors import Refusal
from adda.events import CONFIRMATION, DesignTested
from adda.problem import Repeats
from adda.problem.confirmation import FEWEST_FRESH, FIRST_TEST, fresh_results, kept_back, still_needed, worth_confirming
from adda.record.confirmation import needs_confirming, why_unconfirmed
from adda.record.trials import Trial

# With no budget to stop it, one call of Done spends at most this many.
_MOST = 40
# A design that has failed this often, and more often than it has worked, cannot be the answer.
_FAILURES = 2


async def confirm_headline(ctx: LiveContext) -> None:
    """Confirm the named design or else the best one that can be, and record how that went."""
    if why_unconfirmed(ctx.record):
        named = ctx.record.outcome.headline_id
        await _Confirmer(ctx, named if named and not ctx.record.evaluations.why_not_headline(named) else None).run()


class _Confirmer:
    def __init__(self, ctx: LiveContext, named: str | None) -> None:
        self._ctx, self._record, self._named = ctx, ctx.record, named
        self._given_up: list[Repeats] = []
        self._spent_before = ctx.record.budget.spent

    async def run(self) -> None:
        while row := await self._candidate():
            needed = self._needed(row)
            if needed and (count := min(needed, self._room())) and await self._evaluate(row, count):
                if not self._is_tested(row):
                    # What was just learnt may make another design the better choice.
                    continue
                needed = await self._test(row)
            if needed and self._record.evaluations.scoreboard(row.store).disputed:
                # If that proves to be noise, a test must follow.
                needed += FIRST_TEST
            self._ctx.host.writer.append(DesignTested(row.id, confirmed=needed == 0, needed=needed))
            if needed == 0 or (needed and self._room() < FEWEST_FRESH):
                return
            self._given_up.append(self._record.evaluations.design_of(row))

    async def _test(self, row: Trial) -> int | None:
        """Tests a noisy design until it passes, or more evaluations are out of reach. Gives what it still needs."""
        while (needed := self._needed(row)) != 0:
            self._ctx.host.writer.append(DesignTested(row.id, confirmed=False, needed=needed, counts=True))
            # With room for a fair test of a safer design, that is the better bet than a long one of this.
            if needed is None or (needed > self._room() >= FEWEST_FRESH + 1 and not self._named):
                break
            if not (count := min(needed, self._room())) or not await self._evaluate(row, count):
                break
        return needed

    async def _candidate(self) -> Trial | None:
        """The design to try next."""
        evaluations, headline = self._record.evaluations, self._record.headline
        if not headline or not needs_confirming(self._record, evaluations.stores[headline.store]):
            return None
        board = evaluations.scoreboard(headline.store)
        if self._named:
            designs = [evaluations.design_of(evaluations.by_id[self._named])]
        else:
            disputed = [board.disputed] if board.disputed else []
            designs = [*disputed, *(await self._recommended(headline.store) if board.noisy else ())]
            designs += worth_confirming(board)
        return next((evaluations.row_of(each) for each in designs if each not in self._given_up), None)

    async def _recommended(self, store: str) -> list[Repeats]:
        """Under noise, a model of all the results chooses better than any one design's mean."""
        plan, problem = self._ctx.host.plan, self._record.problem
        if not plan.optimisers or not problem.space:
            return []
        factory, board = next(iter(plan.optimisers.values())), self._record.evaluations.scoreboard(store)
        meter = self._ctx.host.meter
        rounding = (await meter.stores.pool(store)).description.rounding
        proposer = meter.optimiser_of(store).proposer(factory, problem, plan.study.config.seed, None, rounding)
        return [
            found for design in await proposer.recommend() if (found := board.find(design)) and not found.violations
        ]

    def _needed(self, row: Trial) -> int | None:
        evaluations = self._record.evaluations
        design = evaluations.design_of(row)
        failures = sum(each.has_failed for each in evaluations.tries_of(row))
        if failures >= _FAILURES and failures > len(design.samples):
            return None
        return still_needed(evaluations.scoreboard(row.store), design, evaluations.tests)

    def _is_tested(self, row: Trial) -> bool:
        """Whether it is noisy, and has enough fresh results for a test."""
        design = self._record.evaluations.design_of(row)
        return design.noisy and fresh_results(design) >= FEWEST_FRESH

    def _room(self) -> int:
        """The budget is soft for the host as it is for agents, unless whoever leads the run keeps to it."""
        budget, evaluations = self._record.budget, self._record.evaluations
        caps = [self._spent_before + _MOST, math.inf if budget.eval_limit is None else budget.eval_limit]
        if budget.eval_budget is not None:
            boards = [evaluations.scoreboard(store.name) for store in evaluations.trusted]
            wanted = max(kept_back(board, budget.eval_budget) for board in boards)
            keeps_to_it = self._ctx.host.plan.backends[self._ctx.seat.backend].keeps_to_budget
            caps.append(budget.eval_budget if keeps_to_it else max(budget.eval_budget, self._spent_before + wanted))
        return max(0, math.floor(min(caps) - budget.spent))

    async def _evaluate(self, row: Trial, count: int) -> bool:
        """False if nothing could be evaluated."""
        ctx, made = self._ctx, False
        attaching = [feature.attach for feature in ctx.host.plan.team.features if feature.attach]
        # What a feature attaches, such as a clean checkout, serves one evaluation.
        for size in [1] * count if attaching else [count]:
            with ExitStack() as stack:
                attached: dict[str, Any] = {}
                for attach in attaching:
                    attached |= stack.enter_context(attach(ctx, row.inputs))
                order = replace(ctx.order(row.store, replicate=True, attached=attached), origin=CONFIRMATION)
                try:
                    batch = await ctx.host.meter.evaluate([row.inputs] * size, order)
                except Refusal:
                    break
                # An evaluator may now round the design of an old row to another.
                made |= any(each.inputs == row.inputs for each in batch.evaluated)
        return made
