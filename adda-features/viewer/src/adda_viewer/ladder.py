"""The closing ladder as the latest call of Done climbed it. A rung is passed only where the record shows it."""

from dataclasses import dataclass

from adda import Event

_BEFORE_REQUEST = {
    "in flight": "Nothing in flight",
    "exit interview": "Exit interview",
    "request": "Headline and deliverables",
}
_STATES = {"pass": "passed", "note": "noted", "hold": "stopped", "refuse": "stopped"}


@dataclass
class Rung:
    """`state` is ahead, current, passed, noted or stopped."""

    label: str
    state: str = "ahead"
    message: str | None = None


class Ladder:
    def __init__(self) -> None:
        self.attempts = 0
        self._gates: list[list[str]] = []
        self._reviewer: str | None = None
        self._rungs: dict[str, Rung] = {}
        self._climbing = False

    def apply(self, event: Event) -> None:
        data = event.data
        match event.kind:
            case "evaluation.started" | "evaluation.ended":
                pass
            case "run.started" | "run.resumed":
                self._gates, self._reviewer, self.attempts = data["closing_gates"], data["reviewer"], 0
                self._begin(climbing=False)
            case "tool" if data["name"] == "Done":
                self.attempts += 1
                self._begin(climbing=True)
            case "close.requested":
                self._reach("request", "passed")
            case "gate" if f"{data['on']} {data['name']}" in self._rungs:
                self._reach(f"{data['on']} {data['name']}", _STATES[data["ruling"]], data["message"])
            case "close.declined":
                if data["rung"] in self._rungs:
                    self._reach(data["rung"], "stopped", data["message"])
                self._climbing = False
            case "session.started" if self._climbing and data["position"] == "reviewer":
                self._reach("review", "current")
            case "review.ended":
                said = "\n".join([data["verdict"] or "No verdict", *data["findings"]])
                self._reach("review", "passed" if data["verdict"] == "PASS" else "stopped", said)
                self._climbing = False
            case "run.ended":
                review = self._rungs["review"]
                if review.state == "current":
                    review.state, review.message = "stopped", data["reason"]
                self._climbing = False

    def rungs(self) -> list[Rung]:
        return list(self._rungs.values())

    def _begin(self, climbing: bool) -> None:
        def gates(moment: str) -> dict[str, str]:
            return {f"{on} {name}": name[:1].upper() + name[1:] for on, name in self._gates if on == moment}

        review = f"Review by the {self._reviewer}" if self._reviewer else "Review (this graph has no reviewer)"
        labels = _BEFORE_REQUEST | gates("Done") | {"two-shot": "Second call"} | gates("close") | {"review": review}
        self._rungs, self._climbing = {key: Rung(label) for key, label in labels.items()}, climbing

    def _reach(self, key: str, state: str, message: str | None = None) -> None:
        """The first rung that objects ends an attempt, so to reach one is to have passed those below it."""
        for earlier, rung in self._rungs.items():
            if earlier == key:
                rung.state, rung.message = state, message
                return
            if rung.state == "ahead":
                rung.state = "passed"
