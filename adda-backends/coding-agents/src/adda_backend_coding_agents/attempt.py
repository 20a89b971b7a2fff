"""One start of a runtime, until it exits or the session is over."""

import asyncio
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from adda.backends import AgentStuck, BackendError, Session, ToolResult, Usage
from adda.system import running, scratch_folder
from adda_backend_coding_agents.program import Program
from adda_backend_coding_agents.server import serving

_SECONDS_TO_REPORT_USAGE = 30
_Call = tuple[str, dict[str, Any], asyncio.Future[ToolResult]]


class Attempt:
    """Tools run in the session's own task, so that their errors and a cancellation reach it as with any backend."""

    def __init__(self, runtime: Program, session: Session, most_calls: int) -> None:
        self._runtime, self._session, self._most_calls = runtime, session, most_calls
        self._inbox = asyncio.Queue[_Call | bytes]()
        self._who, self._failure, self._counted = f"{session.seat.backend}/{session.seat.model}", "", False
        self.calls, self.said = 0, ""

    async def play(self) -> None:
        session, program = self._session, self._runtime.find()
        assert program
        with scratch_folder() as folder, (folder / "errors").open("w+", errors="replace") as errors:
            (folder / "prompt.md").write_text(session.seat.prompt, encoding="utf-8")
            # A runtime would attach any file that the message mentions as @path, hidden or not.
            opening = session.opening().replace("@", "\N{WORD JOINER}@")
            (folder / "opening").write_text(opening, encoding="utf-8", errors="replace")
            (empty := folder / "empty").mkdir()
            server = [sys.executable, "-I", "-S", str(Path(__file__).with_name("bridge.py")), str(folder / "mcp")]
            launch = await self._runtime.launch(program, session.seat, folder, server)
            place = {"cwd": empty, "env": {**os.environ, "PWD": str(empty), **launch.env}, "limit": 1 << 26}
            with (folder / "opening").open("rb") as stdin:
                async with (
                    serving(session.seat, folder / "mcp", self._ask),
                    running(launch.command, stdin=stdin, stdout=PIPE, stderr=errors, **place) as process,
                ):
                    code = await self._follow(process)
            if not self._counted and (self.calls or self.said):
                session.count(Usage())
            if not session.finished and (code or self._failure):
                errors.seek(0)
                cause = self._failure or errors.read().strip()[-500:] or f"exit code {code}"
                raise BackendError(f"{self._who} failed: {cause.rstrip('.')}. Mend that, and resume the run.")

    async def _ask(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        self._inbox.put_nowait((tool, arguments, answer := asyncio.Future[ToolResult]()))
        return await answer

    async def _listen(self, stdout: asyncio.StreamReader) -> None:
        try:
            async for line in stdout:
                self._inbox.put_nowait(line)
        finally:
            self._inbox.put_nowait(b"")

    async def _follow(self, process: asyncio.subprocess.Process) -> int | None:
        assert process.stdout
        session, limits = self._session, self._session.study.config.runtime
        listening, deadline = asyncio.create_task(self._listen(process.stdout)), time.monotonic() + limits.model_timeout
        try:
            while True:
                try:
                    message = await asyncio.wait_for(self._inbox.get(), deadline - time.monotonic())
                except TimeoutError:
                    self._failure = f"it made no progress within {limits.model_timeout:g} s (runtime.model_timeout)"
                    return None
                if isinstance(message, bytes):
                    if not message:
                        return await process.wait()
                    self._hear(message)
                elif session.finished:
                    return None
                else:
                    await self._call(*message)
                    deadline = time.monotonic() + (
                        _SECONDS_TO_REPORT_USAGE if session.finished else limits.model_timeout
                    )
        finally:
            listening.cancel()
            await asyncio.wait([listening])

    async def _call(self, tool: str, arguments: dict[str, Any], answer: asyncio.Future[ToolResult]) -> None:
        self.calls += 1
        if self.calls > self._most_calls:
            raise AgentStuck(f"{self._session.seat.agent} had not finished within runtime.max_turns tool calls.")
        result = await self._session.call(tool, arguments)
        if not answer.done():
            answer.set_result(result)

    def _hear(self, line: bytes) -> None:
        with suppress(json.JSONDecodeError):
            if isinstance(event := json.loads(line.decode(errors="replace")), dict):
                news = self._runtime.read(event)
                self._failure = news.failure[:500] or self._failure
                if news.text:
                    self.said = news.text.strip()
                    self._session.log("assistant", text=news.text)
                if news.usage:
                    self._counted = True
                    self._session.count(news.usage)
