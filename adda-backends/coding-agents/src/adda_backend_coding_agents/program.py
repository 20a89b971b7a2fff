"""How a runtime's program is started, and what its events say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from adda.backends import Seat, Usage


@dataclass(frozen=True)
class Launch:
    """A command line, and what to add to its environment."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class News:
    """What one of a runtime's events says. `failure` is an error that ends its work."""

    text: str = ""
    usage: Usage | None = None
    failure: str = ""


class Program(Protocol):
    """What an attempt needs of a `Runtime`."""

    program: str
    login: str

    def find(self) -> str | None: ...

    async def launch(self, program: str, seat: Seat, folder: Path, server: list[str]) -> Launch: ...

    def read(self, event: dict[str, Any]) -> News: ...
