"""The record as lines that a person can follow."""

from adda.record.chain import Event
from adda.record.describe import plural
from adda.record.record import Record
from adda.terminal.plain import one_line


class Activity:
    """Who is working: for each open session, its agent and its latest tool."""

    def __init__(self) -> None:
        self.sessions: dict[str, tuple[str, str]] = {}

    def apply(self, event: Event) -> None:
        data = event.data
        if event.kind == "session.started":
            self.sessions[data["name"]] = data["agent"], "starting"
        elif event.kind == "tool" and data["session"] in self.sessions:
            self.sessions[data["session"]] = self.sessions[data["session"]][0], data["name"]
        elif event.kind == "run.ended":
            self.sessions.clear()
        elif event.kind == "session.ended":
            self.sessions.pop(data["name"], None)


def narrate(record: Record, event: Event) -> str | None:
    """A plugin's event is shown if it has a `line`."""
    data = event.data
    match event.kind:
        case "run.started":
            players = ", ".join(dict.fromkeys(data["players"].values()))
            line = f"{data['study']}: graph {data['graph']}, played by {players}, sandbox {data['sandbox']}"
        case "run.resumed":
            changed = f"; changed: {', '.join(data['changed'])}" if data["changed"] else ""
            line = f"{data['study']}: resumed{changed}"
        case "prior":
            line = f"Prior: {plural(len(data['rows']), 'row')} from {data['source']}"
        case "store" if data.get("loader"):
            line = f"An agent's evaluator is registered as {data['name']}, revision {data['revision']}"
        case "delegation.started":
            line = f"{data['id']} {data['source']} -> {data['target']}: {data['intent']}"
        case "delegation.ended":
            rows = record.evaluations.by_delegation[data["id"]]
            lost = sum(row.state != "ok" for row in rows)
            line = f"{data['id']} {data['state']}, {plural(len(rows))}" + f" ({lost} with no result)" * bool(lost)
        case "gate" if data["on"] == "close" and data["ruling"] == "pass":
            line = f"Passed: {data['name']}"
        case "close.declined":
            line = "Asked to close" if data["rung"] == "two-shot" else data["message"]
        case "review.ended":
            line = f"Review by {data['reviewed_by']}: {data['verdict'] or 'no verdict'} {'; '.join(data['findings'])}"
        case "diagnostic" if data["event"] != "ERROR_RETURN":
            line = f"{data['event']}: {data['message']}"
        case _:
            line = str(data.get("line", ""))
    return one_line(line, 160) or None
