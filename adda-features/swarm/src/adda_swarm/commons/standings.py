"""The swarm's attempts, labs and sessions, as a fold."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from adda.events import (
    DelegationEnded,
    EvaluationEnded,
    EvaluationStarted,
    Event,
    ProblemDeclared,
    SessionStarted,
    ToolCalled,
)
from adda.problem import Outputs, Problem
from adda_swarm.events import Imported, Rotated, Submitted, Withdrawn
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


class Standings:
    """Every attempt, in the order that they were graded, and each agent's lab.

    `pending` holds what each delegation has submitted and waits for. `active` is when each last did something.
    """

    def __init__(self) -> None:
        self.real: list[Entry] = []
        self.by_agent: defaultdict[str, list[Entry]] = defaultdict(list)
        self.imported: dict[str, Attempt] = {}
        self.pending: dict[str, Submitted] = {}
        self.active: dict[str, float] = {}
        self.moved: dict[str, tuple[int, int]] = {}
        self.cycles = 0
        self._running: dict[str, Entry] = {}
        self._best: dict[str, float] = {}
        self._problem = Problem()

    def apply(self, event: Event) -> None:
        match event.kind:
            case EvaluationStarted.kind:
                self._start(EvaluationStarted.of(event), event.time)
            case EvaluationEnded.kind:
                self._end(EvaluationEnded.of(event), event.time)
            case ProblemDeclared.kind:
                self._problem = Problem.from_config(ProblemDeclared.of(event).problem)
            case SessionStarted.kind:
                self.active[SessionStarted.of(event).name] = event.time
            case ToolCalled.kind:
                self.active[ToolCalled.of(event).session] = event.time
            case Submitted.kind:
                submitted = Submitted.of(event)
                self.pending[submitted.delegation] = submitted
            case Withdrawn.kind:
                self.pending.pop(Withdrawn.of(event).id, None)
            case DelegationEnded.kind:
                self.pending.pop(DelegationEnded.of(event).id, None)
            case Imported.kind:
                imported = Imported.of(event)
                self.imported[imported.file] = Attempt(**imported.attempt)
            case Rotated.kind:
                rotated = Rotated.of(event)
                self.cycles = rotated.cycle
                self.moved |= {agent: (lab, rotated.at) for agent, lab in rotated.moves.items()}

    def _start(self, started: EvaluationStarted, time: float) -> None:
        if asked := self.pending.get(started.delegation or ""):
            when = datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
            attempt = Attempt(asked.commit or started.id, asked.agent, asked.title, None, "", asked.parent, when)
            entry = Entry(started.id, attempt, asked.lab, asked.delegation, started.inputs, asked.diff)
            self._running[entry.id] = entry

    def _end(self, ended: EvaluationEnded, time: float) -> None:
        entry = self._running.pop(ended.id, None)
        if not entry or ended.state == "infrastructure":
            return
        self.pending.pop(entry.delegation, None)
        self.active[entry.delegation] = time
        if ended.state == "ok":
            self._score(entry, ended.outputs or {})
        else:
            _explain_failure(entry, ended)
        self.real.append(entry)
        self.by_agent[entry.attempt.agent_id].append(entry)
        entry.number = len(self.real)

    def _score(self, entry: Entry, outputs: Outputs) -> None:
        attempt, goal = entry.attempt, self._problem.goal
        assert goal
        others = ", ".join(f"{name}={value}" for name, value in outputs.items() if name != goal.column)
        attempt.feedback = str(outputs.get("feedback", others))
        if faults := self._problem.violations(outputs):
            attempt.status, attempt.feedback = "regressed", f"It does not count: {'; '.join(faults)}"
            return
        attempt.score = float(outputs[goal.column])
        entry.merit = merit = -goal.score(attempt.score)
        best = self._best.get(attempt.agent_id)
        attempt.status = "improved" if best is None or merit > best else "baseline" if merit == best else "regressed"
        self._best[attempt.agent_id] = merit if best is None else max(best, merit)


def _explain_failure(entry: Entry, ended: EvaluationEnded) -> None:
    attempt = entry.attempt
    attempt.status = "timeout" if ended.state == "timeout" or ended.error == "ProgramTimedOut" else "crashed"
    # The reason for a crash ends in what the grader printed, which may be about its private files.
    crashed_grader = "commit" in entry.design and not ended.error
    only_the_message = crashed_grader or ended.error in ("NoScore", "ProgramTimedOut", "Unconfined")
    attempt.feedback = (ended.message if only_the_message else None) or ended.reason or ""


def ranked(entries: list[Entry]) -> list[Entry]:
    """Those with a score, the best first."""
    return sorted((entry for entry in entries if entry.merit is not None), key=lambda entry: -(entry.merit or 0))
