"""Hypotheses as a fold, and what the record says of each."""

from dataclasses import asdict, dataclass, field
from typing import Any

from adda import Delegation, Evaluation, Event, Record, strict_json
from adda_science.hypotheses.check import Check, Reading


@dataclass
class Hypothesis:
    """`seq` is where on the record the prediction was made. `history` holds every verdict that it has had."""

    id: str
    seq: int
    statement: str
    prediction: str
    falsification_criterion: str
    check: Check | None
    status: str = "OPEN"
    comment: str = ""
    evidence: list[str] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)

    def delegations(self, record: Record) -> list[Delegation]:
        """Those anchored to it."""
        return [each for each in record.delegations.values() if self.id in anchors(each)]

    def rows(self, record: Record) -> list[Evaluation]:
        """What its check is computed over, cited or not."""
        evaluations = record.evaluations
        made = (row for each in self.delegations(record) for row in evaluations.by_delegation[each.id])
        return [row for row in evaluations.admissible(made) if row.state == "ok"]

    def reading(self, record: Record) -> Reading | None:
        return self.check.read(self.rows(record), record.evaluations) if self.check else None

    def registered(self) -> str:
        lines = [
            f"{self.id}: {self.statement}",
            f"  Prediction: {self.prediction}",
            f"  Falsified if: {self.falsification_criterion}",
        ]
        return "\n".join(lines + ([f"  Check: {self.check}"] if self.check else []))

    def describe(self, record: Record) -> str:
        reading = self.reading(record)
        tests = [each.id + " (falsification attempt)" * is_attack(each) for each in self.delegations(record)]
        verdict = f", citing {', '.join(self.evidence) or 'nothing'}: {self.comment}" if self.history else ""
        return (
            f"{self.registered()}{f' - {reading.text}' if reading else ''}\n"
            f"  Tested by: {', '.join(tests) or 'nothing yet'}\n  Status: {self.status}{verdict}"
        )


class Ledger(dict[str, Hypothesis]):
    def apply(self, event: Event) -> None:
        data = event.data
        if event.kind == "hypothesis.proposed":
            texts = data["statement"], data["prediction"], data["falsification_criterion"]
            check = Check.model_validate(data["check"]) if data["check"] else None
            self[data["id"]] = Hypothesis(data["id"], event.seq, *texts, check)
        elif event.kind == "hypothesis.updated":
            known = self[data["id"]]
            known.status, known.comment, known.evidence = data["status"], data["comment"], data["evidence"]
            known.history.append({"seq": event.seq, **{key: data[key] for key in ("status", "comment", "evidence")}})


def anchors(delegation: Delegation) -> list[str]:
    return list(delegation.args.get("hypothesis_ids", ()))


def is_attack(delegation: Delegation) -> bool:
    return bool(delegation.args.get("is_falsification_attempt"))


def describe_ledger(record: Record) -> str:
    return "\n".join(hypothesis.describe(record) for hypothesis in record.fold(Ledger).values())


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
