"""Reads events of an earlier record format as today's. The file itself is never rewritten."""

import re

from adda.events import DEFAULT_STORE, Event, ProblemDeclared

_PROBLEM_KEYS = ("design_space", "objective")
_DIAGNOSTIC_FIELDS = ("event", "message", "agent", "delegation")


def upgrade(event: Event) -> list[Event]:
    """An event of format 1 as one or more of format 2, which share its `seq`.

    Today's adda closes a killed run before it resumes it, so events that are already upgraded come here too.
    """
    data = event.data
    match event.kind:
        case "run.started" | "run.resumed":
            settings = event._replace(data={key: value for key, value in data.items() if key not in _PROBLEM_KEYS})
            declared = ProblemDeclared("config", {key: data[key] for key in _PROBLEM_KEYS})
            return [settings, event._replace(kind=declared.kind, data=declared.as_dict())]
        case "delegation.started":
            data["store"] = data.pop("namespace") or DEFAULT_STORE
        case "evaluation.ended" if data["state"] == "infrastructure":
            data["cost"] = 0
        case "evaluation.ended" if data["state"] == "failed" and "message" not in data:
            data |= _cause_of_failure(data["reason"])
        case "diagnostic":
            data["details"] = {key: data.pop(key) for key in list(data) if key not in _DIAGNOSTIC_FIELDS}
    return [event]


def _cause_of_failure(reason: str) -> dict[str, str]:
    """Format 1 held only the sentence."""
    if reason.startswith("expected "):
        return {"error": "WrongShape", "message": reason}
    if raised := re.match(r"(\w+): ", reason):
        return {"error": raised[1], "message": reason[raised.end() :]}
    return {"message": reason.partition("; its last output")[0]}
