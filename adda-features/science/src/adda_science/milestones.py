"""Three things to think about, which may be skipped but not in silence."""

from typing import Annotated, Literal, get_args

from adda import Context, Feature, Gate, Section, tool
from adda.events import Event
from adda.features import Text
from adda_science.events import MilestoneClosed, MilestonesReminded
from adda_science.prompts import prompt

MilestoneId = Literal["engage", "doubt", "oracle"]


class Milestones:
    """Each milestone's status and note, and the namespaces that have had their reminder."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, str]] = dict.fromkeys(get_args(MilestoneId), ("OPEN", ""))
        self.reminded: set[str | None] = set()

    def apply(self, event: Event) -> None:
        if event.kind == MilestoneClosed.kind:
            closed = MilestoneClosed.of(event)
            self.states[closed.id] = closed.status, closed.note
        elif event.kind == MilestonesReminded.kind:
            self.reminded.add(MilestonesReminded.of(event).namespace)

    @property
    def open(self) -> str:
        return ", ".join(name for name, (status, _) in self.states.items() if status == "OPEN")

    def __str__(self) -> str:
        return "\n".join(f"{name}: {status}. {note}".strip() for name, (status, note) in self.states.items())


@tool(to=["entry"])
def MilestoneSet(
    ctx: Context,
    milestone_id: MilestoneId,
    status: Literal["DONE", "SKIPPED"],
    note: Annotated[Text, "What you concluded, or why you skip it."],
) -> str:
    """Close a milestone."""
    ctx.append(MilestoneClosed(milestone_id, status, note))
    return f"{milestone_id} is {status}. Still open: {ctx.record.fold(Milestones).open or 'none'}."


@tool(to=["entry"])
def MilestoneList(ctx: Context) -> str:
    """List the milestones."""
    return str(ctx.record.fold(Milestones))


def _remind(ctx: Context) -> str | None:
    milestones, namespace = ctx.record.fold(Milestones), ctx.args.get("namespace")
    if ctx.seat.position != "entry" or not milestones.open or namespace in milestones.reminded:
        return None
    ctx.append(MilestonesReminded(namespace))
    return (
        f"Not delegated yet. These milestones are open: {milestones.open}. Close them with MilestoneSet, now or "
        "before Done. This reminder comes once: send the same Delegate again to go on."
    )


def _resolved(ctx: Context) -> str | None:
    if still_open := ctx.record.fold(Milestones).open:
        return f"Not closed: these milestones are open: {still_open}. Set each DONE or SKIPPED with MilestoneSet."
    return None


def _briefing(ctx: Context) -> str | None:
    milestones = ctx.record.fold(Milestones)
    begun = any(note for _, note in milestones.states.values())
    return str(milestones) if begun and ctx.seat.position != "worker" else None


MILESTONES = Feature(
    "milestones_enabled",
    purpose="Three milestones, each done or skipped with a reason.",
    tools=(MilestoneSet, MilestoneList),
    sections=(Section("milestones", prompt("milestones"), to=["entry"]),),
    gates=(Gate("milestone reminder", "Delegate", _remind, "hold"), Gate("milestones", "Done", _resolved, replay=True)),
    briefing=_briefing,
)
