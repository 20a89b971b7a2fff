"""The ledger's tools and gates."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from adda import Context, Feature, Gate, Refusal, Section, tool
from adda.features import Text
from adda.formatting import did_you_mean
from adda_science.events import HypothesisProposed, HypothesisUpdated
from adda_science.hypotheses.check import Check
from adda_science.hypotheses.ledger import (
    Hypothesis,
    Ledger,
    anchors,
    describe_ledger,
    describe_predictions,
    hypotheses_json,
    is_attack,
)
from adda_science.hypotheses.verdicts import objection_to
from adda_science.prompts import prompt


@tool(to=["entry"])
def HypothesisPropose(
    ctx: Context,
    statement: Text,
    prediction: Annotated[Text, "What you expect to observe."],
    falsification_criterion: Annotated[Text, "The result that would prove it wrong."],
    check: Annotated[Check | None, "The prediction as a test that adda decides."] = None,
) -> str:
    """Register a hypothesis before testing it. It cannot be changed afterwards."""
    if check and (misnamed := ctx.record.evaluations.unknown_column(check.column, *(check.where or ()))):
        raise Refusal(misnamed)
    name = f"H{len(ctx.record.fold(Ledger)) + 1}"
    terms, line = check.model_dump(exclude_none=True) if check else None, f"{name} proposed: {statement}"
    ctx.append(HypothesisProposed(name, statement, prediction, falsification_criterion, terms, line))
    return f"{name} is registered" + (f", with the check {check}." if check else ".")


@tool(to=["entry"])
def HypothesisUpdate(
    ctx: Context,
    hypothesis_id: str,
    status: Literal["SUPPORTED", "FALSIFIED", "INCONCLUSIVE", "OPEN"],
    comment: Annotated[Text, "Why, from the results."],
    evidence: Annotated[list[str] | None, 'Ids of delegations, such as ["D002"].'] = None,
) -> str:
    """Give a hypothesis its verdict, change it, or reopen it."""
    hypothesis, cited = _known(ctx, hypothesis_id), list(dict.fromkeys(evidence or ()))
    if objection := objection_to(hypothesis, status, cited, ctx.record):
        raise Refusal(f"{hypothesis_id} is not updated: {objection}")
    line = f"{hypothesis_id} {status}: {comment}"
    ctx.append(HypothesisUpdated(hypothesis_id, status, comment, cited, line))
    reading = hypothesis.reading(ctx.record)
    return f"{hypothesis_id} is {status}." + (f" Check: {reading.text}." if reading else "")


@tool(to=["entry", "reviewer"])
def HypothesisList(ctx: Context) -> str:
    """List the hypotheses, with how each check stands."""
    return describe_ledger(ctx.record) or "No hypotheses yet."


class Anchoring(BaseModel):
    hypothesis_ids: list[str] = Field(description='The hypotheses that this tests, such as ["H1"].')
    is_falsification_attempt: bool = Field(False, description="true if its purpose is to prove them wrong.")


def _known(ctx: Context, name: str) -> Hypothesis:
    ledger = ctx.record.fold(Ledger)
    if name not in ledger:
        fix = did_you_mean(name, ledger) if ledger else "Register one with HypothesisPropose first."
        raise Refusal(f'There is no hypothesis "{name}". {fix}')
    return ledger[name]


def _anchored(ctx: Context) -> str | None:
    if not [_known(ctx, name) for name in ctx.args["hypothesis_ids"]]:
        return "hypothesis_ids is empty. Name the hypotheses that this work tests; HypothesisPropose registers one."
    return None


def _verdicts_still_stand(ctx: Context) -> str | None:
    for hypothesis in ctx.record.fold(Ledger).values():
        if objection := objection_to(hypothesis, hypothesis.status, hypothesis.evidence, ctx.record):
            stale = f"Not closed: {hypothesis.id} can no longer be {hypothesis.status}"
            return f"{stale}: {objection} Correct it with HypothesisUpdate, and your summary with it."
    return None


def _open_hypotheses(ctx: Context) -> str | None:
    still_open = [name for name, hypothesis in ctx.record.fold(Ledger).items() if hypothesis.status == "OPEN"]
    return f"{', '.join(still_open)}: still OPEN. Give a verdict with HypothesisUpdate." if still_open else None


def _briefing(ctx: Context) -> str | None:
    if ctx.seat.position != "worker" or not ctx.delegation:
        return describe_ledger(ctx.record)
    aim = (
        "Your task is to try to FALSIFY these, but for any that the record settles:"
        if is_attack(ctx.delegation)
        else "Your task tests:"
    )
    return "\n".join([aim, *(ctx.record.fold(Ledger)[name].registered() for name in anchors(ctx.delegation))])


HYPOTHESIS_LEDGER = Feature(
    "hypothesis_ledger",
    purpose="Hypotheses with checks, to which every delegation is anchored.",
    tools=(HypothesisPropose, HypothesisUpdate, HypothesisList),
    sections=(Section("hypothesis_ledger", prompt("hypothesis_ledger"), to=["entry"]),),
    pervasive=True,
    gates=(
        Gate("anchoring", "Delegate", _anchored, args=Anchoring),
        Gate("verdicts", "Done", _verdicts_still_stand, replay=True),
        Gate("open hypotheses", "Done", _open_hypotheses, "note"),
    ),
    views={"hypotheses.json": hypotheses_json},
    briefing=_briefing,
    quotable=describe_predictions,
)
