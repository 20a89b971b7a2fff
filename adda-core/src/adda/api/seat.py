"""One agent as it will run."""

from dataclasses import dataclass
from typing import Any

from adda.events import Position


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
        """Whether it has a tool of that name."""
        return any(schema.name == tool for schema in self.tools)
