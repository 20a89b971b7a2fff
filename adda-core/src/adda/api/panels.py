"""What a plugin adds to the viewer. It is all data, and is shown as text."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from adda.record.record import Record

Cell = str | float | None


@dataclass(frozen=True)
class Card:
    """One thing, such as a hypothesis or a note.

    `label` is a badge in the colour of `tone`. `code` is set in a fixed width, and coloured if it is a diff.
    The card links to the rows that its `delegations` made.
    """

    title: str
    text: str = ""
    facts: Mapping[str, Cell] = field(default_factory=dict)
    code: str = ""
    id: str | None = None
    label: str | None = None
    tone: Literal["good", "warn", "bad", "live"] | None = None
    delegations: Sequence[str] = ()


@dataclass(frozen=True)
class Grid:
    """A table."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Panel:
    """A tab of `adda view`, shown for runs that hold an event of one of these `kinds` or, given none, for all.

    Where such an event has an `id` like H1, that word becomes a link to the card with the same `id`.
    """

    name: str
    show: Callable[[Record], Sequence[Card | Grid]]
    kinds: Collection[str] = ()
