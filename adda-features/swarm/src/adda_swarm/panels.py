"""The viewer's tabs."""

from adda import Card, Grid, Panel, Record
from adda_swarm.commons.standings import Entry, Standings, ranked
from adda_swarm.events import NoteShared, SkillShared, Submitted
from adda_swarm.tools.sharing import Shared
from adda_swarm.work import WorkItems

_SHOWN = 100


def _leaderboard(record: Record) -> list[Card | Grid]:
    standings, items = record.fold(Standings), record.fold(WorkItems).items.values()
    best = [
        (e.id, e.attempt.score, e.attempt.agent_id, e.lab, e.attempt.title) for e in ranked(standings.real)[:_SHOWN]
    ]
    agents = [
        (agent, entries[-1].lab, len(entries), next((each.attempt.score for each in ranked(entries)), None))
        for agent, entries in standings.by_agent.items()
        if entries
    ]
    work = [(item.id, item.worker, item.state, ", ".join(item.after), item.goal) for item in items]
    return [
        Grid("Best attempts", ("Attempt", "Score", "Agent", "Lab", "Title"), best),
        Grid("Agents", ("Agent", "Lab", "Attempts", "Best"), agents),
        *([Grid("Work items", ("Item", "Worker", "State", "After", "Goal"), work)] if work else []),
    ]


def _lineage(record: Record) -> list[Card | Grid]:
    """The best attempt's line of descent, and then the latest of the others."""
    entries = record.fold(Standings).real
    first = {entry.attempt.commit_hash: entry for entry in reversed(entries)}
    line = [first[entry.attempt.commit_hash] for entry in ranked(entries)[:1]]
    while (
        line and len(line) < _SHOWN and (parent := first.get(line[-1].attempt.parent_hash or "")) and parent not in line
    ):
        line.append(parent)

    def card(entry: Entry, label: str) -> Card:
        attempt, parent = entry.attempt, first.get(entry.attempt.parent_hash or "")
        origin = f"{parent.id} by {parent.attempt.agent_id}" if parent else attempt.parent_hash and "the seed"
        facts = {"Score": attempt.score, "By": f"{attempt.agent_id}, lab {entry.lab}", "Built on": origin}
        tone = "good" if attempt.status == "improved" else "bad" if attempt.score is None else None
        return Card(f"{entry.id}: {attempt.title}", attempt.feedback, facts, entry.diff, label=label, tone=tone)  # type: ignore[arg-type]

    others = [entry for entry in reversed(entries[-_SHOWN:]) if entry not in line]
    return [
        *(card(e, f"{e.attempt.status}, in the best line") for e in line),
        *(card(e, e.attempt.status) for e in others),
    ]


def _notes(record: Record) -> list[Card | Grid]:
    shared = record.fold(Shared)
    skills = [(each.id, each.name, each.creator, each.gist) for each in shared.skills.values()]
    notes = (
        Card(note.title, note.text, {"By": f"{note.creator}, lab {note.lab}"}, id=note.id)
        for note in reversed(shared.notes.values())
    )
    return [*([Grid("Skills", ("Skill", "Name", "By", "About"), skills)] if skills else []), *notes]


PANELS = [
    Panel("Leaderboard", _leaderboard, [Submitted.kind]),
    Panel("Lineage", _lineage, [Submitted.kind]),
    Panel("Notes", _notes, [NoteShared.kind, SkillShared.kind]),
]
