"""When a worker is asked to reflect, consolidate or pivot. It is a pure function of the attempts."""

from collections.abc import Iterable, Iterator, Sequence

from adda_swarm.commons.standings import Entry, Standings
from adda_swarm.config import CadenceActionConfig


def streaks(merits: Iterable[float | None], epsilon: float) -> Iterator[int]:
    """After each attempt, how many have gone by since one beat the anchor by more than `epsilon`."""
    anchor, streak = None, 0
    for merit in merits:
        if merit is not None and (anchor is None or merit - anchor > epsilon):
            anchor, streak = merit, 0
        else:
            streak += 1
        yield streak


def due(actions: Sequence[CadenceActionConfig], standings: Standings, entry: Entry) -> Iterator[CadenceActionConfig]:
    """What this attempt triggers, for the agent that made it."""
    for action in actions:
        counted = standings.real if action.is_global else standings.by_agent[entry.attempt.agent_id]
        merits = [earlier.merit for earlier in counted if earlier.number <= entry.number]
        count = [*streaks(merits, action.options.get("epsilon", 0))][-1] if action.trigger == "plateau" else len(merits)
        if count and count % action.every == 0:
            yield action


def words_for(action: CadenceActionConfig, with_notes: bool) -> str:
    plain, noting = {
        "reflect": ("Reflect: what did that result teach you?", " If others could use it, write a note."),
        "consolidate": (
            "Consolidate: sum up what works and what does not.",
            " Read the notes, and write one that joins them.",
        ),
        "pivot": ("Pivot: the score has stalled. Try a really different approach.", " The notes may suggest one."),
    }.get(action.name, ("", ""))
    return str(action.options.get("prompt") or (plain + noting if with_notes else plain))
