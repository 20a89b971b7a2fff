"""The closing ladder as the latest call of Done climbed it. A rung is passed only where the record shows it."""

from dataclasses import dataclass

from adda import events
from adda.events import Event, Rung

_BEFORE_REQUEST: dict[str, str] = {
    Rung.IN_FLIGHT: "Nothing in flight",
    Rung.INTERVIEW: "Exit interview",
    Rung.REQUEST: "Headline and deliverables",
}
_STATES = {"pass": "passed", "note": "noted", "hold": "stopped", "refuse": "stopped"}


@dataclass
class ShownRung:
    """One line of the ladder. `state` is ahead, current, passed, noted or stopped."""

    label: str
    state: str = "ahead"
    message: str | None = None


class Ladder:
    def __init__(self) -> None:
        self.attempts = 0
        self._gates: list[list[str]] = []
        self._reviewer: str | None = None
        self._rungs: dict[str, ShownRung] = {}
        self._climbing = False

    def apply(self, event: Event) -> None:
        match event.kind:
            case events.EvaluationStarted.kind | events.EvaluationEnded.kind:
                pass
            case events.RunStarted.kind | events.RunResumed.kind:
                start = events.RunStarted.of(event)
                self._gates, self._reviewer, self.attempts = start.closing_gates, start.reviewer, 0
                self._begin(climbing=False)
            case events.ToolCalled.kind if events.ToolCalled.of(event).name == "Done":
                self.attempts += 1
                self._begin(climbing=True)
            case events.CloseRequested.kind:
                self._reach(Rung.REQUEST, "passed")
            case events.GateRuled.kind:
                gate = events.GateRuled.of(event)
                if (key := f"{gate.on} {gate.name}") in self._rungs:
                    self._reach(key, _STATES[gate.ruling], gate.message)
            case events.CloseDeclined.kind:
                declined = events.CloseDeclined.of(event)
                if declined.rung in self._rungs:
                    self._reach(declined.rung, "stopped", declined.message)
                self._climbing = False
            case events.SessionStarted.kind if self._climbing:
                if events.SessionStarted.of(event).position == "reviewer":
                    self._reach("review", "current")
            case events.ReviewEnded.kind:
                review = events.ReviewEnded.of(event)
                said = "\n".join([review.verdict or "No verdict", *review.findings])
                self._reach("review", "passed" if review.verdict == "PASS" else "stopped", said)
                self._climbing = False
            case events.RunEnded.kind:
                if self._rungs["review"].state == "current":
                    self._reach("review", "stopped", events.RunEnded.of(event).reason)
                self._climbing = False

    def rungs(self) -> list[ShownRung]:
        return list(self._rungs.values())

    def _begin(self, climbing: bool) -> None:
        def gates(moment: str) -> dict[str, str]:
            return {f"{on} {name}": name[:1].upper() + name[1:] for on, name in self._gates if on == moment}

        review = f"Review by the {self._reviewer}" if self._reviewer else "Review (this graph has no reviewer)"
        labels = {
            **_BEFORE_REQUEST,
            **gates("Done"),
            Rung.SECOND_CALL: "Second call",
            **gates("close"),
            "review": review,
        }
        self._rungs, self._climbing = {key: ShownRung(label) for key, label in labels.items()}, climbing

    def _reach(self, key: str, state: str, message: str | None = None) -> None:
        """The first rung that objects ends an attempt, so to reach one is to have passed those below it."""
        for earlier, rung in self._rungs.items():
            if earlier == key:
                rung.state, rung.message = state, message
                return
            if rung.state == "ahead":
                rung.state = "passed"
