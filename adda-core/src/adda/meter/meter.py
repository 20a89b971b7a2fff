"""The life of an evaluation: validate, reserve, record the start, run, record the result."""

import asyncio
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from adda.api.errors import Refusal, RunError
from adda.meter.pool import Pool, Worker
from adda.record.evaluations import DEFAULT_STORE, Evaluation
from adda.record.writer import Writer
from adda.study.space import Design, admit, plain_value
from adda.study.study import Study

MAX_BATCH = 1_000_000
_IN_A_ROW = 5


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
    def __init__(self, study: Study, pool: Pool, writer: Writer, folder: Path) -> None:
        self._config, self._pool, self._writer, self._folder = study.config, pool, writer, folder
        self._record = writer.record
        self._infrastructure_failures = 0
        self._note_revision()

    async def evaluate(self, designs: Sequence[Design], delegation: str | None, replicate: bool) -> Batch:
        """If any design is invalid, none is evaluated. The rows are durable when this returns."""
        if len(designs) > MAX_BATCH:
            raise Refusal(f"A batch holds at most {MAX_BATCH:,} designs. Send fewer.")
        waiting = deque((place, self.admit(design, place)) for place, design in enumerate(designs))
        if waiting and (full := self._limit_reached()):
            raise Refusal(full)
        batch = Batch([None] * len(designs))

        async def lane() -> None:
            while waiting and not batch.stopped:
                async with self._pool.worker() as worker:
                    if not waiting or batch.stopped:
                        return
                    place, inputs = waiting.popleft()
                    # Nothing is awaited between this check and the row's start, so the limit cannot be passed.
                    batch.stopped = self._limit_reached()
                    if batch.stopped:
                        return
                    row = batch.rows[place] = await self._run(worker, inputs, delegation, replicate)
                if await self._should_retry(row):
                    waiting.appendleft((place, inputs))
                elif waiting:
                    self._stop_if_broken(batch, row)

        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(self._pool.size, len(designs))):
                lanes.create_task(lane())
        self._writer.sync()
        return batch

    def admit(self, design: Design, place: int = 0) -> Design:
        try:
            for name, value in design.items():
                if not name or name.startswith("_") or name in self._pool.description.outputs:
                    raise ValueError(f'"{name}" is not an input. Leave it out.')
                try:
                    plain_value(value)
                except ValueError:
                    raise ValueError(f"{name} is {value!r:.80}, but must be a finite number or a label.") from None
            if self._config.design_space:
                return admit(self._config.design_space, design)
            if misfit := self._pool.parameters.misfit(design):
                raise ValueError(misfit)
        except ValueError as error:
            raise Refusal(f"Design {place + 1}: {error} Nothing was evaluated or charged.") from None
        return design

    def _limit_reached(self) -> str | None:
        limit = self._config.hard_limit
        if limit is None or self._record.evaluations.charged < limit:
            return None
        return f"The hard limit of {limit} evaluations (eval_limit) is reached. Work with those on the record."

    def _note_revision(self) -> None:
        store, now = self._record.evaluations.stores.get(DEFAULT_STORE), self._pool.description
        if store is None or store.revision != now.revision:
            inputs = list(self._config.design_space or self._pool.parameters.required)
            described = {"evidence": now.evidence, "revision": now.revision, "outputs": list(now.outputs)}
            self._writer.append("store", name=DEFAULT_STORE, inputs=inputs, **described)

    async def _run(self, worker: Worker, inputs: Design, delegation: str | None, replicate: bool) -> Evaluation:
        self._note_revision()
        name = f"E{len(self._record.evaluations.rows) + 1}"
        stamp = {"store": DEFAULT_STORE, "revision": worker.revision, "delegation": delegation}
        self._writer.append("evaluation.started", id=name, **stamp, inputs=inputs, replicate=replicate)
        try:
            result = await worker.evaluate(inputs, self._folder / name, self._config.evaluator.timeout)
        except asyncio.CancelledError:
            self._writer.append("evaluation.ended", id=name, state="interrupted", reason="it was stopped")
            raise
        self._writer.append("evaluation.ended", id=name, **result)
        return self._record.evaluations.by_id[name]

    async def _should_retry(self, row: Evaluation) -> bool:
        if row.state != "infrastructure":
            self._infrastructure_failures = 0
            return False
        self._infrastructure_failures += 1
        if self._infrastructure_failures >= _IN_A_ROW:
            raise RunError(f"{_IN_A_ROW} infrastructure failures in a row, none charged. The last was: {row.reason}")
        await asyncio.sleep(0.25 * 2 ** (self._infrastructure_failures - 1))
        return True

    def _stop_if_broken(self, batch: Batch, row: Evaluation) -> None:
        """An evaluator that has never worked, and keeps failing in one way, is not worth the rest of a batch."""
        if self._record.evaluations.states["ok"]:
            return
        batch._failures.append(re.sub(r"[-+.\d]", "", row.reason or "")[:60])
        if batch._failures[-_IN_A_ROW:] == batch._failures[-1:] * _IN_A_ROW:
            batch.stopped = (
                f"{_IN_A_ROW} evaluations in a row failed in the same way and none has ever succeeded, so the rest "
                f"were not run. Try one very different design, or report that the evaluator is broken: {row.reason}"
            )
