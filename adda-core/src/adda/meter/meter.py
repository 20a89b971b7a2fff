"""The life of an evaluation: validate, reserve, record the start, run, record the result."""

import asyncio
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from adda.api.errors import Refusal, RunError
from adda.api.evaluator import Lookup, Match
from adda.meter.pool import Attached, Job, LoadError, Parameters, Pool, Worker
from adda.meter.results import home_of, saved_results
from adda.meter.stores import Stores
from adda.meter.worker import succeeded
from adda.record.evaluations import Evaluation
from adda.record.writer import Writer
from adda.study.space import Design, admit, plain_value
from adda.study.study import Study

MAX_BATCH = 1_000_000
_IN_A_ROW = 5
T = TypeVar("T")


@dataclass
class Batch:
    """One row for each design, in order, or None where it was not evaluated. `stopped` then says why."""

    rows: list[Evaluation | None]
    stopped: str | None = None
    _failures: list[str] = field(default_factory=list, repr=False)

    @property
    def evaluated(self) -> list[Evaluation]:
        return [row for row in self.rows if row]


class Meter:
    def __init__(self, study: Study, stores: Stores, writer: Writer, evals: Path) -> None:
        self._config, self.stores, self._writer, self._evals = study.config, stores, writer, evals
        self._record = writer.record
        self._infrastructure_failures = self._last_failure = 0
        self._draining = False

    async def evaluate(
        self, designs: Sequence[Design], store: str, delegation: str | None, replicate: bool, attach: Attached = None
    ) -> Batch:
        """If any design is invalid, none is evaluated. The rows are durable when this returns."""
        pool = await self.stores.pool(store)
        table, outputs = pool.description.table, pool.description.outputs
        admitted = self._each(designs, lambda design: self._admit(design, outputs, pool.parameters))
        batch, stamp = Batch([None] * len(designs)), {"store": store, "delegation": delegation, "replicate": replicate}
        if table:
            await self._look_up(admitted, table, batch, stamp | {"revision": pool.description.revision})
        else:
            await self._dispatch(deque(enumerate(admitted)), pool, batch, stamp, attach)
        self._writer.sync()
        return batch

    def report(self, rows: Sequence[tuple[Design, Design]], store: str, delegation: str | None) -> Batch:
        """Record inputs and outputs that nothing measured."""
        names = list(dict.fromkeys(name for _, outputs in rows for name in outputs))
        if odd := [name for name in names if not name or name.startswith("_")]:
            raise Refusal(f'"{odd[0]}" cannot name an output. Rename it.')
        admitted = self._each([inputs for inputs, _ in rows], lambda design: self._admit(design, names, Parameters()))
        revision = self.stores.for_reports(store, list(admitted[0]), names).revision
        batch = Batch([None] * len(rows))
        stamp = {"store": store, "revision": revision, "delegation": delegation, "replicate": False}
        for place, inputs in enumerate(admitted):
            if self._may_go_on(batch):
                batch.rows[place] = self._end(self._begin(inputs, stamp), succeeded(rows[place][1]))
        self._writer.sync()
        return batch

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
        if done and (full := self._limit_reached()):
            raise Refusal(full)
        return done

    def _admit(self, design: Design, outputs: Iterable[str], parameters: Parameters) -> Design:
        for name, value in design.items():
            if not name or name.startswith("_") or name in outputs:
                raise ValueError(f'"{name}" is not an input. Leave it out.')
            try:
                plain_value(value)
            except ValueError:
                raise ValueError(f"{name} is {value!r:.80}, but must be a finite number or a label.") from None
        if self._config.design_space:
            return admit(self._config.design_space, design)
        if misfit := parameters.misfit(design):
            raise ValueError(misfit)
        return design

    def _limit_reached(self) -> str | None:
        limit = self._config.hard_limit
        if limit is None or self._record.evaluations.charged < limit:
            return None
        return f"The hard limit of {limit} evaluations (eval_limit) is reached. Work with those on the record."

    def _may_go_on(self, batch: Batch) -> bool:
        """Nothing may be awaited between this and the row's start, so that the limit cannot be passed."""
        batch.stopped = batch.stopped or self._limit_reached()
        return not batch.stopped

    def _begin(self, inputs: Design, stamp: dict[str, Any]) -> Evaluation:
        name = f"E{len(self._record.evaluations.rows) + 1}"
        self._writer.append("evaluation.started", id=name, **stamp, inputs=inputs)
        return self._record.evaluations.by_id[name]

    def _end(self, row: Evaluation, result: dict[str, Any]) -> Evaluation:
        self._writer.append("evaluation.ended", id=row.id, **result)
        return self._record.evaluations.by_id[row.id]

    async def _pause_if_draining(self) -> None:
        """For good: whoever drains the meter then ends the run."""
        if self._draining:
            await asyncio.Event().wait()

    async def _look_up(self, designs: list[Design], table: Lookup, batch: Batch, stamp: dict[str, Any]) -> None:
        matches: list[Match] = self._each(designs, table.nearest)
        for place, match in enumerate(matches):
            if place % 256 == 0:
                await asyncio.sleep(0)
                await self._pause_if_draining()
            if not self._may_go_on(batch):
                return
            row = self._begin(match.inputs, stamp | {"query": designs[place], "distance": match.distance})
            batch.rows[place] = self._end(row, succeeded(match.outputs))

    async def _dispatch(
        self, waiting: deque[tuple[int, Design]], pool: Pool, batch: Batch, stamp: dict[str, Any], attach: Attached
    ) -> None:
        async def lane() -> None:
            while waiting and self._may_go_on(batch):
                async with pool.worker() as worker:
                    await self._pause_if_draining()
                    if not waiting or not self._may_go_on(batch):
                        return
                    place, inputs = waiting.popleft()
                    row = batch.rows[place] = await self._run(worker, inputs, stamp, home, attach)
                tries[place] += 1
                if await self._should_retry(row, worker.lost) and tries[place] < _IN_A_ROW:
                    waiting.appendleft((place, inputs))
                elif waiting:
                    self._stop_if_broken(batch, row)

        async def lane_that_spares_the_others() -> None:
            try:
                await lane()
            except RunError as error:
                batch.stopped = str(error)
                if not isinstance(error, LoadError) or self._record.evaluations.stores[stamp["store"]].is_users:
                    fatal.append(error)

        fatal: list[RunError] = []
        tries, home = Counter[int](), home_of(self._evals, stamp["store"])
        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(pool.size, len(waiting))):
                lanes.create_task(lane_that_spares_the_others())
        if fatal:
            raise fatal[0]

    async def _run(
        self, worker: Worker, inputs: Design, stamp: dict[str, Any], home: Path, attach: Attached
    ) -> Evaluation:
        self.stores.note_users_revision()
        row = self._begin(inputs, stamp | {"revision": worker.revision})
        try:
            result = await worker.evaluate(Job(row.id, row.inputs, self._evals, home, attach))
        except asyncio.CancelledError:
            saved = saved_results(self._evals, [row])
            self._end(row, saved.get(row.id, {"state": "interrupted", "reason": "it was stopped"}))
            raise
        return self._end(row, saved_results(self._evals, [row]).get(row.id, result) if worker.lost else result)

    async def _should_retry(self, row: Evaluation, lost: bool) -> bool:
        if row.state != "infrastructure":
            self._infrastructure_failures = 0
            return False
        # A lost machine takes all its evaluations with it, and that is one failure.
        if lost and row.seq < self._last_failure:
            return True
        self._infrastructure_failures, self._last_failure = self._infrastructure_failures + 1, len(self._record.events)
        if self._infrastructure_failures >= _IN_A_ROW:
            raise RunError(f"{_IN_A_ROW} infrastructure failures in a row, none charged. The last was: {row.reason}")
        await asyncio.sleep(0.25 * 2 ** (self._infrastructure_failures - 1))
        return True

    def _stop_if_broken(self, batch: Batch, row: Evaluation) -> None:
        """An evaluator that has never worked, and keeps failing in one way, is not worth the rest of a batch."""
        if self._record.evaluations.has_worked(row.store, row.revision):
            return
        batch._failures.append(re.sub(r"[-+.\d]", "", row.reason or "")[:60])
        if batch._failures[-_IN_A_ROW:] == batch._failures[-1:] * _IN_A_ROW:
            batch.stopped = (
                f"{_IN_A_ROW} evaluations in a row failed in the same way and none has ever succeeded, so the rest "
                f"were not run. Try one very different design, or report that the evaluator is broken: {row.reason}"
            )
