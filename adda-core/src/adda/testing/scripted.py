"""A backend whose agents follow scripts, through the same tools and gates as a model."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adda.api.backend import Backend, Session


@dataclass(frozen=True)
class Call:
    """One call that a script made, and the text that it got."""

    agent: str
    tool: str
    arguments: Mapping[str, Any]
    result: str


class Player:
    """One agent in a script's hands: `await agent.Query(limit=3)` calls a tool and gives what a model would get."""

    def __init__(self, session: Session, calls: list[Call]) -> None:
        self.session, self.opening, self._calls = session, session.opening(), calls

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Call a tool by its name."""
        text = (await self.session.call(tool, arguments)).text
        self._calls.append(Call(self.session.seat.agent, tool, arguments, text))
        return text

    def __getattr__(self, tool: str) -> Callable[..., Awaitable[str]]:
        return lambda **arguments: self.call(tool, arguments)


Script = Callable[[Player], Awaitable[object]] | Sequence[tuple[str, Mapping[str, Any]]]


class ScriptedBackend(Backend):
    """Plays each agent from the script of its name: an async function of a `Player`, or (tool, arguments) pairs.

    A script is played once for each of that agent's sessions. A worker whose script leaves its session open
    reports, and a reviewer that has no script passes anything. `calls` keeps every call, with its result.
    """

    name = "scripted"
    default_model = "script"
    takes_model = False

    def __init__(self, **scripts: Script) -> None:
        self._scripts = scripts
        self.calls: list[Call] = []
        self.openings: list[tuple[str, str]] = []

    def results(self, tool: str) -> list[str]:
        """What each call of this tool returned, in order."""
        return [call.result for call in self.calls if call.tool == tool]

    async def run(self, session: Session) -> None:
        player, script = Player(session, self.calls), self._scripts.get(session.seat.agent, ())
        self.openings.append((session.seat.agent, player.opening))
        if callable(script):
            await script(player)
        else:
            for tool, arguments in script:
                if not session.finished:
                    await player.call(tool, arguments)
        if not session.finished and session.ending == "Report":
            await player.Report(summary="Done as asked.", least_sure="nothing", friction="nothing")
        elif session.ending == "Verdict" and session.seat.agent not in self._scripts:
            await player.Verdict(verdict="PASS", findings=[])
