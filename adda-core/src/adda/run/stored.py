"""Opens a run, finished or not, for reading."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adda.api.errors import Finding, StudyError
from adda.record.chain import FORMAT, RECORD, read_chain
from adda.record.evaluations import Result
from adda.record.record import Record
from adda.record.views import table
from adda.run.folder import find_run, host_is_gone

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Run:
    """A run as its record stood when it was opened. All that it gives is computed from that record."""

    run_dir: Path
    record: Record = field(compare=False)

    @property
    def status(self) -> str:
        """RUNNING, GATED, UNGATED or FAILED."""
        return self.record.outcome.status

    @property
    def reason(self) -> str:
        return self.record.outcome.reason

    @property
    def headline(self) -> Result | None:
        return self.record.headline

    @property
    def best(self) -> Result | None:
        return self.record.evaluations.best()

    def evaluations(self) -> pandas.DataFrame:
        """One row for each evaluation, with the columns of evaluations.csv."""
        import pandas

        header, rows = table(self.record)
        return pandas.DataFrame(rows, columns=header)

    def __repr__(self) -> str:
        return f"Run(status={self.status!r}, headline={self.headline!r}, run_dir={str(self.run_dir)!r})"


def load_run(path: str | Path | None = None) -> Run:
    """A run, or a study's newest. In an agent's code, no path means the run that it is part of."""
    run_dir = find_run(os.environ.get("ADDA_RUN_DIR", ".") if path is None else path)
    # Asked before reading: a host that ends in between has then written its own last events.
    gone = host_is_gone(run_dir)
    record = Record(event for event, _ in read_chain(run_dir / RECORD))
    if not record.events:
        raise StudyError(Finding(f"{run_dir / RECORD} is empty: the run never began.", "Run the study again."))
    if (found := record.events[0].data["format"]) != FORMAT:
        raise StudyError(Finding(f"{run_dir} has format {found}, and this adda reads {FORMAT}.", "Upgrade adda."))
    if gone and record.outcome.status == "RUNNING":
        for kind, data in list(loose_ends(record)):
            record.suppose(kind, **data)
        record.suppose("run.ended", status="FAILED", reason="adda was killed before it could close the run")
    return Run(run_dir, record)


def loose_ends(record: Record) -> Iterator[tuple[str, dict[str, Any]]]:
    """The events that close whatever a host left open."""
    for row in record.evaluations.rows:
        if row.state == "running":
            yield "evaluation.ended", {"id": row.id, "state": "interrupted", "reason": "the run ended"}
    for delegation in record.delegations.running():
        yield "delegation.ended", {"id": delegation.id, "state": "cancelled", "summary": ""}
