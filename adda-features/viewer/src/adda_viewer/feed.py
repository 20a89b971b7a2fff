"""One run, as updates to a page. An update takes time in proportion to the events that it brings."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from adda import Panel, Record, events
from adda.events import Event
from adda.formatting import narrate
from adda.results import Follower
from adda_viewer.rows import changed_rows, steps
from adda_viewer.sessions import Sessions
from adda_viewer.summary import summary

# The table and the timeline show these.
_SHOWN_ELSEWHERE = {
    each.kind
    for each in (
        events.EvaluationStarted,
        events.EvaluationEnded,
        events.PriorRead,
        events.ToolCalled,
        events.SessionStarted,
        events.SessionEnded,
        events.ModelCalled,
        events.DollarsReserved,
        events.DollarsSettled,
    )
}
# These can change what is said of any earlier row.
_UPHEAVALS = {each.kind for each in (events.StoreDeclared, events.PriorRead, events.ProblemDeclared, events.RunResumed)}


class Kinds(set[str]):
    def apply(self, event: Event) -> None:
        self.add(event.kind)


class Feed:
    def __init__(self, follower: Follower, panels: Sequence[Panel]) -> None:
        self._follower, self._panels = follower, panels
        self.run_dir, self.record, self._epoch = follower.run_dir, Record(), ""

    def catch_up(self) -> None:
        record = self._follower.read().record
        if record is not self.record:
            self.record, self._epoch = record, secrets.token_hex(8)

    def since(self, cursor: str) -> dict[str, Any]:
        """With `whole`, the page drops what it has."""
        record, (epoch, _, position) = self.record, cursor.partition(".")
        seen = int(position) if epoch == self._epoch and position.isdecimal() and len(position) < 20 else 0
        if seen and any(event.kind in _UPHEAVALS for event in record.after(seen)):
            seen = 0
        new, sessions = record.after(seen), record.fold(Sessions)
        return {
            "run": self.run_dir.name,
            "cursor": f"{self._epoch}.{record.seq}",
            "whole": not seen,
            "summary": summary(record),
            "panels": [{"name": panel.name, "kinds": list(panel.kinds)} for panel in self.panels()],
            "rows": changed_rows(record, new if seen else None),
            "steps": steps(record, seen),
            "sessions": sessions.changed_after(seen),
            "agents": sessions.agents,
            "events": [
                {**event._asdict(), "line": narrate(record, event)}
                for event in new
                if event.kind not in _SHOWN_ELSEWHERE
            ],
        }

    def panels(self) -> list[Panel]:
        kinds = self.record.fold(Kinds)
        return [panel for panel in self._panels if not panel.kinds or not kinds.isdisjoint(panel.kinds)]

    def panel(self, name: str) -> list[dict[str, Any]]:
        try:
            blocks = [block for panel in self.panels() if panel.name == name for block in panel.show(self.record)]
            return [{"block": type(block).__name__, **asdict(block)} for block in blocks]
        except Exception as error:  # noqa: BLE001
            # A plugin's fault costs its own tab, and is shown there.
            return [{"block": "Problem", "text": f"The plugin that draws this failed: {type(error).__name__}: {error}"}]
