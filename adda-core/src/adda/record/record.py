"""A run's events, and all state as folds over them."""

from bisect import bisect
from collections.abc import Iterable
from typing import Protocol, TypeVar

from adda.errors import Finding, StudyError
from adda.events import FORMAT, Event, EventData, RunResumed, RunStarted
from adda.problem import Problem
from adda.record.budget import Budget
from adda.record.delegations import Delegations
from adda.record.evaluations import Evaluations
from adda.record.outcome import Outcome
from adda.record.trials import Result, Trial
from adda.record.upgrade import upgrade

_OPENINGS = (RunStarted.kind, RunResumed.kind)


class Fold(Protocol):
    """State that is built one event at a time. Its class takes no arguments."""

    def apply(self, event: Event) -> None: ...


F = TypeVar("F", bound=Fold)
D = TypeVar("D", bound=EventData)


class Record:
    """The reading side of a run's record, the same while it runs and afterwards.

    `head` is the last hash. `format` is the one that the run last started or resumed in, which says whose rules it
    closed under; `events` are always in today's.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.head, self.format = "", FORMAT
        self._folds: dict[type, tuple[Fold, int]] = {}
        for event in events:
            add_event(self, event)

    @property
    def seq(self) -> int:
        """The position of the last event."""
        return self.events[-1].seq if self.events else 0

    def after(self, seq: int) -> list[Event]:
        """The events past that position."""
        return self.events[bisect(self.events, seq, key=lambda event: event.seq) :]

    def every(self, kind: type[D]) -> list[D]:
        """The data of each event of one kind, in order. It reads the whole record, where a fold reads what is new."""
        return [kind.of(event) for event in self.events if event.kind == kind.kind]

    def fold(self, kind: type[F]) -> F:
        """This record's one instance of `kind`, brought up to date. Each event is applied to it once."""
        state, seen = self._folds.get(kind) or (kind(), 0)
        if (new := self.events[seen:]) or not seen:
            for event in new:
                state.apply(event)
            self._folds[kind] = state, seen + len(new)
        return state  # type: ignore[return-value]

    @property
    def problem(self) -> Problem:
        """The problem that was last declared."""
        return self.evaluations.problem

    @property
    def evaluations(self) -> Evaluations:
        """Every trial, and how each design stands."""
        return self.fold(Evaluations)

    @property
    def budget(self) -> Budget:
        """What evaluations have cost, and what is left."""
        return self.fold(Evaluations).budget

    @property
    def delegations(self) -> Delegations:
        """Each `Delegation`, by id."""
        return self.fold(Delegations)

    @property
    def outcome(self) -> Outcome:
        """The run's settings, its attempts to close, and its status."""
        return self.fold(Outcome)

    def best_so_far(self) -> list[tuple[Trial, float | None]]:
        """Each admissible trial in the order that they ended, with the leading value at that moment."""
        evaluations, trace, best = self.evaluations, [], None
        steps = {step.seq: step.value for step in evaluations.progress()}
        for ended, row in sorted((row.ended, row) for row in evaluations.admissible(evaluations.rows) if row.ended):
            trace.append((row, best := steps.get(ended, best)))
        return trace

    @property
    def evidence(self) -> str:
        """The headline's or, with no objective and no headline, that of the rows which the summary speaks of."""
        evaluations = self.evaluations
        worked = any(evaluations.has_worked(store.name, store.revision) for store in evaluations.trusted)
        return evaluations.trusted[0].evidence if self.headline or (worked and not self.problem.goal) else "none"

    @property
    def headline(self) -> Result | None:
        """The run's answer: the design that Done named, else the one that the host tested last, else the leader."""
        evaluations, tested = self.evaluations, self.evaluations.confirmation
        for chosen in (self.outcome.headline_id, tested.id if tested and tested.needed is not None else None):
            if chosen and not evaluations.why_not_headline(chosen):
                return evaluations.result(chosen)
        return evaluations.leader()

    @property
    def outdone_by(self) -> Result | None:
        """The leader, if agents chose a worse headline. Under noise, a leader's few results may be mere luck."""
        headline, leader = self.headline, self.evaluations.leader()
        return leader if headline and leader and leader.value != headline.value and self.outcome.headline_id else None


def add_event(record: Record, event: Event) -> None:
    """Take in the next event, in whichever format it was stored. Raises `StudyError` for a format from the future."""
    if event.kind in _OPENINGS:
        record.format = event.data["format"]
        if record.format > FORMAT:
            problem = f"The run is stored in record format {record.format}, and this adda reads up to {FORMAT}."
            raise StudyError(Finding(problem, "Upgrade adda."))
    if record.format == 1:
        record.events += upgrade(event)
    else:
        record.events.append(event)


def add_in_memory(record: Record, data: EventData) -> None:
    """Add an event that a dead host or a full disk kept off the file."""
    add_event(record, Event(record.seq + 1, record.outcome.latest, data.kind, data.as_dict()))
