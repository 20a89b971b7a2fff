"""What the runtimes share: each is a program that takes a prompt, calls MCP tools and prints JSON events."""

import asyncio
import shutil
from abc import abstractmethod
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from adda import Finding, Study
from adda.backends import AgentStuck, Backend, Seat, Session
from adda.system import run_process
from adda_backend_coding_agents.program import Launch, News

# Delegate returns only when the work is done. This is just under the longest timer that JavaScript has.
TOOL_SECONDS = 2_000_000
DEFAULT_MODEL = "default"
_IDLE_STARTS = 3


class Runtime(Backend):
    """`bundled` is a Python package and the path in it of its own copy of the program, which is tried first."""

    default_model: str | None = DEFAULT_MODEL
    program: str
    install: str
    bundled: tuple[str, str] | None = None
    login: str

    @abstractmethod
    async def launch(self, program: str, seat: Seat, folder: Path, server: list[str]) -> Launch:
        """`server` is the command of adda's MCP server. `folder` is private, and holds the system prompt, prompt.md."""

    @abstractmethod
    def read(self, event: dict[str, Any]) -> News: ...

    def login_check(self) -> Sequence[str]:
        """Arguments with which the program exits 0 only if it has credentials."""
        return ["--version"]

    def find(self) -> str | None:
        spec = self.bundled and find_spec(self.bundled[0])
        if self.bundled and spec and spec.origin and (own := Path(spec.origin).parent / self.bundled[1]).is_file():
            return str(own)
        return shutil.which(self.program)

    async def check(self, study: Study, seats: Sequence[Seat]) -> Sequence[Finding]:
        who, without = f'Backend "{self.name}"', "To run with no model, use `--backend autopilot`."
        if not (program := self.find()):
            return [Finding(f"{who} needs the program `{self.program}`.", f"Install it: `{self.install}`. {without}")]
        if any(seat.base_url for seat in seats):
            return [Finding(f"{who} takes no base_url.", f"Remove it, and choose the server in {self.program} itself.")]
        checked, _ = await asyncio.gather(
            run_process([program, *self.login_check()], 60, cwd="/"),
            asyncio.to_thread(import_module, "adda_backend_coding_agents.attempt"),
        )
        return (
            [Finding(f"{who} has no usable credentials.", f"Run `{self.login}`. {without}")] if checked.problem else []
        )

    async def run(self, session: Session) -> None:
        """A runtime that stops early is started afresh from the record."""
        from adda_backend_coding_agents.attempt import Attempt

        calls = idle = 0
        while not session.finished:
            attempt = Attempt(self, session, session.study.config.runtime.max_turns - calls)
            await attempt.play()
            if not session.finished and not session.ending:
                return session.finish(attempt.said or None)
            calls, idle = calls + attempt.calls, 0 if attempt.calls else idle + 1
            if idle >= _IDLE_STARTS and not session.finished:
                said = f"It last said: {attempt.said[-400:]!r}"
                raise AgentStuck(f"{session.seat.agent} answered {idle} times without calling a tool. {said}")
            if not session.finished:
                session.context.warn(f"You stopped early. Go on, and end with {session.ending}.")
        return None
