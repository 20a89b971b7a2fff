"""A store's optimiser, which every search of that store shares."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from adda.api.context import Proposer
from adda.api.evaluator import Rounding
from adda.api.optimiser import Optimiser, OptimiserFactory, Request, Setup
from adda.errors import Refusal, RunError
from adda.events import DEFAULT_STORE
from adda.meter.rounding import RoundedDesigns
from adda.problem import Design, Outputs, Problem, design_key
from adda.record.record import Record
from adda.record.trials import Trial

T = TypeVar("T")


class StoreOptimiser:
    """Keeps the optimiser of one store, and the designs that it has proposed and that are not yet released.

    An optimiser serves one problem and one revision of the evaluator. A search of another, such as a narrower space,
    replaces it with one that is told everything on the record. Searches that are under way keep their own, and all
    see each other's proposals.
    """

    def __init__(self, store: str, record: Record, queued: Callable[[], list[Design]]) -> None:
        self.store, self.record, self.queued = store, record, queued
        self.proposed: list[Design] = []
        self.one_at_a_time = asyncio.Lock()
        self._current: _Informed | None = None

    def proposer(
        self,
        factory: OptimiserFactory,
        problem: Problem,
        seed: int,
        candidates: Sequence[Design] | None,
        rounding: Rounding | None,
    ) -> Proposer:
        """Its use by one search."""
        evaluations, current = self.record.evaluations, self._current
        identity = factory.name, problem, evaluations.stores[self.store].revision
        # A gate may allow later what it refused before, so a new search is not bound by refusals.
        if not current or current.identity != identity or current.was_refused:
            prior = [(row.inputs, row.outputs) for row in evaluations.prior if self.store == DEFAULT_STORE]
            current = self._current = _Informed(identity, factory, Setup(problem, seed, candidates, prior), rounding)
        return _Search(self, current)


class _Informed:
    """An optimiser, and which rows of the record it has yet to be told."""

    def __init__(self, identity: object, factory: OptimiserFactory, setup: Setup, rounding: Rounding | None) -> None:
        self.identity, self.space, self.was_refused = identity, setup.problem.space, False
        self.results: deque[tuple[Design, Outputs | None]] = deque()
        self._rounded = RoundedDesigns(rounding, self.space, setup.seed) if rounding else None
        if rounding:
            # An optimiser asks for a leading prior row until it hears of that very design.
            prior = [(inside, outputs) for design, outputs in setup.prior for inside in self._inside([design])]
            setup = replace(setup, prior=prior)
        self._factory, self._setup = factory, setup
        self._optimiser: Optimiser | None = None
        self._seen = 0
        self._untold: list[Trial] = []
        # A search that is cancelled leaves its thread running.
        self._in_use = threading.Lock()

    def catch_up(self, shared: StoreOptimiser) -> list[Design]:
        """Line up the results that it lacks, and give the pending designs.

        A proposal's result waits for its release. That lets a search hear its own in the order that it asked for
        them, so that how long each one takes changes nothing.
        """
        evaluations, held = shared.record.evaluations, set(map(design_key, shared.proposed))
        rows = [*self._untold, *(row for row in evaluations.rows[self._seen :] if row.store == shared.store)]
        self._seen, self._untold = len(evaluations.rows), []
        for row in rows:
            if row.state == "running" or (held and design_key(row.inputs) in held):
                self._untold.append(row)
            elif (row.state == "ok" or row.has_failed) and evaluations.is_current(row):
                self.results.append((row.inputs, row.outputs if row.state == "ok" else None))
        pending = [*shared.proposed, *(row.inputs for row in self._untold), *shared.queued()]
        return self._inside(list({design_key(design): design for design in pending}.values()))

    def use(self, call: Callable[[Optimiser], T]) -> T:
        """On a thread: tell the optimiser the results that are lined up, and then call it."""
        with self._in_use:
            if self._optimiser is None:
                self._optimiser = self._factory.create(self._setup)
            while self.results:
                design, outputs = self.results.popleft()
                for inside in self._inside([design]):
                    self._optimiser.tell(inside, None if outputs is None else dict(outputs))
                    if self._rounded:
                        self._rounded.note_result(inside)
            return call(self._optimiser)

    def ask(self, request: Request) -> Design | None:
        """On a thread: the optimiser's next design, as the evaluator will receive it."""
        if (design := self.use(lambda optimiser: optimiser.ask(request))) is None:
            return None
        try:
            design = self.space.admit(design)
        except ValueError as error:
            raise RunError(f"the optimiser asked for a design outside the space: {error}") from None
        try:
            with self._in_use:
                return self._rounded.in_place_of(design, request.pending) if self._rounded else design
        except ValueError as error:
            raise Refusal(f"The evaluator cannot receive the optimiser's next design: {error}") from None

    def _inside(self, designs: Sequence[Design]) -> list[Design]:
        admitted: list[Design] = []
        for design in designs:
            with suppress(ValueError):
                inside = self.space.admit(design)
                admitted.append(self._rounded.round(inside) if self._rounded else inside)
        return admitted


class _Search:
    def __init__(self, shared: StoreOptimiser, informed: _Informed) -> None:
        self._shared, self._informed, self._asked = shared, informed, 0

    async def propose(self, remaining: int, explore: bool) -> Design | None:
        async with self._shared.one_at_a_time:
            request = Request(remaining, self._asked, self._informed.catch_up(self._shared), explore)
            design = await asyncio.to_thread(self._informed.ask, request)
            if design is None:
                return None
            self._asked += 1
            self._shared.proposed.append(design)
            return design

    def release(self, design: Design, *, refused: bool = False) -> None:
        self._shared.proposed.remove(design)
        if refused:
            self._informed.was_refused = True
            self._informed.results.append((design, None))

    async def recommend(self) -> Sequence[Design]:
        return await self._consult(lambda optimiser: optimiser.recommend())

    async def report(self) -> Sequence[str]:
        lines = await self._consult(lambda optimiser: optimiser.report())
        return [lines] if isinstance(lines, str) else lines

    async def _consult(self, call: Callable[[Optimiser], T]) -> T:
        async with self._shared.one_at_a_time:
            self._informed.catch_up(self._shared)
            return await asyncio.to_thread(self._informed.use, call)
