"""Which features a run has: those that its graph or its config names, and no others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from adda.api.declarations import Feature, Graph, Tool
from adda.errors import Finding, StudyError
from adda.plan.plugins import Plugins, name_of


@dataclass(frozen=True)
class Selection:
    """The features that are `on`, those that are switched `off`, and those that are `idle`: of no use in this study."""

    on: list[Feature] = field(default_factory=list)
    off: list[Feature] = field(default_factory=list)
    idle: list[Feature] = field(default_factory=list)


def select_features(
    graph: Graph,
    switches: Mapping[str, bool],
    plugins: Plugins,
    core: Sequence[Tool],
    applies: Callable[[Feature], bool],
) -> Selection:
    """Raises `StudyError` if one is missing, or requires one that is off."""
    listed: dict[str, str | Feature] = {name_of(feature): feature for feature in graph.features}
    switched_on = {key: key for key, on in switches.items() if on and key not in listed}
    listed |= {key: key for key in _named_by_their_tools(graph, listed | switched_on, plugins, core)}
    selection = Selection()
    for key, entry in (listed | switched_on).items():
        if not isinstance(entry, str):
            found = [entry]
        elif switches.get(key) is False:
            # What is switched off is not needed, so it may be missing or broken.
            found = [feature for feature in plugins.declared("feature") if feature.key == key]
        else:
            found = [plugins.get("feature", key, f'Graph "{graph.name}" lists')]
        for feature in found:
            chosen = selection.on if switches.get(key, feature.default) else selection.off
            (chosen if applies(feature) else selection.idle).append(feature)
    keys = {feature.key for feature in selection.on}
    unmet = [
        Finding(
            f'Feature "{feature.key}" requires "{needed}", which is off.',
            f"Under runtime, set `{feature.key}: false` too, or `{needed}: true`.",
        )
        for feature in selection.on
        for needed in feature.requires
        if needed not in keys
    ]
    if unmet:
        raise StudyError(*unmet)
    return selection


def new_tools(feature: Feature) -> list[Tool]:
    """The tools that a feature brings, as against those of a graph's that it only owns."""
    return [tool for tool in feature.tools if isinstance(tool, Tool)]


def _named_by_their_tools(
    graph: Graph, named: Mapping[str, str | Feature], plugins: Plugins, core: Sequence[Tool]
) -> Iterator[str]:
    """To list a tool that nothing in the run provides is to name the installed feature that has it."""
    installed: list[Feature] = plugins.declared("feature")
    own = [*(f for f in named.values() if isinstance(f, Feature)), *(f for f in installed if f.key in named)]
    provided = {tool.name for tool in (*core, *(tool for feature in own for tool in new_tools(feature)))}
    for name in (tool for agent in graph.agents for tool in agent.tools if isinstance(tool, str)):
        if name in provided:
            continue
        keys = sorted({feature.key for feature in installed if name in map(name_of, new_tools(feature))})
        # Keys are unique, so a feature that is named after its tool cannot be displaced by another package's.
        keys = [key for key in keys if key == name.lower()] or keys
        if len(keys) > 1:
            problem = f'Graph "{graph.name}" lists the tool "{name}", which the features {" and ".join(keys)} all have.'
            raise StudyError(Finding(problem, "List the one that you mean in the graph's `features`."))
        yield from keys
