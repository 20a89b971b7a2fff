"""Three monitors that speak and never block: unledgered evaluations, duplicates and unstamped rows."""

import re
from collections import defaultdict

from adda import Context, Feature, Gate, Section
from adda.events import CONFIRMATION, HEALTH_CHECK, Diagnostic, EvaluationEnded, EvaluationStarted, Event
from adda_science.events import MonitorLooked
from adda_science.prompts import prompt

_CLAIMS = {"Report": "summary", "Done": "summary", "HypothesisUpdate": "comment"}
_EVALUATION_ID = re.compile(r"(?<![\w.])E[1-9]\d*\b")
_NUMBER = re.compile(r"(?<![\w.])\d")


class Watch:
    """By delegation, the evaluations that have ended since the monitors last looked; and what was already said."""

    def __init__(self) -> None:
        self.ended: defaultdict[str | None, list[str]] = defaultdict(list)
        self.said: set[tuple[str | None, str]] = set()
        self._stamps: dict[str, str | None] = {}

    def apply(self, event: Event) -> None:
        match event.kind:
            case EvaluationStarted.kind:
                started = EvaluationStarted.of(event)
                self._stamps[started.id] = started.delegation
            case EvaluationEnded.kind:
                name = EvaluationEnded.of(event).id
                self.ended[self._stamps.pop(name)].append(name)
            case MonitorLooked.kind:
                self.ended[MonitorLooked.of(event).delegation].clear()
            case Diagnostic.kind:
                diagnostic = Diagnostic.of(event)
                self.said.add((diagnostic.delegation, diagnostic.message))


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _new_rows(ctx: Context) -> str | None:
    rows = [ctx.record.evaluations.by_id[name] for name in ctx.record.fold(Watch).ended[ctx.delegation_id]]
    if not rows:
        return None
    ctx.append(MonitorLooked(ctx.delegation_id))
    notes = []
    if twice := [row for row in rows if row.repeats and not row.replicate]:
        notes.append(
            f"Evaluated twice: {_some([f'{row.id} repeats {row.repeats}' for row in twice])}. That spends budget and "
            "adds no design. Query first, or pass replicate if you are measuring noise."
        )
        ctx.diagnose("DUPLICATE_EVALUATION", notes[-1], ids=[row.id for row in twice])
    names = [row.id for row in rows if row.origin not in (CONFIRMATION, HEALTH_CHECK)]
    if ctx.delegation is None and names:
        notes.append(f"No delegation made {_some(names)}, so they cannot be traced to a question that was asked.")
        ctx.diagnose("UNSTAMPED_ROWS", notes[-1], ids=names)
    return "\n".join(notes)


def _unledgered(ctx: Context) -> str | None:
    if ctx.tool not in _CLAIMS:
        return None
    claim, evaluations = ctx.args[_CLAIMS[ctx.tool]] or "", ctx.record.evaluations
    # E1 and E2 are also common names of variables.
    cited = [name for name in dict.fromkeys(_EVALUATION_ID.findall(claim)) if name not in evaluations.columns]
    empty_handed = ctx.delegation and ctx.seat.holds("Evaluate") and not evaluations.by_delegation[ctx.delegation_id]
    if missing := [name for name in cited if name not in evaluations.by_id]:
        message = f"{_some(missing)}: cited, but not on the record. Only recorded evaluations are evidence."
    elif empty_handed and not cited and _NUMBER.search(claim):
        message = "The report gives figures, but its delegation recorded no evaluation. Do not take them as measured."
    else:
        return None
    if (ctx.delegation_id, message) not in ctx.record.fold(Watch).said:
        ctx.diagnose("UNLEDGERED_EVALS", message, ids=missing)
    return message


def _briefing(ctx: Context) -> str:
    return "\n".join(
        f"{each.delegation or each.agent}: {each.message}"
        for each in (ctx.record.every(Diagnostic) if ctx.seat.position == "reviewer" else ())
        if each.event == "UNLEDGERED_EVALS"
    )


SCIENCE_MONITOR = Feature(
    "science_monitor",
    purpose="Notes on unledgered, duplicate and unstamped evaluations.",
    sections=(Section("science_monitor", prompt("science_monitor"), to=["entry", "implementer", "datagenerator"]),),
    gates=(
        Gate("new rows", "after:*", _new_rows, "note"),
        Gate("unledgered claims", "after:*", _unledgered, "note"),
        Gate("summary cites only recorded evaluations", "Done", _unledgered, "note"),
    ),
    briefing=_briefing,
)
