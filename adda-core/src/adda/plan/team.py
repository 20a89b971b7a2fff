"""A graph and its switches, made into each agent's final prompt and tools. No study is needed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import PydanticUserError

from adda.api.declarations import Agent, Feature, Gate, Graph, Section, Tool
from adda.errors import Finding, StudyError, did_you_mean
from adda.events import Position
from adda.plan.arguments import Signature
from adda.plan.faults import EFFECTS, feature_faults, gate_faults, graph_faults, known_tools
from adda.plan.features import Selection, new_tools, select_features
from adda.plan.plugins import Plugins, how_to_install, name_of
from adda.record.views import CORE_VIEWS, Views
from adda.study.config import DEFAULT_GRAPH

_DELEGATING = ("Delegate", "Wait", "Cancel")
_ENDING: Mapping[Position, str] = {"entry": "Done", "worker": "Report", "reviewer": "Verdict"}


@dataclass(frozen=True)
class Member:
    """One agent of a team, with its final prompt and tools."""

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
    """A graph as it will run. `withheld` holds the features that are switched off."""

    graph: Graph
    members: Mapping[str, Member]
    gates: tuple[Gate, ...]
    features: tuple[Feature, ...]
    withheld: tuple[Feature, ...]
    features_off: tuple[str, ...]

    def gates_on(self, *moments: str) -> list[Gate]:
        """The gates on these moments. Refusals come first, so that a call which is refused uses up no reminder."""
        return sorted((gate for gate in self.gates if gate.on in moments), key=lambda g: EFFECTS.index(g.effect))

    @property
    def verifying_gates(self) -> list[Gate]:
        """Those that `adda verify` runs."""
        return [gate for gate in self.gates if gate.on == "verify" or gate.replay]

    @property
    def views(self) -> Views:
        """Each file of the run that is a function of its record."""
        return {**{name: view for feature in self.features for name, view in feature.views.items()}, **CORE_VIEWS}


def assemble(
    graph: Graph,
    switches: Mapping[str, bool],
    more_gates: Sequence[str],
    plugins: Plugins,
    core: Sequence[Tool],
    applies: Callable[[Feature], bool] = lambda _: True,
) -> Team:
    """`applies` says whether a feature is of use in the study. Raises `StudyError` with all that is wrong."""
    features = select_features(graph, switches, plugins, core, applies)
    gates = [gate for feature in features.on for gate in feature.gates]
    for named_by, listed in ((f'Graph "{graph.name}" lists', graph.gates), ("config.yaml: gates lists", more_gates)):
        found = [plugins.get("gate", gate, named_by) if isinstance(gate, str) else gate for gate in listed]
        gates += [gate for gate in found if gate not in gates]
    if findings := list(graph_faults(graph, gates)):
        raise StudyError(*findings)
    builder = _Builder(graph, features, gates, plugins, core)
    members = [builder.member(agent, position_of(graph, agent.name)) for agent in graph.agents]
    members += [builder.member(gate.advisor, "advisor") for gate in gates if gate.advisor]
    for feature in (*features.on, *features.off, *features.idle):
        builder.findings += feature_faults(feature, [graph, *_graphs_it_is_for(feature, plugins)], core)
    for gate in gates:
        builder.findings += gate_faults(gate, builder.known_tools)
    if builder.findings:
        raise StudyError(*dict.fromkeys(builder.findings))
    switched_off = {*map(name_of, graph.features)} - {feature.key for feature in (*features.on, *features.idle)}
    by_name = {member.name: member for member in members}
    return Team(graph, by_name, tuple(gates), tuple(features.on), tuple(features.off), tuple(sorted(switched_off)))


def _graphs_it_is_for(feature: Feature, plugins: Plugins) -> list[Graph]:
    """The default graph, and those of the feature's own plugin. No stranger's graph has a say in a run."""
    return [
        graph
        for graph, plugin in plugins.every("graph")
        if graph.name == DEFAULT_GRAPH or any(feature is own for own in plugin.declared["feature"])
    ]


def position_of(graph: Graph, agent: str) -> Position:
    return "entry" if agent == graph.entry else "reviewer" if agent == graph.reviewer else "worker"


class _Builder:
    """Gives each agent its tools and prompt, and collects what is wrong in `findings`."""

    def __init__(
        self, graph: Graph, features: Selection, gates: Sequence[Gate], plugins: Plugins, core: Sequence[Tool]
    ) -> None:
        self.graph, self.on, self.gates = graph, features.on, gates
        self.findings: list[Finding] = []
        gone = [*features.off, *features.idle]
        self.new = [tool for feature in self.on for tool in new_tools(feature)]
        self.withheld = {name_of(tool): feature.key for feature in gone for tool in feature.tools}
        for tool in self.new:
            # A feature that is on may bring its own tool in place of one that is off.
            self.withheld.pop(tool.name, None)
        self.cut = [s if isinstance(s, str) else s.tag for feature in gone for s in feature.sections]
        graphs, installed = [graph, *plugins.declared("graph")], [*plugins.declared("feature"), *self.on]
        self.known_tools = known_tools(graphs, installed, core) | self.withheld.keys()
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
            elsewhere = f"{did_you_mean(name, self.known_tools)} {how_to_install()}"
            fix = "Put @adda.tool above it." if callable(entry) else elsewhere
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
