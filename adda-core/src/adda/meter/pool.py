"""The host's side of the worker processes."""

import asyncio
import contextlib
import importlib.util
import json
import secrets
import signal
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adda.api.evaluator import Description
from adda.api.executor import Channel, Launch, WorkerLost
from adda.errors import RunError, did_you_mean
from adda.meter.local import LocalProcess
from adda.meter.results import WRITTEN, checked, last_output_in, saved_in, tidy
from adda.meter.worker import WrongShape, result_of
from adda.problem import Design
from adda.problem.model import Model
from adda.sandbox.processes import describe_exit
from adda.sandbox.sandbox import Confined
from adda.sandbox.timeouts import timeout_while_awake
from adda.study.sources import Revision
from adda.study.study import BRIEF, CONFIG, RUNS, Study

_WORKER = Path(__file__).with_name("worker.py")
_LOAD_SECONDS, _LOST_STARTS = 900, 5
# How long a worker may take to exit by itself, which may include handing back a licence.
_EXIT_SECONDS = 10
Attached = Mapping[str, Any] | None


class LoadError(RunError):
    """A worker could not load its evaluator."""


class Parameters(Model):
    """The arguments that the loaded evaluator takes. `open` means any others too."""

    required: list[str] = []  # noqa: RUF012
    optional: list[str] = []  # noqa: RUF012
    open: bool = True

    def misfit(self, names: Mapping[str, object]) -> str | None:
        known = [*self.required, *self.optional]
        for name in names:
            if name not in known and not self.open:
                return f'the evaluator takes no "{name}". {did_you_mean(name, known)}'
        if missing := [name for name in self.required if name not in names]:
            return f"the evaluator also needs {', '.join(missing)}."
        return None


@dataclass(frozen=True)
class Job:
    """One evaluation. What it leaves goes to `evals`/`id`, and its worker's journal lies in `home`."""

    id: str
    inputs: Design
    evals: Path
    home: Path
    attached: Attached = None


class Worker:
    """The host's handle on one worker process. `lost` is whether its machine or its job went away."""

    def __init__(self, channel: Channel, revision: str, timeout: float | None, confined: bool):
        self._channel, self.revision, self._timeout, self._confined = channel, revision, timeout, confined
        self._journal, self._stopped, self.lost = f"{secrets.token_hex(8)}.jsonl", False, False
        self.opened: list[dict[str, Any]] | None = None

    @property
    def alive(self) -> bool:
        return not self._stopped and self._channel.alive

    async def ask(self, message: Mapping[str, Any]) -> Any:
        """The reply, or None if the worker died. Raises ValueError if it is not JSON."""
        line = await self._channel.ask(json.dumps(message).encode() + b"\n")
        reply = json.loads(line) if line else None
        if self.opened is not None and isinstance(reply, dict) and "opened" in reply:
            self.opened.append(reply.pop("opened"))
        return reply

    async def evaluate(self, job: Job) -> dict[str, Any]:
        # Strings, since making Paths would take a tenth of adda's time for an evaluation.
        made = f"{job.home if self._confined else job.evals}/{job.id}"
        request: dict[str, Any] = {
            "id": job.id,
            "inputs": job.inputs,
            "folder": made,
            "journal": f"{job.home}/{self._journal}",
            "notes": f"{job.evals}/{WRITTEN}/{self._journal}",
        }
        try:
            async with timeout_while_awake(self._timeout):
                reply = await self.ask(request | ({"attached": job.attached} if job.attached else {}))
            return await self._death(made) if reply is None else checked(reply)
        except TimeoutError:
            await self.stop()
            late = {"state": "timeout", "reason": f"no result within {self._timeout:g} s", "seconds": self._timeout}
            # It may have finished while the host was not listening.
            return saved_in(job.home / self._journal, {job.id: job.inputs}).get(job.id, late)
        except ValueError:
            await self.stop()
            return {"state": "failed", "reason": "the evaluator wrote to the channel between adda and its worker"}
        except WorkerLost as error:
            self.lost = True
            await self.stop()
            return {"state": "infrastructure", "reason": f"its worker was lost: {error}"}
        except asyncio.CancelledError:
            await self.stop()
            raise
        finally:
            tidy(made, f"{job.evals}/{job.id}")

    async def _death(self, made: str) -> dict[str, Any]:
        code = await self.stop()
        if code == -signal.SIGTERM:
            # A scheduler signals every process of a job at once. If the host's is coming, this was no failure.
            await asyncio.sleep(0.5)
        message = f"the evaluator {describe_exit(code)}"
        return {"state": "failed", "reason": message + last_output_in(made), "message": message}

    async def close(self) -> None:
        """Let an idle worker exit normally, so that the evaluator's files are flushed and its `atexit` runs."""
        try:
            if self.alive:
                with contextlib.suppress(TimeoutError, ValueError, WorkerLost, RunError):
                    async with timeout_while_awake(_EXIT_SECONDS):
                        await self.ask({"exit": True})
        finally:
            await self.stop()

    async def stop(self) -> int:
        self._stopped = True
        return (await self._channel.stop())[0]


