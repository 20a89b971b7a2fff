"""The events that the default graph's features add to the record. A `line` is what the terminal shows."""

from typing import Any, Self

from adda.events import Event, EventData


class StatementReviewed(EventData, kind="statement.reviewed"):
    """The brief was reviewed. `gaps` is None if the reviewer gave no list."""

    gaps: list[dict[str, str]] | None
    comment: str
    line: str = ""


class HypothesisProposed(EventData, kind="hypothesis.proposed"):
    """A prediction was registered."""

    id: str
    statement: str
    prediction: str
    falsification_criterion: str
    check: dict[str, Any] | None
    line: str = ""


class HypothesisUpdated(EventData, kind="hypothesis.updated"):
    """A hypothesis got a verdict, which cites these delegations."""

    id: str
    status: str
    comment: str
    evidence: list[str]
    line: str = ""


class RefereeRuled(EventData, kind="referee.ruling"):
    """The referee judged a verdict. `sound` is None if it gave no ruling."""

    hypothesis: str
    sound: bool | None
    reason: str
    line: str = ""


class MilestoneClosed(EventData, kind="milestone.set"):
    """A milestone was done or skipped."""

    id: str
    status: str
    note: str


class MilestonesReminded(EventData, kind="milestone.reminded"):
    """The first delegation to this namespace was held, since milestones were open."""

    namespace: str | None


class MonitorLooked(EventData, kind="monitor.looked"):
    """The monitors have seen this delegation's evaluations so far."""

    delegation: str | None


class CatalogueQueried(EventData, kind="literature.query"):
    """A request to an online catalogue took its turn, to be sent `at` that time."""

    to: str
    at: float
    query: str


class SourceRetrieved(EventData, kind="literature.retrieved"):
    """An agent was shown this text of a source."""

    id: str
    address: str
    title: str
    page: int
    text: str


class CellWritten(EventData, kind="notebook.cell"):
    """An agent wrote a cell of the notebook or, with an empty `source`, removed it. `cell_type` is stored as `kind`."""

    name: str
    cell_type: str
    source: str

    @classmethod
    def of(cls, event: Event) -> Self:
        """The record calls `cell_type` "kind", which is taken here by the kind of event."""
        return cls(event.data["name"], event.data["kind"], event.data["source"])

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.cell_type, "source": self.source}


class NotebookExecuted(EventData, kind="notebook.executed"):
    """The notebook was executed. `problem` is None if it reproduced, and `shown` has each code cell's output."""

    fingerprint: str
    problem: str | None
    shown: dict[str, str]


class NotebookPublished(EventData, kind="notebook.published"):
    """pipeline.ipynb was written, with this digest of its cells and their text."""

    digest: str
    reproduces: bool


class NotebookSetAside(EventData, kind="notebook.set_aside"):
    """A notebook that the user may have edited was renamed, not overwritten."""

    line: str
