"""The fold of delegations."""

from dataclasses import dataclass
from typing import Any

from adda.events import CodeRan, DelegationEnded, DelegationStarted, Event


@dataclass
class Delegation:
    """One task that an agent gave another. `state` is running, finished, failed or cancelled.

    Its evaluations go to `store`, and `allowance` caps them. `args` holds what gates added to Delegate.
    """

    id: str
    seq: int
    parent: str | None
    source: str
    target: str
    intent: str
    args: dict[str, Any]
    store: str
    allowance: int | None
    state: str = "running"
    summary: str = ""
    code_runs: int = 0


class Delegations(dict[str, Delegation]):
    """Delegations by id, in the order that they began."""

    def apply(self, event: Event) -> None:
        match event.kind:
            case DelegationStarted.kind:
                started = DelegationStarted.of(event)
                self[started.id] = Delegation(seq=event.seq, **vars(started))
            case DelegationEnded.kind:
                ended = DelegationEnded.of(event)
                self[ended.id].state, self[ended.id].summary = ended.state, ended.summary
            case CodeRan.kind:
                ran = CodeRan.of(event)
                if ran.delegation and ran.exit_code == 0:
                    self[ran.delegation].code_runs += 1

    def running(self) -> list[Delegation]:
        return [delegation for delegation in self.values() if delegation.state == "running"]
