"""A graph and its switches, made into each agent's final prompt and tools. No study is needed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import PydanticUserError

from adda.api.declarations import Agent, Feature, Gate, Graph, Position, Section, Tool
from adda.api.errors import Finding, StudyError, suggest
from adda.plan.arguments import Signature
from adda.plan.plugins import Plugins, name_of

_DELEGATING = ("Delegate", "Wait", "Cancel")
_ENDING: Mapping[Position, str] = {"entry": "Done", "worker": "Report", "reviewer": "Verdict"}
_MOMENTS = ("start", "close", "end", "verify", "after:*")
_EFFECTS = ("refuse", "hold", "note")


@dataclass(frozen=True)
class Member:
    name: str
    position: Position
    prompt: str
    tools: Mapping[str, Signature]
    isolated: bool

    @property
    def ending(self) -> str | None:
        """The tool that ends this agent's session."""
        return _ENDING.get(self.position)


@dataclass(frozen=True)
class Team:
    graph: Graph
    members: Mapping[str, Member]
    gates: tuple[Gate, ...]
    features: tuple[Feature, ...]
    withheld: tuple[Feature, ...]
    features_off: tuple[str, ...]

    def gates_on(self, *moments: str) -> list[Gate]:
        """Refusals first, so that a call which is refused uses up no reminder."""
        return sorted((gate for gate in self.gates if gate.on in moments), key=lambda g: _EFFECTS.index(g.effect))


def assemble(
    graph: Graph, switches: Mapping[str, bool], more_gates: Sequence[str], plugins: Plugins, core: Sequence[Tool]
) -> Team:
    """Raises `StudyError` with all that is wrong."""
    on, off = _features(graph, switches, plugins)
    gates = [gate for feature in on for gate in feature.gates]
    for named_by, listed in ((f'Graph "{graph.name}" lists', graph.gates), ("config.yaml: gates lists", more_gates)):
        found = [plugins.get("gate", gate, named_by) if isinstance(gate, str) else gate for gate in listed]
        gates += [gate for gate in found if gate not in gates]
    builder = _Builder(graph, on, off, gates, plugins, core)
    if findings := list(_shape(graph, gates)):
        raise StudyError(*findings)
    members = [builder.member(agent, position_of(graph, agent.name)) for agent in graph.agents]
    members += [builder.member(gate.advisor, "advisor") for gate in gates if gate.advisor]
    for feature in (*on, *off):
        builder.findings += feature_faults(feature, [graph, *(g for g, _ in plugins.every("graph"))], core)
    for gate in gates:
        builder.findings += gate_faults(gate, builder.known_tools)
    if builder.findings:
        raise StudyError(*dict.fromkeys(builder.findings))
    switched_off = {*map(name_of, graph.features)} - {feature.key for feature in on}
    by_name = {member.name: member for member in members}
    return Team(graph, by_name, tuple(gates), tuple(on), tuple(off), tuple(sorted(switched_off)))


def position_of(graph: Graph, agent: str) -> Position:
    return "entry" if agent == graph.entry else "reviewer" if agent == graph.reviewer else "worker"


def _features(graph: Graph, switches: Mapping[str, bool], plugins: Plugins) -> tuple[list[Feature], list[Feature]]:
    listed: dict[str, str | Feature] = {f if isinstance(f, str) else f.key: f for f in graph.features}
    # To name a feature's tool is to name the feature.
    held = {tool for agent in graph.agents for tool in agent.tools if isinstance(tool, str)}
    for feature, _ in plugins.every("feature"):
        if given := held & {tool.name for tool in feature.tools if isinstance(tool, Tool)}:
            listed.setdefault(feature.key, feature.key)
            held -= given
    on: list[Feature] = []
    off: list[Feature] = []
    for key, entry in (listed | {key: key for key in switches if key not in listed}).items():
        if switches.get(key) is False and isinstance(entry, str):
            # What is switched off is not needed, so it may be missing or broken.
            off += [feature for feature, _ in plugins.every("feature") if feature.key == key and key in listed]
            continue
        feature = plugins.get("feature", key, f'Graph "{graph.name}" lists') if isinstance(entry, str) else entry
        (on if switches.get(key, feature.default) else off).append(feature)
    keys = {feature.key for feature in on}
    unmet = [
        Finding(
            f'Feature "{feature.key}" requires "{needed}", which is off.',
            f"Under runtime, set `{feature.key}: false` too, or `{needed}: true`.",
        )
        for feature in on
        for needed in feature.requires
        if needed not in keys
    ]
    if unmet:
        raise StudyError(*unmet)
    return on, off


def _shape(graph: Graph, gates: Sequence[Gate]) -> Iterator[Finding]:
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
            yield Finding(f'{where} names "{name}", which is not one of its agents.', suggest(name, names))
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
                fix = f"{suggest(name, known) if known else ''} Add it to an agent, or take it out of the feature."
                yield Finding(f"{where} owns the {kind} {shown}, which no agent has.", fix.strip())
    audiences = {"*", "advisor", *_ENDING, *(agent.name for graph in graphs for agent in graph.agents)}
    for new in (*feature.tools, *feature.sections):
        for name in () if isinstance(new, str) else new.to:
            if name not in audiences:
                yield Finding(f'{where} gives something to "{name}", who is in no graph.', suggest(name, audiences))


