"""The host's side of the worker processes."""

import asyncio
import contextlib
import json
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

from adda.api.errors import RunError, suggest
from adda.api.evaluator import Description, Evaluator
from adda.sandbox.processes import describe_exit, end, kept, start
from adda.study.space import Design
from adda.study.study import Study

_WORKER = Path(__file__).with_name("worker.py")
_LOAD_SECONDS = 900


@dataclass(frozen=True)
class Parameters:
    """The arguments that the loaded evaluator takes. `open` means any others too."""

    required: list[str]
    optional: list[str]
    open: bool

    def misfit(self, names: Mapping[str, object]) -> str | None:
        known = [*self.required, *self.optional]
        for name in names:
            if name not in known and not self.open:
                return f'the evaluator takes no "{name}". {suggest(name, known)}'
        if missing := [name for name in self.required if name not in names]:
            return f"the evaluator also needs {', '.join(missing)}."
        return None


class Worker:
    def __init__(self, process: asyncio.subprocess.Process, revision: str) -> None:
        self._process, self.revision, self._stopped = process, revision, False

    @property
    def alive(self) -> bool:
        return not self._stopped and self._process.returncode is None

    async def ask(self, message: Mapping[str, Any]) -> dict[str, Any] | None:
        """The reply, or None if the worker died."""
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        line = await self._process.stdout.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    async def evaluate(self, inputs: Design, folder: Path, timeout: float | None) -> dict[str, Any]:
        log = folder.with_name(f"{folder.name}.log")
        try:
            async with asyncio.timeout(timeout):
                result = await self.ask({"inputs": inputs, "folder": str(folder)})
            if result is None:
                death = describe_exit(await self.stop())
                with contextlib.suppress(OSError), log.open("rb") as file:
                    death += _last_words(file)
                result = {"state": "failed", "reason": f"the evaluator {death}"}
        except TimeoutError:
            await self.stop()
            result = {"state": "timeout", "reason": f"no result within {timeout:g} s", "seconds": timeout}
        except asyncio.CancelledError:
            await self.stop()
            raise
        finally:
            _tidy(folder, log)
        return result

    async def stop(self) -> int:
        self._stopped = True
        return await end(self._process)


def _last_words(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 600))
    text = log.read().decode(errors="replace").strip()
    return f"; its last output was: {text}" if text else ""


def _tidy(folder: Path, log: Path) -> None:
    """An evaluation's folder is kept only if it left files or printed."""
    with contextlib.suppress(OSError):
        if log.stat().st_size:
            log.rename(folder / ("adda-output.log" if (folder / "output.log").exists() else "output.log"))
        else:
            log.unlink()
            folder.rmdir()


class Pool:
    """Up to `evaluator.workers` workers, started when needed and replaced when they die."""

    def __init__(self, study: Study, evaluator: Evaluator, value: Any) -> None:
        self._study, self._evaluator, self._value = study, evaluator, value
        self.size = study.config.evaluator.workers
        self.description: Description = evaluator.describe(study, value)
        self.parameters = Parameters([], [], open=True)
        self._slots = asyncio.Semaphore(self.size)
        self._idle: list[Worker] = []

    @contextlib.asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        async with self._slots:
            while self._idle and not (self._idle[-1].alive and self._idle[-1].revision == self.description.revision):
                await self._idle.pop().stop()
            worker = self._idle.pop() if self._idle else await self._start()
            try:
                yield worker
            finally:
                self._idle.append(worker)

    async def close(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._idle))

    async def _start(self) -> Worker:
        config = self._study.config
        # The files may have been edited since the last worker loaded them.
        self.description = description = self._evaluator.describe(self._study, self._value)
        python = config.evaluator.python or sys.executable
        command = kept([str(self._study.path(python)) if "/" in python else python, str(_WORKER)])
        with tempfile.TemporaryFile() as log:
            process = await start(command, cwd=self._study.dir, stdin=PIPE, stdout=PIPE, stderr=log, limit=1 << 26)
            worker = Worker(process, description.revision)
            try:
                async with asyncio.timeout(_LOAD_SECONDS):
                    reply = await worker.ask(self._setup(description))
                if reply is None:
                    raise RunError(f"The evaluator {describe_exit(await worker.stop())} on loading{_last_words(log)}.")
                if "error" in reply:
                    raise RunError(f"The evaluator does not load: {reply['error'].rstrip('.')}.")
            except BaseException as error:
                await worker.stop()
                if isinstance(error, TimeoutError):
                    raise RunError(f"The evaluator was still loading after {_LOAD_SECONDS} s.") from None
                raise
        self.parameters = Parameters(**reply)
        return worker

    def _setup(self, description: Description) -> dict[str, Any]:
        config, load = self._study.config, self._evaluator.load
        return {
            "module": load.__module__,
            "origin": sys.modules[load.__module__.partition(".")[0]].__file__,
            "function": load.__qualname__,
            "settings": dict(description.settings),
            "outputs": list(description.outputs),
            "numeric": [*(config.objective.columns.values() if config.objective else ()), *config.funnel],
        }
