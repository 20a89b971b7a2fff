"""Work items and suggestions: their fold, and the coordinators' tools."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from adda import Context, Event, Refusal, Text, suggest, tool
from adda_swarm.commons.members import Member


@dataclass
class Item:
    """With no `worker`, the first that is free takes it."""

    id: str
    goal: str
    after: list[str]
    worker: str | None = None
    state: str = "waiting"
    report: str = ""


@dataclass
class Work:
    """`unread` holds what each agent is still to be told, and `told` how many of its attempts it has heard about."""

    items: dict[str, Item] = field(default_factory=dict)
    unread: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    told: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    _taken: dict[str, Item] = field(default_factory=dict)

    def apply(self, event: Event) -> None:
        data = event.data
        match event.kind:
            case "swarm.item":
                self.items[data["id"]] = Item(data["id"], data["goal"], data["after"], data["worker"])
            case "delegation.started" if item := self.items.get(data["args"].get("item")):
                self._taken[data["id"]], item.state = item, "started"
            case "delegation.ended" if item := self._taken.pop(data["id"], None):
                item.state, item.report = "done" if data["state"] == "finished" else "waiting", data["summary"]
            case "swarm.suggested":
                for agent in data["to"]:
                    self.unread[agent].append(f"{data['by']} suggests: {data['text']}")
            case "swarm.note":
                for agent in data["to"]:
                    self.unread[agent].append(f"{data['creator']} wrote the note {data['id']}: {data['title']}")
            case "swarm.rotated":
                for agent, lab in data["moves"].items():
                    self.unread[agent].append(
                        f"You have moved to lab {lab}, and now see what it shares. You keep your own work."
                    )
            case "swarm.told":
                self.unread[data["agent"]], self.told[data["agent"]] = [], data["attempts"]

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
        raise Refusal(f'"{worker}" is not one of your workers. {suggest(worker, member.team)}')
    return worker


@tool(to=["coordinator"])
def Suggest(ctx: Context, text: Text, worker: Annotated[str | None, "By default all of yours."] = None) -> str:
    """Post a suggestion. Workers get it with their next tool result, and need not follow it."""
    member = Member.of(ctx)
    ctx.append(
        "swarm.suggested", by=member.name, to=[_own_worker(member, worker)] if worker else member.team, text=text
    )
    return "Posted."


@tool(to=["coordinator"])
def Assign(
    ctx: Context, worker: str, goal: Text, after: Annotated[list[str] | None, "Items that must be done first."] = None
) -> str:
    """Give a worker an item of work. It starts once the worker is free and the items in `after` are done."""
    items = ctx.record.fold(Work).items
    for name in (name for name in after or () if name not in items):
        raise Refusal(f'There is no item "{name}". {suggest(name, items)}')
    name = next(name for number in range(len(items) + 1) if (name := f"W{number + 1}") not in items)
    ctx.append("swarm.item", id=name, goal=goal, after=after or [], worker=_own_worker(Member.of(ctx), worker))
    return f"{name} is assigned."
