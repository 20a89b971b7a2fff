"""Hypotheses as a fold, and what the record says of each."""

from dataclasses import asdict, dataclass, field

from adda import Record
from adda.events import Event
from adda.formatting import strict_json
from adda.results import Delegation, Trial
from adda_science.events import HypothesisProposed, HypothesisUpdated
from adda_science.hypotheses.check import Check, Reading


@dataclass(frozen=True)
class Verdict:
    """A status that a hypothesis was given, at `seq` on the record."""

    seq: int
    status: str
    comment: str
    evidence: list[str]


@dataclass
class Hypothesis:
    """A claim and its prediction, registered at `seq` on the record. `history` holds every verdict that it has had."""

    id: str
    seq: int
    statement: str
    prediction: str
    falsification_criterion: str
    check: Check | None
    status: str = "OPEN"
    comment: str = ""
    evidence: list[str] = field(default_factory=list)
    history: list[Verdict] = field(default_factory=list)

    @property
    def judged_at(self) -> int:
        """Where on the record it got its latest verdict; 0 if it has had none."""
        return self.history[-1].seq if self.history else 0

    def delegations(self, record: Record) -> list[Delegation]:
        """The delegations that are anchored to it."""
        return [each for each in record.delegations.values() if self.id in anchors(each)]

    def rows(self, record: Record) -> list[Trial]:
        """The rows that its check is computed over, cited or not."""
        evaluations = record.evaluations
        made = (row for each in self.delegations(record) for row in evaluations.by_delegation[each.id])
        return [row for row in evaluations.admissible(made) if row.state == "ok"]

    def reading(self, record: Record) -> Reading | None:
        return self.check.read(self.rows(record), record) if self.check else None

    def registered(self) -> str:
        lines = [
            f"{self.id}: {self.statement}",
            f"  Prediction: {self.prediction}",
            f"  Falsified if: {self.falsification_criterion}",
        ]
        return "\n".join(lines + ([f"  Check: {self.check}"] if self.check else []))

    def describe(self, record: Record) -> str:
        reading = self.reading(record)
        tests = list(map(describe_test, self.delegations(record)))
        verdict = f", citing {', '.join(self.evidence) or 'nothing'}: {self.comment}" if self.history else ""
        return (
            f"{self.registered()}{f' - {reading.text}' if reading else ''}\n"
            f"  Tested by: {', '.join(tests) or 'nothing yet'}\n  Status: {self.status}{verdict}"
        )


class Ledger(dict[str, Hypothesis]):
    """The hypothesis ledger: every hypothesis, by id."""

    def apply(self, event: Event) -> None:
        if event.kind == HypothesisProposed.kind:
            new = HypothesisProposed.of(event)
            check = Check.model_validate(new.check) if new.check else None
            texts = new.statement, new.prediction, new.falsification_criterion
            self[new.id] = Hypothesis(new.id, event.seq, *texts, check)
        elif event.kind == HypothesisUpdated.kind:
            update = HypothesisUpdated.of(event)
            known = self[update.id]
            known.status, known.comment, known.evidence = update.status, update.comment, update.evidence
            known.history.append(Verdict(event.seq, update.status, update.comment, update.evidence))


def anchors(delegation: Delegation) -> list[str]:
    """The ids of the hypotheses that a delegation tests."""
    return list(delegation.args.get("hypothesis_ids", ()))


def is_attack(delegation: Delegation) -> bool:
    """Whether it was flagged as an attempt to falsify them."""
    return bool(delegation.args.get("is_falsification_attempt"))


def describe_test(delegation: Delegation) -> str:
    return f"{delegation.id} (falsification attempt)" if is_attack(delegation) else delegation.id


def describe_ledger(record: Record) -> str:
    return "\n".join(hypothesis.describe(record) for hypothesis in record.fold(Ledger).values())


def describe_predictions(record: Record) -> str:
    """What each check predicted, and what it found."""
    checked = ((each.check, each.reading(record)) for each in record.fold(Ledger).values())
    return "\n".join(f"{check} {reading.text}" for check, reading in checked if reading)


def hypotheses_json(record: Record) -> str:
    return strict_json(
        [
            asdict(hypothesis)
            | {
                "check": hypothesis.check and hypothesis.check.model_dump(exclude_none=True),
                "reading": (reading := hypothesis.reading(record)) and asdict(reading),
                "delegations": [delegation.id for delegation in hypothesis.delegations(record)],
            }
            for hypothesis in record.fold(Ledger).values()
        ]
    )
