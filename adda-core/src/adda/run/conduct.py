"""The course of one run, from its first event to its last view."""

import asyncio
import contextlib
import platform
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

import yaml
from importlib_metadata import distributions

from adda.agents.context import Context
from adda.agents.gates import pass_gates
from adda.agents.host import Host
from adda.agents.session import Session
from adda.api.errors import Finding, Hold, Refusal, RunError, StudyError
from adda.meter.meter import Meter
from adda.meter.pool import Pool
from adda.plan.resolve import Plan
from adda.record.chain import FORMAT, RECORD
from adda.record.record import Record
from adda.record.views import CORE_VIEWS, replace_file, strict_json
from adda.record.writer import Writer
from adda.run.folder import holding_lock, new_run_dir
from adda.run.stored import Run, loose_ends
from adda.sandbox.sandbox import Sandbox
from adda.study.duration import clock
from adda.study.study import BRIEF, CONFIG
from adda.terminal.progress import Progress
from adda.tools.ladder import Ending

_ENTRY_TASK = "Carry out this study, and close it with Done."


class Conductor:
    def __init__(self, plan: Plan, pool: Pool, sandbox: Sandbox, progress: Progress, max_ask: int) -> None:
        self._plan, self._pool, self._sandbox = plan, pool, sandbox
        self._progress, self._max_ask = progress, max_ask
        self.run_dir = new_run_dir(plan.study.dir)
        own = {name: view for feature in plan.team.features for name, view in feature.views.items()}
        self._views: Mapping[str, Callable[[Record], str]] = {**own, **CORE_VIEWS}
        self._viewed = 0

    async def conduct(self) -> Run:
        """If this is cancelled, the run is recorded as FAILED first."""
        with holding_lock(self.run_dir), contextlib.closing(Writer(self.run_dir / RECORD)) as writer:
            self._writer, run = writer, Run(self.run_dir, writer.record)
            self._begin()
            with self._progress.showing(run.record, self.run_dir):
                try:
                    await self._work()
                except BaseException as error:  # noqa: BLE001
                    self._fail(error)
                    if not isinstance(error, Exception) or isinstance(_first(error), StudyError):
                        raise _first(error) from None
                finally:
                    with contextlib.suppress(RunError):
                        self._writer.sync()
                    with contextlib.suppress(RunError):
                        self._write_views()
        return run

    def _begin(self) -> None:
        plan, config = self._plan, self._plan.study.config
        inputs = self.run_dir / "inputs"
        packages = {package.name: package.version for package in distributions()}
        replace_file(inputs / BRIEF, plan.study.brief + "\n")
        replace_file(inputs / CONFIG, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
        replace_file(inputs / "versions.json", strict_json({"python": platform.python_version(), **packages}))
        caveats = [backend.caveat(plan.seats_of(backend)) for backend in plan.backends.values()]
        if not config.sandbox.enabled:
            caveats.append("Agents' code was not confined: it could read the evaluator and alter the record.")
        self._writer.append(
            "run.started",
            format=FORMAT,
            study=plan.study.dir.name,
            brief=plan.study.brief,
            graph=plan.team.graph.name,
            entry=plan.team.graph.entry,
            players={name: f"{seat.backend}/{seat.model}" for name, seat in plan.seats.items()},
            features_off=plan.team.features_off,
            sandbox=self._sandbox.mechanism,
            caveats=[caveat for caveat in caveats if caveat],
            **config.model_dump(mode="json", include={"objective", "design_space", "funnel", "seed"}),
            **config.model_dump(mode="json", include={"budget", "eval_budget"}),
            eval_limit=config.hard_limit,
        )

    async def _work(self) -> None:
        plan, team = self._plan, self._plan.team
        meter = Meter(plan.study, self._pool, self._writer, self.run_dir / "evals")
        sandbox = self._sandbox.reading(self.run_dir)
        self._write_views()
        async with asyncio.TaskGroup() as timers:
            ticking = [timers.create_task(self._keep_views()), timers.create_task(self._progress.follow())]
            try:
                async with asyncio.TaskGroup() as tasks:
                    host = Host(
                        plan, self._writer, meter, sandbox, self.run_dir, tasks, self._progress.ask, self._max_ask
                    )
                    entry = Session(host, team.graph.entry, team.graph.entry, _ENTRY_TASK)
                    ending = await self._play(entry)
                self._end(ending)
            except* RunError as errors:
                self._fail(errors)
            await pass_gates(team.gates_on("end"), Context(entry))
            for timer in ticking:
                timer.cancel()

    async def _play(self, entry: Session) -> Ending:
        config = self._plan.study.config
        backstop = config.budget and config.budget * config.runtime.run_backstop_multiple
        # Just short of the watchdog's deadline, which leaves time to close the run properly.
        deadline = asyncio.timeout(backstop and backstop - min(backstop / 10, 60))
        try:
            async with deadline:
                try:
                    await pass_gates(self._plan.team.gates_on("start"), Context(entry))
                except (Refusal, Hold) as objection:
                    raise StudyError(Finding("A gate refused the run:", str(objection))) from None
                ending: Ending = await entry.play()
        except TimeoutError:
            if not deadline.expired():
                raise
            return Ending(
                "UNGATED", f"the backstop closed the run, well past its budget of {clock(config.budget or 0)}"
            )
        return ending

    def _end(self, ending: Ending) -> None:
        for kind, data in list(loose_ends(self._writer.record)):
            self._writer.append(kind, **data)
        self._writer.append("run.ended", status=ending.status, reason=ending.reason)
        self._writer.sync()

    def _fail(self, error: BaseException) -> None:
        cause = _first(error)
        if isinstance(cause, RunError | StudyError):
            reason = str(cause)
        elif isinstance(cause, Exception):
            reason = f"a fault in adda or a plugin: {type(cause).__name__}: {cause} (see debug/run.log)"
            with contextlib.suppress(OSError), (self.run_dir / "debug" / "run.log").open("a") as log:
                traceback.print_exception(cause, file=log)
        else:
            reason = f"it was interrupted by {cause.args[0]}" if cause.args else "it was interrupted"
        try:
            self._end(Ending("FAILED", reason))
        except RunError:
            self._writer.record.suppose("run.ended", status="FAILED", reason=reason)

    async def _keep_views(self) -> None:
        """Views cost more as the record grows, so they are rebuilt less often and never take over 5% of the time."""
        pause = 0.0
        while True:
            await asyncio.sleep(max(1, 20 * pause))
            # The closed status is written last, once the gates on "end" have written their files.
            if self._writer.record.outcome.status == "RUNNING":
                began = time.monotonic()
                self._writer.sync()
                self._write_views()
                pause = time.monotonic() - began

    def _write_views(self) -> None:
        record = self._writer.record
        if self._viewed < len(record.events):
            self._viewed = len(record.events)
            for name, view in self._views.items():
                write_view(self.run_dir / name, view(record))


def write_view(path: Path, text: str) -> None:
    try:
        replace_file(path, text)
    except OSError as error:
        raise RunError(f"{path} could not be written: {error.strerror}. The record is intact.") from None


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
