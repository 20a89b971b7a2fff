"""What can be wrong with a graph, a feature or a gate as it is declared."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import get_args

from adda.api.declarations import Agent, Feature, Gate, Graph, Tool
from adda.errors import Finding, did_you_mean
from adda.events import Effect, Position
from adda.plan.plugins import name_of
from adda.study.config import DEFAULT_GRAPH

EFFECTS = get_args(Effect)
_MOMENTS = ("start", "design", "close", "end", "verify", "after:*")


def graph_faults(graph: Graph, gates: Sequence[Gate]) -> Iterator[Finding]:
    """Its names must be unique and plain, and its edges and positions must name its agents."""
    where, names = f'Graph "{graph.name}"', [agent.name for agent in graph.agents]
    advisors = [advisor.name for advisor in {id(g.advisor): g.advisor for g in gates if g.advisor}.values()]
    for kind, every in (("agent", names + advisors), ("gate", [gate.name for gate in gates])):
        for name in (name for name, count in Counter(every).items() if count > 1):
            yield Finding(f'{where}: the {kind} name "{name}" is a duplicate.', "Rename one.")
    for name in names + advisors:
        if not re.fullmatch(r"\w[\w -]*", name):
            yield Finding(f'{where} has an agent named "{name}".', "Use only letters, digits, spaces, _ and -.")
    ends = [end for edge in graph.edges for end in (edge.source, edge.target)]
    for name in (graph.entry, graph.reviewer or graph.entry, *ends):
        if name not in names:
            yield Finding(f'{where} names "{name}", which is not one of its agents.', did_you_mean(name, names))
    if graph.entry == graph.reviewer:
        yield Finding(f"{where} has its entry agent review itself.", "Name another agent as the reviewer.")
    if any(edge.target == graph.entry for edge in graph.edges):
        yield Finding(f"{where} has an edge to its entry agent.", "Remove that edge.")


def feature_faults(feature: Feature, graphs: Sequence[Graph], core: Sequence[Tool]) -> Iterator[Finding]:
    """What a feature claims to own or to address must exist, in the graphs that list it if there are any."""
    where = f'Feature "{feature.key}"'
    agents = [a for g in [g for g in graphs if feature.key in map(name_of, g.features)] or graphs for a in g.agents]
    tools = {name_of(tool) for tool in (*core, *(tool for agent in agents for tool in agent.tools))}
    tags = {tag for agent in agents for tag in re.findall(r"<([\w-]+)>(?=.*</\1>)", agent.prompt, re.DOTALL)}
    for kind, claimed, known in (("tool", feature.tools, tools), ("section", feature.sections, tags)):
        for name in claimed:
            if isinstance(name, str) and name not in known:
                shown = f"<{name}>" if kind == "section" else f'"{name}"'
                fix = f"{did_you_mean(name, known) if known else ''} Add it to an agent, or take it out of the feature."
                yield Finding(f"{where} owns the {kind} {shown}, which no agent has.", fix.strip())
    # Any feature may address the default graph's agents, whose names are known only where it is installed.
    if DEFAULT_GRAPH not in map(name_of, graphs):
        return
    audiences = {"*", *get_args(Position), *(agent.name for graph in graphs for agent in graph.agents)}
    for new in (*feature.tools, *feature.sections):
        for name in () if isinstance(new, str) else new.to:
            if name not in audiences:
                yield Finding(
                    f'{where} gives something to "{name}", who is in no graph.', did_you_mean(name, audiences)
                )


def gate_faults(gate: Gate, tools: Collection[str]) -> Iterator[Finding]:
    """It must be on one of these tools or on a moment, with an effect that is possible there."""
    where = f'Gate "{gate.name}"'
    if gate.on not in _MOMENTS and gate.on.removeprefix("after:") not in tools:
        yield Finding(
            f'{where} is on "{gate.on}", which is no tool or moment.', did_you_mean(gate.on, [*tools, *_MOMENTS])
        )
    if gate.effect not in EFFECTS:
        yield Finding(f'{where} has the effect "{gate.effect}".', did_you_mean(gate.effect, EFFECTS))
    elif gate.effect != "note" and (gate.on == "end" or gate.on.startswith("after:")):
        yield Finding(f'{where} is on "{gate.on}", when it is too late to {gate.effect}.', 'Give it effect="note".')


def known_tools(graphs: Sequence[Graph], features: Sequence[Feature], core: Sequence[Tool]) -> set[str]:
    """The names of the tools that these declare."""
    holders: list[Agent | Feature] = [*(agent for graph in graphs for agent in graph.agents), *features]
    return {tool.name for tool in (*core, *(t for holder in holders for t in holder.tools)) if isinstance(tool, Tool)}
