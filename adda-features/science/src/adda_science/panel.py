"""The viewer's tab of hypotheses."""

from collections.abc import Mapping
from typing import Literal

from adda import Card, Grid, Panel, Record
from adda_science.events import HypothesisProposed
from adda_science.hypotheses.ledger import Hypothesis, Ledger, describe_test
from adda_science.milestones import MILESTONES, Milestones
from adda_science.referee import standing_objection

_TONES: Mapping[str, Literal["good", "warn", "bad", "live"]] = {
    "SUPPORTED": "good",
    "FALSIFIED": "bad",
    "INCONCLUSIVE": "warn",
    "OPEN": "live",
}


def _show(record: Record) -> list[Card | Grid]:
    blocks: list[Card | Grid] = [_card(hypothesis, record) for hypothesis in record.fold(Ledger).values()]
    if MILESTONES.key in record.outcome.start.features:
        rows = [(name, *state) for name, state in record.fold(Milestones).states.items()]
        blocks.append(Grid("Milestones", ("Milestone", "Status", "Note"), rows))
    return blocks


def _card(hypothesis: Hypothesis, record: Record) -> Card:
    reading, tests = hypothesis.reading(record), hypothesis.delegations(record)
    cited = f" Cites {', '.join(hypothesis.evidence)}." if hypothesis.evidence else ""
    facts = {
        "Prediction": hypothesis.prediction,
        "Falsified if": hypothesis.falsification_criterion,
        "Check": f"{hypothesis.check} \N{EM DASH} {reading.text}" if reading else "none, so only judgement decides it",
        "Tested by": ", ".join(map(describe_test, tests)) or "nothing",
        "Verdict": hypothesis.comment + cited,
        "Earlier verdicts": "\n".join(f"{old.status}: {old.comment}" for old in hypothesis.history[:-1]),
        "The referee objects": standing_objection(record, hypothesis),
    }
    return Card(
        hypothesis.statement,
        facts=facts,
        id=hypothesis.id,
        label=hypothesis.status,
        tone=_TONES[hypothesis.status],
        delegations=[test.id for test in tests],
    )


HYPOTHESES = Panel("Hypotheses", _show, kinds=[HypothesisProposed.kind])