def gate_faults(gate: Gate, tools: Collection[str]) -> Iterator[Finding]:
    where = f'Gate "{gate.name}"'
    if gate.on not in _MOMENTS and gate.on.removeprefix("after:") not in tools:
        yield Finding(f'{where} is on "{gate.on}", which is no tool or moment.', suggest(gate.on, [*tools, *_MOMENTS]))
    if gate.effect not in _EFFECTS:
        yield Finding(f'{where} has the effect "{gate.effect}".', suggest(gate.effect, _EFFECTS))
    elif gate.effect != "note" and (gate.on == "end" or gate.on.startswith("after:")):
        yield Finding(f'{where} is on "{gate.on}", when it is too late to {gate.effect}.', 'Give it effect="note".')


def known_tools(graphs: Sequence[Graph], features: Sequence[Feature], core: Sequence[Tool]) -> set[str]:
    holders: list[Agent | Feature] = [*(agent for graph in graphs for agent in graph.agents), *features]
    return {tool.name for tool in (*core, *(t for holder in holders for t in holder.tools)) if isinstance(tool, Tool)}


class _Builder:
    def __init__(
        self,
        graph: Graph,
        on: Sequence[Feature],
        off: Sequence[Feature],
        gates: Sequence[Gate],
        plugins: Plugins,
        core: Sequence[Tool],
    ) -> None:
        self.graph, self.on, self.gates = graph, on, gates
        self.findings: list[Finding] = []
        installed = [feature for feature, _ in plugins.every("feature")]
        self.known_tools = known_tools([graph, *(g for g, _ in plugins.every("graph"))], [*installed, *on], core)
        self.withheld = {name_of(tool): feature.key for feature in off for tool in feature.tools}
        self.known_tools |= self.withheld.keys()
        self.cut = [s if isinstance(s, str) else s.tag for feature in off for s in feature.sections]
        self.new = [tool for feature in on for tool in feature.tools if isinstance(tool, Tool)]
        self.catalog = {tool.name: tool for tool in (*core, *self.new)}
        own = [tool for agent in graph.agents for tool in agent.tools if isinstance(tool, Tool)]
        for name, count in Counter(tool.name for tool in {id(t): t for t in (*core, *self.new, *own)}.values()).items():
            if count > 1:
                self._fault(f'the tool name "{name}" is a duplicate.', "Rename one.")

    def member(self, agent: Agent, position: Position) -> Member:
        def is_for_agent(new: Tool | Section) -> bool:
            return agent.name in new.to or position in new.to or ("*" in new.to and position != "advisor")

        targets = tuple(edge.target for edge in self.graph.edges if edge.source == agent.name)
        everyone = ("Read",) if agent.isolated else ("Read", "Query")
        implied = [*everyone, *(_DELEGATING if targets else ()), _ENDING[position]] if position in _ENDING else []
        listed = sorted(agent.tools, key=name_of) if isinstance(agent.tools, set | frozenset) else agent.tools
        tools: dict[str, Signature] = {}
        for entry in (*listed, *filter(is_for_agent, self.new), *implied):
            name = name_of(entry)
            if name in (*_DELEGATING, *_ENDING.values()) and name not in implied:
                self._fault(f"{agent.name} lists {name}, which comes only with a position or an edge.", "Remove it.")
            elif name not in self.withheld and (signature := self._signature(agent, entry, targets)):
                tools[name] = signature

        prompt = agent.prompt
        for tag in map(re.escape, self.cut):
            prompt = re.sub(rf"<{tag}>.*?</{tag}>\n*", "", prompt, flags=re.DOTALL)
        sections = [s for feature in self.on for s in feature.sections if isinstance(s, Section) and is_for_agent(s)]
        prompt = "\n\n".join([prompt.strip(), *(f"<{s.tag}>\n{s.text.strip()}\n</{s.tag}>" for s in sections)])
        shown = " ".join([prompt, *(str(signature.schema) for signature in tools.values())])
        for name, key in self.withheld.items():
            if re.search(rf"\b{re.escape(name)}\b", shown):
                self._fault(
                    f'{agent.name} is still told of {name} when the feature "{key}" is off.',
                    "Move that text into a section that the feature owns.",
                )
        return Member(agent.name, position, prompt, tools, agent.isolated)

    def _signature(self, agent: Agent, entry: str | Tool, targets: tuple[str, ...]) -> Signature | None:
        tool = self.catalog.get(entry) if isinstance(entry, str) else entry
        if not isinstance(tool, Tool):
            name = getattr(entry, "__name__", str(entry))
            fix = "Put @adda.tool above it." if callable(entry) else suggest(name, self.known_tools)
            self._fault(f'{agent.name} holds the tool "{name}", which does not exist in this graph.', fix)
            return None
        narrowed: dict[str, Any] = {}
        if tool.name == "Delegate":
            narrowed["target"] = Annotated[Literal[targets], "Who does the work."]
        try:
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
                raise TypeError("a tool's name is at most 64 letters, digits, _ and -")
            return Signature(tool, [gate for gate in self.gates if gate.on == tool.name], narrowed)
        except (NameError, TypeError, PydanticUserError, RecursionError) as error:
            problem = f'the tool "{tool.name}" has no schema: {str(error).splitlines()[0]}.'
            self._fault(problem, "Give each parameter a type that JSON can hold, importable when the tool is defined.")
            return None

    def _fault(self, problem: str, fix: str) -> None:
        self.findings.append(Finding(f'Graph "{self.graph.name}": {problem}', fix))
