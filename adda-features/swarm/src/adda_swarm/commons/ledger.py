"""The swarm's attempts, labs and sessions, as a fold."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from adda import Event, Objective
from adda_swarm.types import Attempt

IMPORTED = "imported"


@dataclass
class Entry:
    """An attempt with its row's `id`. `merit` is higher if better. `number` counts the run's real attempts."""

    id: str
    attempt: Attempt
    lab: int
    delegation: str
    design: dict[str, Any]
    diff: str
    merit: float | None = None
    number: int = 0


class Ledger:
    """`pending` holds what each delegation has submitted and waits for. `active` is when each last did something."""

    def __init__(self) -> None:
        self.real: list[Entry] = []
        self.by_agent: defaultdict[str, list[Entry]] = defaultdict(list)
        self.imported: dict[str, Attempt] = {}
        self.pending: dict[str, dict[str, Any]] = {}
        self.active: dict[str, float] = {}
        self.moved: dict[str, tuple[int, int]] = {}
        self.cycles = 0
        self._running: dict[str, Entry] = {}
        self._best: dict[str, float] = {}
        self._objective: Objective | None = None

    def apply(self, event: Event) -> None:
        data = event.data
        match event.kind:
            case "run.started" if data["objective"]:
                self._objective = Objective.model_validate(data["objective"])
            case "session.started":
                self.active[data["name"]] = event.time
            case "tool":
                self.active[data["session"]] = event.time
            case "swarm.submitted":
                self.pending[data["delegation"]] = data
            case "swarm.withdrawn" | "delegation.ended":
                self.pending.pop(data["id"], None)
            case "swarm.imported":
                self.imported[data["file"]] = Attempt(**data["attempt"])
            case "swarm.rotated":
                self.cycles = data["cycle"]
                self.moved |= {agent: (lab, data["at"]) for agent, lab in data["moves"].items()}
            case "evaluation.started" if asked := self.pending.get(data["delegation"]):
                when = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds")
                attempt = Attempt(
                    asked["commit"] or data["id"], asked["agent"], asked["title"], None, "", asked["parent"], when
                )
                entry = Entry(data["id"], attempt, asked["lab"], data["delegation"], data["inputs"], asked["diff"])
                self._running[entry.id] = entry
            case "evaluation.ended" if (ended := self._running.pop(data["id"], None)) and data[
                "state"
            ] != "infrastructure":
                self.pending.pop(ended.delegation, None)
                self.active[ended.delegation] = event.time
                self._judge(ended, data)
                self.real.append(ended)
                self.by_agent[ended.attempt.agent_id].append(ended)
                ended.number = len(self.real)

    def _judge(self, entry: Entry, result: dict[str, Any]) -> None:
        attempt, objective = entry.attempt, self._objective
        assert objective
        if result["state"] != "ok":
            kind, _, words = (reason := result.get("reason") or "").partition(": ")
            attempt.status = "timeout" if result["state"] == "timeout" or kind == "ProgramTimedOut" else "crashed"
            if kind in ("NoScore", "ProgramTimedOut", "Unconfined"):
                attempt.feedback = words
            else:
                # A grader's last words may be about its private files.
                attempt.feedback = reason.partition("; its last output")[0] if "commit" in entry.design else reason
            return
        outputs = result["outputs"]
        others = ", ".join(f"{name}={value}" for name, value in outputs.items() if name != objective.column)
        attempt.feedback = str(outputs.get("feedback", others))
        if faults := objective.violations(outputs):
            attempt.status, attempt.feedback = "regressed", f"It does not count: {'; '.join(faults)}"
            return
        attempt.score = outputs[objective.column]
        entry.merit = merit = -objective.sign * outputs[objective.column]
        best = self._best.get(attempt.agent_id)
        attempt.status = "improved" if best is None or merit > best else "baseline" if merit == best else "regressed"
        self._best[attempt.agent_id] = merit if best is None else max(best, merit)


def ranked(entries: list[Entry]) -> list[Entry]:
    """Those with a score, the best first."""
    return sorted((entry for entry in entries if entry.merit is not None), key=lambda entry: -(entry.merit or 0))
