"""The record as lines that a person can follow."""

from adda import events
from adda.events import Event
from adda.record.describe import plural
from adda.record.record import Record
from adda.terminal.text import one_line


class Activity:
    """Who is working: for each open session, its agent and its latest tool."""

    def __init__(self) -> None:
        self.sessions: dict[str, tuple[str, str]] = {}

    def apply(self, event: Event) -> None:
        match event.kind:
            case events.SessionStarted.kind:
                started = events.SessionStarted.of(event)
                self.sessions[started.name] = started.agent, "starting"
            case events.ToolCalled.kind if (call := events.ToolCalled.of(event)).session in self.sessions:
                self.sessions[call.session] = self.sessions[call.session][0], call.name
            case events.SessionEnded.kind:
                self.sessions.pop(events.SessionEnded.of(event).name, None)
            case events.RunEnded.kind:
                self.sessions.clear()


def narrate(record: Record, event: Event) -> str | None:
    """An event as one line, if it is worth telling. A plugin's event is told if it has a `line`."""
    line = _line(record, event)
    return one_line(line, 160) if line else None


def _line(record: Record, event: Event) -> str | None:
    match event.kind:
        case events.EvaluationStarted.kind | events.EvaluationEnded.kind:
            return None
        case events.RunStarted.kind:
            start = events.RunStarted.of(event)
            players = ", ".join(dict.fromkeys(start.players.values()))
            return f"{start.study}: graph {start.graph}, played by {players}, sandbox {start.sandbox}"
        case events.RunResumed.kind:
            again = events.RunResumed.of(event)
            return f"{again.study}: resumed" + (f"; changed: {', '.join(again.changed)}" if again.changed else "")
        case events.RunStopping.kind:
            return "Asked to stop: letting running evaluations finish"
        case events.PriorRead.kind:
            prior = events.PriorRead.of(event)
            return f"Prior: {plural(len(prior.rows), 'row')} from {prior.source}"
        case events.StoreDeclared.kind if (store := events.StoreDeclared.of(event)).loader:
            return f"An agent's evaluator is registered as {store.name}, revision {store.revision}"
        case events.DesignTested.kind if not (tested := events.DesignTested.of(event)).counts:
            return f"{tested.id} is confirmed" if tested.confirmed else f"{tested.id} could not be confirmed"
        case events.DelegationStarted.kind:
            new = events.DelegationStarted.of(event)
            return f"{new.id} {new.source} -> {new.target}: {new.intent}"
        case events.DelegationEnded.kind:
            ended = events.DelegationEnded.of(event)
            rows = record.evaluations.by_delegation[ended.id]
            lost = sum(row.state != "ok" for row in rows)
            return f"{ended.id} {ended.state}, {plural(len(rows))}" + (f" ({lost} with no result)" if lost else "")
        case events.GateRuled.kind if (gate := events.GateRuled.of(event)).on == "close" and gate.ruling == "pass":
            return f"Passed: {gate.name}"
        case events.CloseDeclined.kind:
            declined = events.CloseDeclined.of(event)
            return "Asked to close" if declined.rung == events.Rung.SECOND_CALL else declined.message
        case events.ReviewEnded.kind:
            review = events.ReviewEnded.of(event)
            return f"Review by {review.reviewed_by}: {review.verdict or 'no verdict'} {'; '.join(review.findings)}"
        case events.Diagnostic.kind if (diagnostic := events.Diagnostic.of(event)).event != "ERROR_RETURN":
            return f"{diagnostic.event}: {diagnostic.message}"
    return str(event.data.get("line", ""))
