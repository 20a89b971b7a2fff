"""The charter's rules that code can enforce: which verdicts the record allows."""

from collections.abc import Sequence

from adda import Record
from adda.formatting import did_you_mean
from adda.results import Delegation
from adda_science.hypotheses.ledger import Hypothesis, anchors, is_attack


def objection_to(hypothesis: Hypothesis, status: str, evidence: Sequence[str], record: Record) -> str | None:
    """Why this verdict cannot stand, and what to do; None if it can."""
    for name in evidence:
        cited = record.delegations.get(name)
        if cited is None:
            return f'evidence cites "{name}", which is no delegation. {did_you_mean(name, record.delegations)}'
        if cited.state == "running":
            return f"{name} is still running. Wait for it first."
        if cited.state != "finished" and not _did_work(cited, record) and status in ("SUPPORTED", "FALSIFIED"):
            return f"{name} was {cited.state} before it did any work, so it is no evidence. Leave it out."
    if status not in ("SUPPORTED", "FALSIFIED"):
        return None
    if not evidence:
        return f"{status} needs evidence: cite the delegations that tested it. If none did, it is INCONCLUSIVE."
    if reading := hypothesis.reading(record):
        found = f"its check, {hypothesis.check}, {'is ' if reading.holds is None else ''}{reading.text}."
        if reading.holds is None:
            return f"{found} Delegate a test that names {hypothesis.id}, or mark it INCONCLUSIVE."
        if reading.holds != (status == "SUPPORTED"):
            other = "SUPPORTED (after a falsification attempt)" if reading.holds else "FALSIFIED"
            return f"{found} So it is {other} or INCONCLUSIVE. A different prediction is a new hypothesis (Charter §2)."
    if status == "SUPPORTED" and not any(_attacked(record.delegations[name], hypothesis, record) for name in evidence):
        return (
            "SUPPORTED needs a recorded attempt to falsify it (Charter §4): a delegation that named "
            f"{hypothesis.id}, had is_falsification_attempt true, finished, and evaluated designs or ran code. "
            "Delegate one and cite it, or mark the hypothesis INCONCLUSIVE."
        )
    return None


def _attacked(delegation: Delegation, hypothesis: Hypothesis, record: Record) -> bool:
    aimed = is_attack(delegation) and hypothesis.id in anchors(delegation)
    return aimed and delegation.state == "finished" and _did_work(delegation, record)


def _did_work(delegation: Delegation, record: Record) -> bool:
    evaluations = record.evaluations
    rows = filter(evaluations.is_current, evaluations.by_delegation[delegation.id])
    return delegation.code_runs > 0 or any(row.state == "ok" or row.has_failed for row in rows)
