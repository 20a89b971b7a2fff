"""What plays an agent, and the messages that pass between a chat model and adda."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from adda.api.declarations import Position
from adda.api.errors import Finding

if TYPE_CHECKING:
    from adda.agents.session import Session
    from adda.study.study import Study


@dataclass(frozen=True)
class ToolSchema:
    """A tool as a model sees it. `parameters` is a JSON Schema with no references."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Seat:
    """One agent as it will run: its final prompt and tools, and who plays it."""

    agent: str
    position: Position
    prompt: str
    tools: tuple[ToolSchema, ...]
    backend: str
    model: str
    base_url: str | None

    def holds(self, tool: str) -> bool:
        return any(schema.name == tool for schema in self.tools)


@dataclass(frozen=True)
class Usage:
    """What one model call used. None is unknown, never zero.

    `input_tokens` includes those read from a cache (`cached_tokens`) and those written to one.
    """

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cache_write_tokens: int | None = None


@dataclass(frozen=True)
class ToolCall:
    """A backend may pass it on as it came. In a history the id is unique, the name plain, the arguments a mapping."""

    id: str
    name: str
    arguments: Mapping[str, Any] | str


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Reply:
    """What the model said. `cut` means that it hit its output limit. `native` is the backend's own to replay."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    cut: bool = False
    native: Any = None


@dataclass(frozen=True)
class Turn:
    """A reply and adda's answer: one result for each call or, if there was no call, a reminder."""

    reply: Reply
    results: tuple[ToolResult, ...] = ()
    reminder: str = ""


@dataclass(frozen=True)
class Conversation:
    """One request to a chat model: `seat.prompt`, the opening user message, then the turns so far.

    `patience` is the seconds of silence after which to give up this try. `max_output` limits the reply's tokens.
    """

    seat: Seat
    opening: str
    turns: tuple[Turn, ...] = ()
    patience: float = 600
    max_output: int | None = None


class Backend(ABC):
    """Plays agents. One instance serves many sessions at once, so it keeps no state of a run."""

    name: str
    default_model: str | None = None
    takes_model: bool = True

    async def check(self, study: Study, seats: Sequence[Seat]) -> Sequence[Finding]:
        """What would stop this backend from playing these seats. It must cost nothing."""
        return ()

    def price(self, seat: Seat, usage: Usage) -> float | None:
        """The list price of a call in US dollars, if there is one."""
        return None

    def caveat(self, seats: Sequence[Seat]) -> str | None:
        """What every reader of the result should be told, given that this backend played these seats."""
        return None

    @abstractmethod
    async def run(self, session: Session) -> None:
        """Call the session's tools until it is finished."""
