"""The cells that agents wrote, and the notebook's last execution, as a fold."""

from dataclasses import dataclass

from adda.events import Event
from adda_science.events import CellWritten, NotebookExecuted, NotebookPublished


@dataclass(frozen=True)
class Cell:
    name: str
    kind: str
    source: str
    generated: bool = False


class Draft:
    """The agents' cells by name, the notebook's last execution, and each time that it was published."""

    def __init__(self) -> None:
        self.cells: dict[str, Cell] = {}
        self.execution: NotebookExecuted | None = None
        self.published: list[NotebookPublished] = []

    def apply(self, event: Event) -> None:
        if event.kind == CellWritten.kind:
            written = CellWritten.of(event)
            if written.source:
                self.cells[written.name] = Cell(written.name, written.cell_type, written.source)
            else:
                del self.cells[written.name]
        elif event.kind == NotebookExecuted.kind:
            self.execution = NotebookExecuted.of(event)
        elif event.kind == NotebookPublished.kind:
            self.published.append(NotebookPublished.of(event))
