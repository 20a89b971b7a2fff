"""A close that a run had before it was resumed."""

from dataclasses import dataclass
from typing import Any

from adda.events import CloseKept, RunStarted, Status

DELIVERABLES = "deliverables"


@dataclass(frozen=True)
class Close:
    """An answer that the run once gave, under the settings in `start`. `headline_id` is the one that Done named.

    `kept` is None if the run was resumed under record format 1, which kept no files.
    """

    status: Status
    reason: str
    summary: str | None
    reviewed_by: str | None
    headline_id: str | None
    deliverables: dict[str, str]
    published: dict[str, str]
    start: RunStarted
    kept: CloseKept | None

    @property
    def files(self) -> list[tuple[str, str]]:
        """The label of each file that was kept for the user, and its path in the run's folder."""
        if not (kept := self.kept):
            return []
        named = [*self.published.items(), *(("Deliverable", f"{DELIVERABLES}/{name}") for name in self.deliverables)]
        return [
            (label, f"{kept.folder}/{path}")
            for label, path in named
            if any(f"{name}/".startswith(f"{path}/") for name in kept.files)
        ]

    def as_status(self) -> dict[str, Any]:
        """Its entry in run_status.json."""
        return {
            "status": self.status,
            "reason": self.reason,
            "reviewed_by": self.reviewed_by,
            "summary": self.summary,
            "headline": self.kept and self.kept.headline,
            "folder": self.kept and self.kept.folder,
            "files": [path for _, path in self.files],
        }
