"""What plays an agent, and the messages that pass between a chat model and adda."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from adda.api.context import Context
from adda.api.seat import Seat
from adda.errors import Finding
from adda.record.delegations import Delegation
from adda.record.record import Record
from adda.study.study import Study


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
    """A model's call of a tool.

    A backend may pass it on as it came. In a history the id is unique, the name plain, the arguments a mapping.
    """

    id: str
    name: str
    arguments: Mapping[str, Any] | str


@dataclass(frozen=True)
class ToolResult:
    """What a model is shown of a call: `text`. `answer` is the tool's own part of it, without adda's notes."""

    text: str
    is_error: bool = False
    answer: str = ""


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


@dataclass
class Reservation:
    """Dollars set aside for one model call. Send its `conversation`, and set `cost` once that is known."""

    conversation: Conversation
    cost: float | None = None


class Session(ABC):
    """One agent's task, as its backend is given it. Read `seat` and `opening()`, then call tools until `finished`.

    `ending` is the tool that finishes it: Done, Report or Verdict. An advisor has none, and may answer in words.
    """

    context: Context
    ending: str | None

    @property
    def seat(self) -> Seat:
        """The agent's prompt, tools and model."""
        return self.context.seat

    @property
    def study(self) -> Study:
        """The brief and the config."""
        return self.context.study

    @property
    def record(self) -> Record:
        """The run's record as it now stands."""
        return self.context.record

    @property
    def delegation(self) -> Delegation | None:
        """The delegation that this session carries out, if any."""
        return self.context.delegation

    @property
    def time_left(self) -> float | None:
        """Seconds of the study's `budget`, below zero once it is passed."""
        return self.context.time_left

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether the session is over."""

    @abstractmethod
    def opening(self) -> str:
        """The first message: the brief, what the record now holds, and the task."""

    @abstractmethod
    async def call(self, tool: str, arguments: Mapping[str, Any] | str = "") -> ToolResult:
        """Validate a call, pass its gates and run it. All that the result tells of is durable by then."""

    @abstractmethod
    def reserve(self, conversation: Conversation) -> AbstractContextManager[Reservation]:
        """Set aside, from `budget_usd`, the most that one model call can cost."""

    @abstractmethod
    def count(self, usage: Usage) -> float | None:
        """Record one model call, and give its cost if that is known."""

    @abstractmethod
    def log(self, role: str, **content: Any) -> None:
        """Add to this session's transcript. Tool calls and their results are added without this."""

    @abstractmethod
    def finish(self, answer: Any) -> None:
        """End an advisor's session with its words."""


class Backend(ABC):
    """Plays agents. One instance serves many sessions at once, so it keeps no state of a run.

    One that `keeps_to_budget` leaves room in `eval_budget` for confirming the answer, so the host never passes it.
    """

    name: str
    default_model: str | None = None
    takes_model: bool = True
    keeps_to_budget: bool = False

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
