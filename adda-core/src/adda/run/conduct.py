"""The course of one run, from its first event to its last view."""

import asyncio
import contextlib
import errno
import shutil
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from adda.agents.context import LiveContext
from adda.agents.gates import awaited
from adda.agents.host import Host
from adda.agents.session import play
from adda.api.declarations import Feature
from adda.errors import Backstop, Finding, Hold, Refusal, RunError, StudyError
from adda.events import DEFAULT_STORE, RunEnded, RunStopping
from adda.meter.meter import Meter
from adda.meter.results import EVALS, WORKERS
from adda.meter.stores import Stores
from adda.plan.resolve import Plan
from adda.record.chain import RECORD
from adda.record.record import add_in_memory
from adda.record.trials import Trial
from adda.record.views import STATUS, write_views
from adda.record.writer import Writer
from adda.run.folder import STOP, holding_lock, leave_reason_in_lock, make_subfolders, new_run_dir
from adda.run.opening import record_opening
from adda.run.preflight import Preflight
from adda.run.resume import taking_over
from adda.run.stored import Run, loose_ends
from adda.study.duration import clock
from adda.terminal.progress import Progress
from adda.tools.ladder import Ending

_ENTRY_TASK = "Carry out this study, and close it with Done."
_RESUMED = (
    " The run has been resumed; it had ended {status}: {reason}. All on the record still stands: go on from there, "
    "and repeat none of it. Budgets are totals, and may have been raised. It must be closed again."
)


