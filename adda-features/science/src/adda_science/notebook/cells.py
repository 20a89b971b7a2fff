"""The cells that agents wrote, and the notebook's last execution, as a fold."""

from dataclasses import dataclass
from typing import Any

from adda import Event


@dataclass(frozen=True)
class Cell:
    name: str
    kind: str
    source: str
    generated: bool = False


class Draft:
    def __init__(self) -> None:
        self.cells: dict[str, Cell] = {}
        self.execution: dict[str, Any] | None = None
        self.published: list[dict[str, Any]] = []

    def apply(self, event: Event) -> None:
        if event.kind == "notebook.cell" and event.data["source"]:
            self.cells[event.data["name"]] = Cell(**event.data)
        elif event.kind == "notebook.cell":
            del self.cells[event.data["name"]]
        elif event.kind == "notebook.executed":
            self.execution = event.data
        elif event.kind == "notebook.published":
            self.published.append(event.data)
