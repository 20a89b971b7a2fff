"""An independent ruling on each closing verdict. It is advice."""

from typing import Annotated

from adda import Agent, Context, Feature, Gate, Record, tool
from adda.events import Event
from adda.features import Text
from adda.formatting import describe_coverage, describe_record, plural
from adda_science.events import RefereeRuled
from adda_science.hypotheses.ledger import Hypothesis, Ledger
from adda_science.prompts import prompt


class Rulings(dict[str, dict[int, RefereeRuled]]):
    """The referee's rulings, by hypothesis and then by their position on the record."""

    def apply(self, event: Event) -> None:
        if event.kind == RefereeRuled.kind:
            ruling = RefereeRuled.of(event)
            self.setdefault(ruling.hypothesis, {})[event.seq] = ruling


def standing_objection(record: Record, hypothesis: Hypothesis) -> str | None:
    """The referee's objection to the verdict that the hypothesis now has."""
    rulings = record.fold(Rulings).get(hypothesis.id, {})
    latest = max(rulings, default=0)
    return rulings[latest].reason if latest > hypothesis.judged_at and rulings[latest].sound is False else None


@tool
def Ruling(ctx: Context, sound: bool, reason: Annotated[Text, "One or two sentences."]) -> str:
    """Say whether the verdict is sound."""
    ctx.finish((sound, reason))
    return "Recorded."


async def _rule(ctx: Context) -> str | None:
    record = ctx.record
    hypothesis = record.fold(Ledger)[ctx.args["hypothesis_id"]]
    if hypothesis.status == "OPEN":
        return None
    tests = sorted({*hypothesis.evidence, *(each.id for each in hypothesis.delegations(record))})
    case = [f"Rule on this verdict.\n{hypothesis.describe(record)}", describe_record(record)]
    for name in tests[-12:]:
        test, rows = record.delegations[name], record.evaluations.by_delegation[name]
        made = plural(len(rows)) + (f", covering {describe_coverage(rows)}" if rows else "")
        case.append(f"{name}, {test.state}, {made}.\nAsked: {test.intent[:1000]}\nSaid: {test.summary[:2000]}")
    answer = await ctx.consult("referee", "\n\n".join(case))
    sound, reason = answer if isinstance(answer, tuple) else (None, answer or "")
    line = f"The referee objects to {hypothesis.id}: {reason}" if sound is False else ""
    ctx.append(RefereeRuled(hypothesis.id, sound, reason, line))
    if sound is None:
        return f"The referee gave no ruling on {hypothesis.id}. {reason}".strip()
    if sound:
        return f"The referee finds the verdict on {hypothesis.id} sound. {reason}"
    flags = sum(ruling.sound is False for ruling in record.fold(Rulings)[hypothesis.id].values())
    if flags == 1:
        return f"The referee objects to the verdict on {hypothesis.id}, which stands unless you change it. {reason}"
    ctx.diagnose("VERDICT_FLAGGED_REPEATEDLY", f"{hypothesis.id} was flagged {flags} times.", hypothesis=hypothesis.id)
    return (
        f"The referee has now objected to {hypothesis.id} {flags} times. {reason} Rewording will not help: run a "
        "more severe test, or mark it INCONCLUSIVE. The closing review is shown this objection."
    )


def _briefing(ctx: Context) -> str:
    return "\n".join(
        f"The referee objects to the verdict on {name}: {reason}"
        for name, hypothesis in ctx.record.fold(Ledger).items()
        if ctx.seat.position != "worker" and (reason := standing_objection(ctx.record, hypothesis))
    )


_REFEREE = Agent("referee", prompt("referee"), (Ruling,))
VERDICT_VALIDATOR = Feature(
    "verdict_validator",
    purpose="A referee's advice on each verdict.",
    requires=("hypothesis_ledger",),
    gates=(Gate("referee", "after:HypothesisUpdate", _rule, "note", advisor=_REFEREE),),
    briefing=_briefing,
)