class Conductor:
    """Wires up one run, has its entry agent play, and closes its record however it ends."""

    def __init__(self, plan: Plan, ready: Preflight, progress: Progress, max_ask: int, overrides: dict[str, Any]):
        self._plan, self._ready, self._progress = plan, ready, progress
        self._max_ask, self._overrides = max_ask, overrides
        self._views, self._viewed = plan.team.views, 0

    async def conduct(self, runs: Path, resumed: Run | None) -> Run:
        """A new run's folder is made in `runs`. If this is cancelled, the run is recorded as FAILED first."""
        with self._opened(runs, resumed) as task, self._progress.showing(self._writer.record, self._run_dir):
            try:
                await self._work(task)
            except BaseException as error:  # noqa: BLE001
                self._fail(error)
                if not isinstance(error, Exception) or isinstance(_first(error), StudyError):
                    raise _first(error) from None
            finally:
                with contextlib.suppress(RunError):
                    self._writer.sync()
                    # Only now is all that the workers saved known to be on the record.
                    shutil.rmtree(self._run_dir / EVALS / WORKERS, ignore_errors=True)
                with contextlib.suppress(RunError):
                    self._write_views()
        return Run(self._run_dir, self._writer.record)

    @contextlib.contextmanager
    def _opened(self, runs: Path, resumed: Run | None) -> Iterator[str]:
        """Holds the run's lock and its record, and gives the entry agent's task."""
        self._run_dir = run_dir = resumed.run_dir if resumed else new_run_dir(runs)
        with contextlib.ExitStack() as held:
            try:
                if resumed:
                    self._writer = held.enter_context(
                        taking_over(run_dir, collect=self._collect, earlier=resumed.record)
                    )
                else:
                    held.enter_context(holding_lock(run_dir))
                    make_subfolders(run_dir)
                    self._writer = held.enter_context(contextlib.closing(Writer(run_dir / RECORD)))
                outcome = self._writer.record.outcome
                again = _RESUMED.format(status=outcome.status, reason=outcome.reason.rstrip(".")) if resumed else ""
                record_opening(self._plan, self._ready, self._overrides, self._writer, run_dir)
            except (OSError, RunError) as error:
                problem = (
                    f"{run_dir} cannot be written: {error.strerror}." if isinstance(error, OSError) else str(error)
                )
                raise StudyError(Finding(problem, "Make room on the disk, or move the study, and try again.")) from None
            yield _ENTRY_TASK + again

    def _collect(self, row: Trial) -> dict[str, Any] | None:
        pool, evaluator = self._ready.pool, self._plan.evaluator
        if not pool or not evaluator or (row.store, row.revision) != (DEFAULT_STORE, pool.description.revision):
            return None
        found = evaluator.collect(dict(pool.description.settings), self._run_dir / EVALS / row.id)
        return None if found is None else pool.accept(found, row.inputs)

    async def _work(self, task: str) -> None:
        plan, team, sandbox, run_dir = self._plan, self._plan.team, self._ready.sandbox, self._run_dir
        assert sandbox
        stores = Stores(plan.study, self._ready.pool, sandbox, self._writer, run_dir)
        meter, main = Meter(stores, self._writer, run_dir / EVALS), asyncio.current_task()
        write_views({STATUS: self._views[STATUS]}, self._writer.record, run_dir)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(stores.close)
            if (pool := self._ready.pool) and not pool.description.table:
                opened = plan.executor.open(plan.study, plan.executor_config, run_dir / "debug")
                await stack.enter_async_context(pool.running_on(opened))
            timers = await stack.enter_async_context(asyncio.TaskGroup())
            ticking = [timers.create_task(self._keep_views()), timers.create_task(self._progress.follow())]
            ticking += [timers.create_task(stores.watch.poll())] if stores.watch else []
            try:
                async with asyncio.TaskGroup() as tasks:
                    ask, max_ask = self._progress.ask, self._max_ask
                    host = Host(plan, self._writer, meter, sandbox, run_dir, tasks, play, ask, max_ask)
                    entry = LiveContext.of(host, host.assign(team.graph.entry, team.graph.entry, task))
                    meter.run_is_ending = lambda: entry.assignment.finished or bool(main and main.cancelling())
                    listening = tasks.create_task(self._heed_stop(meter))
                    ending = await self._play(entry)
                    listening.cancel()
                stores.check(closing=True)
                self._end(ending)
            except* RunError as errors:
                self._fail(errors)
            await self._let_features_end(entry, team.features)
            await entry.pass_gates("end")
            for timer in ticking:
                timer.cancel()

    async def _heed_stop(self, meter: Meter) -> None:
        while not (self._run_dir / STOP).exists():
            await asyncio.sleep(0.1)
        self._writer.append(RunStopping())
        await meter.drain()
        raise RunError("it was stopped by `adda stop`")

    async def _play(self, entry: LiveContext) -> Ending:
        config = self._plan.study.config
        deadline = asyncio.timeout(config.backstop and config.backstop - entry.host.elapsed)
        try:
            async with deadline:
                await self._start(entry)
                ending: Ending = await play(entry.host, entry.assignment)
        except Backstop as spent:
            return Ending("UNGATED", f"the backstop closed the run: {spent}")
        except TimeoutError:
            if not deadline.expired():
                raise
            return Ending(
                "UNGATED", f"the backstop closed the run, well past its budget of {clock(config.budget or 0)}"
            )
        return ending

    async def _start(self, entry: LiveContext) -> None:
        """The gates on "start", which may refuse the run, and then each feature's own work."""
        try:
            await entry.pass_gates("start")
        except (Refusal, Hold) as objection:
            raise StudyError(Finding("A gate refused the run:", str(objection))) from None
        for feature in self._plan.team.features:
            if feature.on_start and (news := await awaited(feature.on_start(entry))):
                entry.warn(str(news))

    async def _let_features_end(self, entry: LiveContext, features: Sequence[Feature]) -> None:
        """If one fails, so does the run. The others then end again, so that their files give the same status."""
        for feature in features:
            try:
                if feature.on_end:
                    await awaited(feature.on_end(entry))
            except Exception as error:  # noqa: BLE001
                self._fail(error, f"the on_end of {feature.key}")
                await self._let_features_end(entry, [each for each in features if each is not feature])
                return

    def _end(self, ending: Ending) -> None:
        for data in (*loose_ends(self._writer.record, self._run_dir), RunEnded(ending.status, ending.reason)):
            self._writer.append(data)
        self._writer.sync()

    def _fail(self, error: BaseException, culprit: str = "adda or a plugin") -> None:
        cause, record = _first(error), self._writer.record
        if isinstance(cause, RunError | StudyError):
            reason = str(cause)
        elif isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            reason = f"the disk is full ({cause.strerror}). The record is intact."
        elif isinstance(cause, Exception):
            reason = f"a fault in {culprit}: {type(cause).__name__}: {cause} (see debug/run.log)"
            with contextlib.suppress(OSError), (self._run_dir / "debug" / "run.log").open("a") as log:
                traceback.print_exception(cause, file=log)
        else:
            reason = f"it was interrupted by {cause.args[0]}" if cause.args else "it was interrupted"
        if record.outcome.status == "FAILED":
            return
        try:
            self._end(Ending("FAILED", reason))
        except RunError:
            leave_reason_in_lock(self._run_dir, reason)
            for data in (*loose_ends(record, self._run_dir), RunEnded("FAILED", reason)):
                add_in_memory(record, data)

    async def _keep_views(self) -> None:
        """Views cost more as the record grows, so they are rebuilt less often and never take over 5% of the time."""
        pause = 0.0
        while True:
            await asyncio.sleep(max(1, 20 * pause))
            # The closed status is written last, once features have written their files.
            if self._writer.record.outcome.status == "RUNNING":
                began = time.monotonic()
                self._writer.sync()
                self._write_views()
                pause = time.monotonic() - began

    def _write_views(self) -> None:
        record = self._writer.record
        if self._viewed < len(record.events):
            self._viewed = len(record.events)
            write_views(self._views, record, self._run_dir)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
