"""Who worked when, as a fold."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from adda import Event

_USED = ("input_tokens", "output_tokens", "cost_usd")


@dataclass
class Work:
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
        self._work: dict[str, Work] = {}
        self.agents: defaultdict[str, dict[str, Any]] = defaultdict(lambda: {"calls": 0})
        self._latest = 0.0

    def apply(self, event: Event) -> None:
        data, before, self._latest = event.data, self._latest, event.time
        match event.kind:
            case "evaluation.started" | "evaluation.ended":
                pass
            case "delegation.started":
                self._changed(event, data["id"], data["target"]).delegation = {**data, "state": "running"}
            case "delegation.ended":
                work = self._changed(event, data["id"])
                work.delegation = {**(work.delegation or {}), **data}
            case "session.started":
                work = self._changed(event, data["name"], data["agent"])
                work.position, work.tool = data["position"], None
                work.spans.append([event.time, None])
            case "session.ended":
                self._changed(event, data["name"]).spans[-1][1] = event.time
            case "tool":
                work = self._changed(event, data["session"])
                work.tool, work.calls = data["name"], work.calls + 1
            case "usage":
                totals = self.agents[data["agent"]]
                totals["calls"] += 1
                for key in _USED:
                    total = totals.get(key, 0)
                    totals[key] = None if total is None or data[key] is None else total + data[key]
            case "run.ended" | "run.resumed":
                for work in self._work.values():
                    if work.spans and work.spans[-1][1] is None:
                        self._changed(event, work.name).spans[-1][1] = before

    def changed_after(self, seq: int) -> list[dict[str, Any]]:
        return [vars(work) for work in self._work.values() if work.seq > seq]

    def names(self) -> list[str]:
        return list(self._work)

    def _changed(self, event: Event, name: str, agent: str = "") -> Work:
        work = self._work.setdefault(name, Work(name, agent))
        work.seq = event.seq
        return work
