"""The fold of delegations."""

from dataclasses import dataclass
from typing import Any

from adda.record.chain import Event


@dataclass
class Delegation:
    """`args` holds what gates added to Delegate. `state` is running, finished, failed or cancelled."""

    id: str
    seq: int
    parent: str | None
    source: str
    target: str
    intent: str
    args: dict[str, Any]
    namespace: str | None = None
    state: str = "running"
    summary: str = ""
    code_runs: int = 0


class Delegations(dict[str, Delegation]):
    """Delegations by id, in the order that they began."""

    def apply(self, event: Event) -> None:
        data = event.data
        if event.kind == "delegation.started":
            self[data["id"]] = Delegation(seq=event.seq, **data)
        elif event.kind == "delegation.ended":
            self[data["id"]].state, self[data["id"]].summary = data["state"], data["summary"]
        elif event.kind == "code.ran" and data["delegation"] and data["exit_code"] == 0:
            self[data["delegation"]].code_runs += 1

    def running(self) -> list[Delegation]:
        return [delegation for delegation in self.values() if delegation.state == "running"]
