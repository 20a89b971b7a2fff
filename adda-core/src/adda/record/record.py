"""A run's events, and all state as folds over them."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeVar, cast

from adda.record.chain import Event
from adda.record.delegations import Delegations
from adda.record.evaluations import Evaluation, Evaluations, Result
from adda.record.outcome import Outcome


class Fold(Protocol):
    """State that is built one event at a time. Its class takes no arguments."""

    def apply(self, event: Event) -> None: ...


F = TypeVar("F", bound=Fold)


class Record:
    """The reading side of a run's record, the same while it runs and afterwards. `head` is the last hash."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = list(events)
        self.head = ""
        self._folds: dict[type, tuple[Fold, int]] = {}

    def fold(self, kind: type[F]) -> F:
        """This record's one instance of `kind`, brought up to date. Each event is applied to it once."""
        state, seen = self._folds.get(kind) or (kind(), 0)
        if seen < len(self.events) or not seen:
            for event in self.events[seen:]:
                state.apply(event)
            self._folds[kind] = state, len(self.events)
        return cast(F, state)

    def suppose(self, kind: str, /, **data: Any) -> None:
        """Add, in memory only, an event that a dead host or a full disk kept off the file."""
        self.events.append(Event(len(self.events) + 1, self.outcome.latest, kind, data))

    @property
    def evaluations(self) -> Evaluations:
        return self.fold(Evaluations)

    @property
    def delegations(self) -> Delegations:
        return self.fold(Delegations)

    @property
    def outcome(self) -> Outcome:
        return self.fold(Outcome)

    def best_so_far(self) -> list[tuple[Evaluation, float | None]]:
        """Each admissible evaluation in the order that they ended, with the leading value at that moment."""
        evaluations, trace, best = self.evaluations, [], None
        rows = {row.id: row for row in evaluations.admissible(evaluations.rows)}
        steps = {step.seq: step.value for step in evaluations.progress()}
        for event in self.events:
            if event.kind == "evaluation.ended" and (row := rows.get(event.data["id"])):
                trace.append((row, best := steps.get(event.seq, best)))
        return trace

    @property
    def evidence(self) -> str:
        """The headline's or, with no objective and no headline, that of the rows which the summary speaks of."""
        evaluations = self.evaluations
        worked = any(evaluations.has_worked(store.name, store.revision) for store in evaluations.trusted)
        return evaluations.trusted[0].evidence if self.headline or (worked and not evaluations.objective) else "none"

    @property
    def headline(self) -> Result | None:
        """The run's answer: the design that the last Done named, if that may be, and otherwise the leader."""
        named = self.outcome.headline_id
        if named and not self.evaluations.why_not_headline(named):
            return self.evaluations.result(named)
        return self.evaluations.leader()
