"""The life of a trial: admit its design, queue it, record its start, run it and record its result."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from adda.api.context import Batch
from adda.api.evaluator import Match
from adda.errors import DesignRefused, Hold, Refusal, RunError
from adda.events import CONFIRMATION, HEALTH_CHECK, EvaluationStarted
from adda.meter.optimiser import StoreOptimiser
from adda.meter.pool import Attached, Job, LoadError, Parameters, Worker, WorkerPool
from adda.meter.results import end_of, home_of, interrupted, saved_results
from adda.meter.stores import Stores
from adda.meter.worker import succeeded
from adda.problem import Design, Outputs
from adda.problem.values import plain_value
from adda.record.breakdown import Streak, why_broken
from adda.record.confirmation import reserve
from adda.record.trials import Trial
from adda.record.writer import Writer

MAX_BATCH = 1_000_000
_IN_A_ROW = 5
T = TypeVar("T")
# The designs of one batch that have not begun, each with its place in the batch.
Queue = deque[tuple[int, Design]]


@dataclass(frozen=True)
class Order:
    """Who asks for a batch, and on what terms. `screen` raises `Refusal` or `Hold` for a design that is not allowed."""

    store: str
    delegation: str | None
    origin: str | None
    screen: Callable[[Design], Awaitable[None]] | None = None
    replicate: bool = False
    within_budget: bool = False
    attached: Attached = None


class Meter:
    """The only caller of evaluators. A trial that is still queued is not on the record, and has cost nothing."""

    def __init__(self, stores: Stores, writer: Writer, evals: Path) -> None:
        self.stores, self._writer, self._evals = stores, writer, evals
        self._record = writer.record
        self._queues: dict[int, tuple[str, Queue]] = {}
        self._optimisers: dict[str, StoreOptimiser] = {}
        self._infrastructure_failures = self._last_failure = 0
        self._streak = Streak()
        self._draining = False
        # Tells the run's own end from an agent's Cancel, since both cancel a trial in the same way.
        self.run_is_ending: Callable[[], bool] = lambda: False

    async def evaluate(self, designs: Sequence[Design], order: Order) -> Batch:
        """If any design is invalid or not allowed, none is evaluated. The rows are durable when this returns."""
        pool = await self.stores.pool(order.store)
        description, batch = pool.description, Batch([None] * len(designs))
        admitted = self._each(designs, lambda design: self._admit(design, description.outputs, pool.parameters))
        if rounding := description.rounding:
            admitted = self._each(admitted, lambda design: rounding(design, self._record.problem.space))
        if description.table:
            matches = self._each(admitted, description.table.nearest)
            await self._allow([match.inputs for match in matches], order)
            await self._look_up(admitted, matches, batch, order, description.revision)
        else:
            await self._allow(admitted, order)
            with self._queued(admitted, order.store) as queue:
                await self._dispatch(queue, pool, batch, order)
        self._writer.sync()
        return batch

    async def report(self, rows: Sequence[tuple[Design, Outputs]], order: Order) -> Batch:
        """Record inputs and outputs that nothing measured."""
        names = list(dict.fromkeys(name for _, outputs in rows for name in outputs))
        if odd := [name for name in names if not name or name.startswith("_")]:
            raise Refusal(f'"{odd[0]}" cannot name an output. Rename it.')
        admitted = self._each([inputs for inputs, _ in rows], lambda design: self._admit(design, names, Parameters()))
        await self._allow(admitted, order)
        revision = self.stores.for_reports(order.store, list(admitted[0]), names).revision
        batch = Batch([None] * len(rows))
        for place, inputs in enumerate(admitted):
            if self._may_go_on(batch, order):
                batch.rows[place] = self._end(self._begin(inputs, order, revision), succeeded(rows[place][1]))
        self._writer.sync()
        return batch

    def optimiser_of(self, store: str) -> StoreOptimiser:
        """The one that all searches of this store share."""

        def queued() -> list[Design]:
            return [design for name, queue in self._queues.values() if name == store for _, design in queue]

        return self._optimisers.setdefault(store, StoreOptimiser(store, self._record, queued))

    async def drain(self) -> None:
        """Start no more evaluations, and wait for those that are running."""
        self._draining = True
        while self._record.evaluations.states["running"]:
            await asyncio.sleep(0.05)

    def _each(self, designs: Sequence[Design], step: Callable[[Design], T]) -> list[T]:
        if len(designs) > MAX_BATCH:
            raise Refusal(f"A batch holds at most {MAX_BATCH:,} designs. Send fewer.")
        done: list[T] = []
        try:
            done.extend(map(step, designs))
        except ValueError as error:
            raise Refusal(f"Design {len(done) + 1}: {error} Nothing was evaluated or charged.") from None
        return done

    def _admit(self, design: Design, outputs: Iterable[str], parameters: Parameters) -> Design:
        for name, value in design.items():
            if not name or name.startswith("_") or name in outputs:
                raise ValueError(f'"{name}" is not an input. Leave it out.')
            try:
                plain_value(value)
            except ValueError:
                raise ValueError(f"{name} is {value!r:.80}, but must be a finite number or a label.") from None
        if space := self._record.problem.space:
            return space.admit(design)
        if misfit := parameters.misfit(design):
            raise ValueError(misfit)
        return design

    async def _allow(self, designs: Sequence[Design], order: Order) -> None:
        """Raises `Refusal` if a cap is already reached, and `DesignRefused` if a gate objects to any design."""
        if self._record.outcome.status != "RUNNING":
            raise Refusal("The run has ended, and its answer stands. Evaluate before Done.")
        if designs and (spent := self._refusal(order)):
            raise Refusal(spent)
        if order.screen:
            for number, design in enumerate(designs, 1):
                try:
                    await order.screen(dict(design))
                except (Refusal, Hold) as objection:
                    raise DesignRefused(number, str(objection)) from None

    @contextmanager
    def _queued(self, designs: Sequence[Design], store: str) -> Iterator[Queue]:
        queue = deque(enumerate(designs))
        self._queues[id(queue)] = store, queue
        try:
            yield queue
        finally:
            del self._queues[id(queue)]

    def _may_go_on(self, batch: Batch, order: Order) -> bool:
        """Nothing may be awaited between this and the row's start, so that the limit cannot be passed."""
        batch.stopped = batch.stopped or self._refusal(order)
        return not batch.stopped

    def _refusal(self, order: Order) -> str | None:
        """A search leaves all that confirming the answer may take. Other orders leave one of the hard limit."""
        budget, keeping = self._record.budget, 0
        if order.within_budget:
            keeping = reserve(self._record)
        elif order.origin != CONFIRMATION and budget.eval_limit and budget.spent >= budget.eval_limit - 1:
            keeping = min(1, reserve(self._record))
        return budget.refusal(order.delegation, within_budget=order.within_budget, keeping=keeping)

    def _begin(self, inputs: Design, order: Order, revision: str, **lookup: Any) -> Trial:
        name = f"E{len(self._record.evaluations.rows) + 1}"
        self._writer.append(
            EvaluationStarted(
                name, order.store, revision, order.delegation, order.replicate, dict(inputs), order.origin, **lookup
            )
        )
        return self._record.evaluations.by_id[name]

    def _end(self, row: Trial, result: dict[str, Any]) -> Trial:
        self._writer.append(end_of(row, self.stores.vetted(row.store, result)))
        return self._record.evaluations.by_id[row.id]

    async def _pause_if_draining(self) -> None:
        """Once the meter is draining this never returns, since the run is about to end."""
        if self._draining:
            await asyncio.Event().wait()

    async def _look_up(
        self, queries: Sequence[Design], matches: Sequence[Match], batch: Batch, order: Order, revision: str
    ) -> None:
        for place, match in enumerate(matches):
            if place % 256 == 0:
                await asyncio.sleep(0)
                await self._pause_if_draining()
            if not self._may_go_on(batch, order):
                return
            row = self._begin(match.inputs, order, revision, query=queries[place], distance=match.distance)
            batch.rows[place] = self._end(row, succeeded(match.outputs) | {"measured": match.measured})

    async def _dispatch(self, queue: Queue, pool: WorkerPool, batch: Batch, order: Order) -> None:
        """Empties the queue, in as many lanes as the pool has workers."""
        fatal: list[RunError] = []
        failed: list[Trial] = []
        tries, home = Counter[int](), home_of(self._evals, order.store)

        async def lane() -> None:
            while queue and self._may_go_on(batch, order):
                async with pool.worker() as worker:
                    await self._pause_if_draining()
                    if not queue or not self._may_go_on(batch, order):
                        return
                    place, inputs = queue.popleft()
                    row = batch.rows[place] = await self._run(worker, inputs, order, home)
                self.stores.check(order.store)
                tries[place] += 1
                if await self._should_retry(row, worker.lost) and tries[place] < _IN_A_ROW:
                    queue.appendleft((place, inputs))
                elif queue and row.has_failed:
                    failed.append(row)
                    batch.stopped = batch.stopped or why_broken(self._record.evaluations, failed, _IN_A_ROW)
                if self._record.evaluations.has_worked(row.store, row.revision) and self._streak.is_suspicious(row):
                    await self._check_health(pool, order, row)

        async def lane_that_spares_the_others() -> None:
            try:
                await lane()
            except RunError as error:
                batch.stopped = str(error)
                if not isinstance(error, LoadError) or self._record.evaluations.stores[order.store].is_users:
                    fatal.append(error)

        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(pool.size, len(queue))):
                lanes.create_task(lane_that_spares_the_others())
        if fatal:
            raise fatal[0]

    async def _run(self, worker: Worker, inputs: Design, order: Order, home: Path) -> Trial:
        self.stores.check(order.store)
        row = self._begin(inputs, order, worker.revision)
        try:
            result = await worker.evaluate(Job(row.id, row.inputs, self._evals, home, order.attached))
        except asyncio.CancelledError:
            saved = saved_results(self._evals, [row])
            self._end(row, saved.get(row.id, interrupted(by_the_runs_end=self.run_is_ending())))
            raise
        return self._end(row, saved_results(self._evals, [row]).get(row.id, result) if worker.lost else result)

    async def _check_health(self, pool: WorkerPool, order: Order, last: Trial) -> None:
        """Tries a design that is known to work. Raises `RunError` if that fails too."""
        evaluations = self._record.evaluations
        known = evaluations.best([evaluations.stores[order.store]]) or next(
            (row for row in evaluations.admissible(evaluations.rows) if row.state == "ok"), None
        )
        check = Order(order.store, None, HEALTH_CHECK, replicate=True, within_budget=order.within_budget)
        # What was attached belongs to one design, and cannot serve another.
        if not known or order.attached or not evaluations.stores[order.store].is_users:
            return
        async with pool.worker() as worker:
            await self._pause_if_draining()
            if self._refusal(check):
                return
            row = await self._run(worker, known.inputs, check, home_of(self._evals, order.store))
        if row.has_failed:
            raise RunError(
                f"the evaluator has stopped working: {last.id} ended a streak of failures, and the design of "
                f"{known.id}, which had worked, now fails too ({row.reason}). Mend the cause, and resume. "
                "An evaluator that raises InfrastructureError in an outage is not charged for it"
            )

    async def _should_retry(self, row: Trial, lost: bool) -> bool:
        if row.state != "infrastructure":
            self._infrastructure_failures = 0
            return False
        # A lost machine takes all its evaluations with it, and that is one failure.
        if lost and row.seq < self._last_failure:
            return True
        self._infrastructure_failures, self._last_failure = self._infrastructure_failures + 1, self._record.seq
        if self._infrastructure_failures >= _IN_A_ROW:
            raise RunError(f"{_IN_A_ROW} infrastructure failures in a row, none charged. The last was: {row.reason}")
        await asyncio.sleep(0.25 * 2 ** (self._infrastructure_failures - 1))
        return True
