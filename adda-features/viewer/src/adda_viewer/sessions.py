"""Who worked when, as a fold."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from adda import events
from adda.events import Event

_USED = ("input_tokens", "output_tokens", "cost_usd")


@dataclass
class SessionView:
    """A session, which may be a delegation. A span is [start, end or None]; a resumed session has several."""

    name: str
    agent: str
    position: str = "worker"
    spans: list[list[Any]] = field(default_factory=list)
    tool: str | None = None
    calls: int = 0
    delegation: dict[str, Any] | None = None
    seq: int = 0


class Sessions:
    """`agents` holds what each has used. One unknown makes a total unknown."""

    def __init__(self) -> None:
        self._work: dict[str, SessionView] = {}
        self.agents: defaultdict[str, dict[str, Any]] = defaultdict(lambda: {"calls": 0})
        self._latest = 0.0

    def apply(self, event: Event) -> None:
        before, self._latest = self._latest, event.time
        match event.kind:
            case events.EvaluationStarted.kind | events.EvaluationEnded.kind:
                pass
            case events.DelegationStarted.kind:
                new = events.DelegationStarted.of(event)
                self._changed(event, new.id, new.target).delegation = {**vars(new), "state": "running"}
            case events.DelegationEnded.kind:
                ended = events.DelegationEnded.of(event)
                work = self._changed(event, ended.id)
                work.delegation = {**(work.delegation or {}), **vars(ended)}
            case events.SessionStarted.kind:
                started = events.SessionStarted.of(event)
                work = self._changed(event, started.name, started.agent)
                work.position, work.tool = started.position, None
                work.spans.append([event.time, None])
            case events.SessionEnded.kind:
                self._changed(event, events.SessionEnded.of(event).name).spans[-1][1] = event.time
            case events.ToolCalled.kind:
                call = events.ToolCalled.of(event)
                work = self._changed(event, call.session)
                work.tool, work.calls = call.name, work.calls + 1
            case events.ModelCalled.kind:
                used = events.ModelCalled.of(event)
                totals = self.agents[used.agent]
                totals["calls"] += 1
                for key in _USED:
                    total, more = totals.get(key, 0), getattr(used, key)
                    totals[key] = None if total is None or more is None else total + more
            case events.RunEnded.kind | events.RunResumed.kind:
                for work in self._work.values():
                    if work.spans and work.spans[-1][1] is None:
                        self._changed(event, work.name).spans[-1][1] = before

    def changed_after(self, seq: int) -> list[dict[str, Any]]:
        return [vars(work) for work in self._work.values() if work.seq > seq]

    def names(self) -> list[str]:
        return list(self._work)

    def _changed(self, event: Event, name: str, agent: str = "") -> SessionView:
        work = self._work.setdefault(name, SessionView(name, agent))
        work.seq = event.seq
        return work
