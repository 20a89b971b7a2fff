"""Checks every installed plugin, whether or not a study uses it."""

from collections.abc import Iterator, Sequence

from adda.api.declarations import Feature, Graph, Tool, dependants_of
from adda.errors import Finding, StudyError, did_you_mean
from adda.plan.faults import feature_faults, gate_faults, known_tools
from adda.plan.hooks import KINDS
from adda.plan.plugins import Plugins, name_of
from adda.plan.team import assemble


def audit(plugins: Plugins, core: Sequence[Tool]) -> list[Finding]:
    graphs: list[Graph] = plugins.declared("graph")
    features: list[Feature] = plugins.declared("feature")
    findings = [*plugins.broken, *(finding for kind in KINDS for finding in plugins.duplicates(kind))]
    for feature in features:
        findings += feature_faults(feature, graphs, core)
        for needed in set(feature.requires) - set(plugins.names("feature")):
            problem = f'Feature "{feature.key}" requires "{needed}", which is not installed.'
            findings.append(Finding(problem, did_you_mean(needed, plugins.names("feature"))))
    for gate in (*plugins.declared("gate"), *(g for feature in features for g in feature.gates)):
        findings += gate_faults(gate, known_tools(graphs, features, core))
    for graph in graphs:
        for switches in _arms(graph, features):
            try:
                assemble(graph, switches, (), plugins, core)
            except StudyError as error:
                findings += error.findings
    return list(dict.fromkeys(findings))


def _arms(graph: Graph, installed: Sequence[Feature]) -> Iterator[dict[str, bool]]:
    """The graph as it comes, then with each feature off together with those that require it."""
    yield {}
    listed = [
        f for f in (*installed, *graph.features) if isinstance(f, Feature) and f.key in map(name_of, graph.features)
    ]
    for feature in listed:
        yield {each.key: False for each in (feature, *dependants_of(feature, listed))}
