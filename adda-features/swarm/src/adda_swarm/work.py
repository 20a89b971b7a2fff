"""Work items and suggestions: their fold, and the coordinators' tools."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from adda import Context, Refusal, tool
from adda.events import DelegationEnded, DelegationStarted, Event
from adda.features import Text
from adda.formatting import did_you_mean
from adda_swarm.commons.members import Member
from adda_swarm.events import ItemAdded, NoteShared, Rotated, Suggested, Told


@dataclass
class Item:
    """One item of work. With no `worker`, the first that is free takes it."""

    id: str
    goal: str
    after: list[str]
    worker: str | None = None
    state: str = "waiting"
    report: str = ""


@dataclass
class WorkItems:
    """The items of work, and each agent's news.

    `unread` holds what each is still to be told, and `told` how many of its attempts it has heard about.
    """

    items: dict[str, Item] = field(default_factory=dict)
    unread: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    told: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    _taken: dict[str, Item] = field(default_factory=dict)

    def apply(self, event: Event) -> None:
        match event.kind:
            case ItemAdded.kind:
                added = ItemAdded.of(event)
                self.items[added.id] = Item(added.id, added.goal, added.after, added.worker)
            case DelegationStarted.kind:
                started = DelegationStarted.of(event)
                if item := self.items.get(started.args.get("item", "")):
                    self._taken[started.id], item.state = item, "started"
            case DelegationEnded.kind:
                ended = DelegationEnded.of(event)
                if item := self._taken.pop(ended.id, None):
                    item.state, item.report = "done" if ended.state == "finished" else "waiting", ended.summary
            case Suggested.kind:
                advice = Suggested.of(event)
                for agent in advice.to:
                    self.unread[agent].append(f"{advice.by} suggests: {advice.text}")
            case NoteShared.kind:
                note = NoteShared.of(event)
                for agent in note.to:
                    self.unread[agent].append(f"{note.creator} wrote the note {note.id}: {note.title}")
            case Rotated.kind:
                for agent, lab in Rotated.of(event).moves.items():
                    self.unread[agent].append(
                        f"You have moved to lab {lab}, and now see what it shares. You keep your own work."
                    )
            case Told.kind:
                told = Told.of(event)
                self.unread[told.agent], self.told[told.agent] = [], told.attempts

    def ready_for(self, agent: str) -> Item | None:
        waiting = (item for item in self.items.values() if item.state == "waiting" and item.worker in (None, agent))
        return next((item for item in waiting if all(self.items[name].state == "done" for name in item.after)), None)

    def describe(self, team: list[str]) -> str:
        own = [item for item in self.items.values() if item.worker in (None, *team)]
        return "\n".join(
            f"{i.id} ({i.worker or 'anyone'}), {i.state}: {i.goal[:300]} {i.report[:400]}" for i in own[-30:]
        )


def _own_worker(member: Member, worker: str) -> str:
    if worker not in member.team:
        raise Refusal(f'"{worker}" is not one of your workers. {did_you_mean(worker, member.team)}')
    return worker


@tool(to=["coordinator"])
def Suggest(ctx: Context, text: Text, worker: Annotated[str | None, "By default all of yours."] = None) -> str:
    """Post a suggestion. Workers get it with their next tool result, and need not follow it."""
    member = Member.of(ctx)
    ctx.append(Suggested(member.name, [_own_worker(member, worker)] if worker else member.team, text))
    return "Posted."


@tool(to=["coordinator"])
def Assign(
    ctx: Context, worker: str, goal: Text, after: Annotated[list[str] | None, "Items that must be done first."] = None
) -> str:
    """Give a worker an item of work. It starts once the worker is free and the items in `after` are done."""
    items = ctx.record.fold(WorkItems).items
    for name in (name for name in after or () if name not in items):
        raise Refusal(f'There is no item "{name}". {did_you_mean(name, items)}')
    name = next(name for number in range(len(items) + 1) if (name := f"W{number + 1}") not in items)
    ctx.append(ItemAdded(name, goal, after or [], _own_worker(Member.of(ctx), worker)))
    return f"{name} is assigned."