def name_of_loader(load: Callable[..., object]) -> str:
    return f"{load.__module__}:{load.__qualname__}"


def _audit_of(study: Study) -> dict[str, Any]:
    """The arguments of each worker's `Audit`. The config and the brief may change on a resume, whoever reads them."""
    links = [path for path in study.contents(through_links=True) if path.is_symlink() and path.is_dir()]
    folders = {str(study.dir): ""} | {
        str(link.resolve()): str(link.relative_to(study.dir))
        for link in links
        if not study.dir.is_relative_to(link.resolve())
    }
    return {"folders": folders, "ignored": [f"{RUNS}/", ".adda", CONFIG, BRIEF]}


class WorkerPool:
    """Up to `size` workers, started when needed and replaced when they die.

    `loader` is "module:function". An agent's evaluator runs as `confined` says, in adda's own interpreter.
    `first_revision` is as `describe` first gave it, with any sources.
    `loads` counts the workers that have loaded it, and `opened` gathers their audits' reports.
    """

    def __init__(
        self,
        study: Study,
        loader: str,
        describe: Callable[[], Description],
        size: int,
        confined: Confined | None = None,
    ) -> None:
        self._study, self._loader, self.describe, self._confined = study, loader, describe, confined
        self.size, self.description = size, describe()
        self.first_revision, self.loads = self.description.revision, 0
        self.opened: list[dict[str, Any]] = []
        # The record and the workers get the name alone.
        self.description = replace(self.description, revision=str(self.first_revision))
        self._audit = _audit_of(study) if isinstance(self.first_revision, Revision) else None
        self._launch: Launch = LocalProcess.start
        table = self.description.table
        self.parameters = Parameters(required=list(table.space), open=False) if table else Parameters()
        self._slots = asyncio.Semaphore(self.size)
        self._idle: list[Worker] = []
        self._starting: list[asyncio.Task[Worker]] = []
        self._waiting, self._changed = 0, asyncio.Event()

    def keep_revision(self, name: str) -> None:
        """Go on under the name that a resumed run already has for this evaluator."""
        self.description = replace(self.description, revision=name)
        for worker in self._idle:
            worker.revision = name

    @contextlib.asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        async with self._slots:
            worker = await self._take()
            try:
                yield worker
            finally:
                self._idle.append(worker)
                self._wake()

    def _wake(self, _: object = None) -> None:
        self._changed.set()
        self._changed.clear()

    async def _take(self) -> Worker:
        """The first worker that is free, old or new: a new one may stay in a cluster's queue for hours."""
        while True:
            for started in [task for task in self._starting if task.done()]:
                self._starting.remove(started)
                self._idle.append(started.result())
            while self._idle:
                if (worker := self._idle.pop()).alive:
                    return worker
                await worker.close()
            if any(task.done() for task in self._starting):
                continue
            self._waiting += 1
            if len(self._starting) < self._waiting:
                self._starting.append(asyncio.create_task(self._start()))
                self._starting[-1].add_done_callback(self._wake)
            try:
                await self._changed.wait()
            finally:
                self._waiting -= 1

    async def warm_up(self) -> None:
        """Load the evaluator, which gives its `parameters`. Raises `LoadError`."""
        if not self.description.table:
            async with self.worker():
                pass

    async def close(self) -> None:
        idle, starting, self._idle, self._starting = self._idle, self._starting, [], []
        for task in starting:
            task.cancel()
        idle += [each for each in await asyncio.gather(*starting, return_exceptions=True) if isinstance(each, Worker)]
        await asyncio.gather(*(worker.close() for worker in idle))

    @contextlib.asynccontextmanager
    async def running_on(self, opened: AbstractAsyncContextManager[Launch]) -> AsyncIterator[None]:
        """Within this, an executor starts the workers. One that was started here is kept only if it is local."""
        async with opened as launch:
            if launch != self._launch:
                await self.close()
            self._launch = launch
            try:
                yield
            finally:
                await self.close()

    async def _start(self) -> Worker:
        for _ in range(_LOST_STARTS):
            try:
                return await self._start_once()
            except WorkerLost as error:
                cause = error
        raise LoadError(f"{_LOST_STARTS} workers in a row were lost before they had loaded the evaluator: {cause}.")

    async def _start_once(self) -> Worker:
        config, confined = self._study.config, self._confined
        timeout, patience = config.evaluator.timeout, float(_LOAD_SECONDS)
        channel: Channel
        if confined:
            timeout, patience = timeout or config.runtime.cell_timeout, config.runtime.cell_timeout
            command = [*confined.prefix, sys.executable, "-u", str(_WORKER)]
            channel = await LocalProcess.start(command, confined.folder, confined.env)
        else:
            python = self.description.python or config.evaluator.python or sys.executable
            command = [str(self._study.path(python)) if "/" in python else python, "-u", str(_WORKER)]
            channel = await self._launch(command, self._study.dir)
        try:
            worker = Worker(channel, self.description.revision, timeout, bool(confined))
            worker.opened = self.opened if self._audit else None
            async with timeout_while_awake(patience):
                reply = await worker.ask(self._setup(self.description))
            if reply is None:
                code, said = await channel.stop()
                raise LoadError(f"The evaluator {describe_exit(code)} on loading{said}.")
            if isinstance(reply, dict) and "error" in reply:
                raise LoadError(f"The evaluator does not load: {str(reply['error']).rstrip('.')}.")
            self.parameters = Parameters.model_validate(reply)
            self.loads += 1
        except BaseException as error:
            await channel.stop()
            if isinstance(error, TimeoutError):
                raise LoadError(f"The evaluator was still loading after {patience:g} s.") from None
            if isinstance(error, ValueError):
                raise LoadError("The evaluator wrote to the channel between adda and its worker.") from None
            raise
        return worker

    def accept(self, returned: object, inputs: Design) -> dict[str, Any] | None:
        """What an evaluator would have returned, as a result; None if it is none."""
        with contextlib.suppress(WrongShape):
            return result_of(returned, self._setup(self.description), inputs)
        return None

    def _setup(self, description: Description) -> dict[str, Any]:
        config, (module, _, function) = self._study.config, self._loader.partition(":")
        top = module.partition(".")[0]
        if top not in sys.modules and not importlib.util.find_spec(top):
            raise LoadError(f"The evaluator needs the package {top}, which is not installed.")
        return {
            "module": module,
            "origin": importlib.import_module(top).__file__,
            "function": function,
            "settings": dict(description.settings),
            "outputs": list(description.outputs),
            "numeric": config.numeric_outputs,
            "audit": self._audit,
        }
