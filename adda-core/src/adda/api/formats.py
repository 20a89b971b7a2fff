"""How other programs' data gets into a run, and how a run's gets out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adda.problem import Design, Outputs, Space
from adda.record.record import Record


@dataclass(frozen=True)
class Columns:
    """The columns wanted from a table. `outputs` must be there and hold numbers, and `optional` ones may be absent."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    optional: Sequence[str]
    space: Space


@dataclass(frozen=True)
class Reader:
    """Reads a file that `prior` lists, as each row's inputs and outputs. It raises `StudyError` for a bad file.

    A file goes to the reader that is named for its ending, such as "parquet", and otherwise to "table".
    """

    name: str
    read: Callable[[Path, Columns], Iterable[tuple[Design, Outputs]]]
    purpose: str = ""


@dataclass(frozen=True)
class Exporter:
    """A method that `load_run(...)` gains under this name. It gives the run in another library's form."""

    name: str
    export: Callable[[Record], Any]
    purpose: str = ""
