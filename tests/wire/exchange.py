"""What a server's `answer` is given and may return, in neither wire format."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Step(NamedTuple):
    tool: str
    arguments: dict
    result: str


@dataclass
class Request:
    """`turns` counts the model's replies so far, with or without calls. `body` and `headers` are as they came."""

    system: str
    tools: list[str]
    opening: str
    history: list[Step]
    turns: int
    model: str
    body: dict = field(repr=False)
    headers: dict = field(repr=False)


class Call(NamedTuple):
    """Arguments that are a string are sent as they are. With no id, the server makes one."""

    tool: str
    arguments: dict | str
    id: str | None = None


@dataclass
class Say:
    """A reply in full. `answer` may return just its text, or just its calls.

    `stop` is the format's own stop reason, or "cut" for its output limit. `tokens` replaces the count of the prompt,
    and `usage=False` reports none. `broken` stops the stream just before its stop reason: "end" closes it cleanly,
    "drop" cuts the connection, "stall" falls silent, and "overload" sends an error event.
    """

    calls: list = ()
    text: str | None = None
    thinking: str | None = None
    stop: str | None = None
    tokens: int | None = None
    usage: bool = True
    broken: str | None = None


@dataclass
class Fail:
    """An HTTP error."""

    status: int
    message: str = "The server is in trouble."
    code: str | None = None
    retry_after: str | None = None


@dataclass
class Raw:
    """Stream events, exactly as given."""

    events: list


class Hang:
    """No answer until the server closes."""
