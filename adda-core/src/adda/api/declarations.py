"""What a plugin declares: tools, agents, graphs, gates, features and commands."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Self, overload

from pydantic import BaseModel

from adda.api.context import Context
from adda.errors import Finding, StudyError, did_you_mean
from adda.events import Effect
from adda.problem import Design
from adda.record.record import Record
from adda.study.study import Study

# A plugin's function of the context, plain or async, that may give a message.
Callback = Callable[[Context], str | Awaitable[str | None] | None]


def _require_lists(declaration: object, **kinds: Any) -> None:
    """A malformed declaration fails in its own plugin's hook, where it cannot harm a run that does not name it."""
    for name, kind in kinds.items():
        given = getattr(declaration, name)
        if isinstance(given, str) or not isinstance(given, Collection) or not all(isinstance(it, kind) for it in given):
            wanted = getattr(kind, "__name__", kind)
            raise TypeError(f"{type(declaration).__name__}.{name} is {given!r:.80}, but must be a list of {wanted}")


@dataclass(frozen=True)
class Tool:
    """A typed function that an agent may call. Make one with `@tool`."""

    name: str
    description: str
    function: Callable[..., Any]
    to: Collection[str] = ()


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(*, name: str | None = None, to: Collection[str] = ()) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, *, name: str | None = None, to: Collection[str] = ()
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Turn a function into a tool: its signature is the schema and its docstring the description.

    A parameter named `ctx` receives the `Context`. `Annotated[int, "text"]` describes an argument.
    In a feature, `to` says who gets the tool: agents' names, positions, or "*" for all.
    """

    def declare(function: Callable[..., Any]) -> Tool:
        return Tool(name or function.__name__, " ".join((inspect.getdoc(function) or "").split()), function, to)

    return declare(function) if function else declare


@dataclass(frozen=True)
class Agent:
    """An agent: a prompt, which may hold `<tag>sections</tag>`, and tools, as names or `@tool`s.

    An `isolated` agent holds no Query, is told nothing of the record, and reads nothing of the run but its own folder.
    """

    name: str
    prompt: str
    tools: Collection[str | Tool] = ()
    isolated: bool = False

    def __post_init__(self) -> None:
        _require_lists(self, tools=object)


@dataclass(frozen=True)
class Edge:
    """A permission: `source` may delegate to `target`."""

    source: str
    target: str


@dataclass(frozen=True)
class Gate:
    """A check that objects by returning a message, and passes by returning None.

    `on` is "start", a tool's name, "design", "after:<tool>", "after:*", "close", "end" or "verify". `args` adds a
    model's fields to the tool that the gate guards. With `replay`, `adda verify` runs it again on a GATED run.
    `advisor` is an agent outside the graph that the check may `ctx.consult`.
    """

    name: str
    on: str
    check: Callback
    effect: Effect = "refuse"
    args: type[BaseModel] | None = None
    replay: bool = False
    advisor: Agent | None = None


@dataclass(frozen=True)
class Section:
    """Text that a feature adds to prompts as `<tag>text</tag>`. `to` holds agents' names, positions or "*"."""

    tag: str
    text: str
    to: Collection[str] = ("*",)


@dataclass(frozen=True)
class Feature:
    """A switch under `runtime:`, and everything that exists only because of it.

    A name in `tools` or `sections` owns what a graph already has; a `@tool` or a `Section` is new.
    `views` maps a file in the run's folder to the function of the record that gives its text.
    `briefing` adds what the record now holds to an agent's opening message.
    `applies` says whether it is of use in a study; where it is not, it is withheld without counting as switched off.
    `on_start` runs before the entry agent, who is told what it returns; `on_end` runs once the status is known.
    `hide` holds patterns for the files that it writes in the study's folder, which agents may not read.
    `optimiser` names the optimiser that its tools use, so that a missing one refuses the run.
    `attach` gives what `Context.evaluate` must attach to a design, for when the host evaluates it again.
    `quotable` gives text that it has put on the record, whose numbers a summary may quote.
    `behaviours` names, for the reference, what it does without a tool or a prompt.
    `check` raises `StudyError` for a study that it cannot serve. `purpose` is a sentence for `adda plugins`.
    """

    key: str
    default: bool = True
    tools: Collection[str | Tool] = ()
    sections: Collection[str | Section] = ()
    behaviours: Collection[str] = ()
    pervasive: bool = False
    requires: Collection[str] = ()
    gates: Sequence[Gate] = ()
    views: Mapping[str, Callable[[Record], str]] = field(default_factory=dict)
    config: type[BaseModel] | None = None
    briefing: Callable[[Context], str | None] | None = None
    applies: Callable[[Study], bool] | None = None
    check: Callable[[Study], None] | None = None
    purpose: str = ""
    on_start: Callback | None = None
    on_end: Callable[[Context], Awaitable[None] | None] | None = None
    hide: Collection[str] = ()
    optimiser: Callable[[Study], str] | None = None
    attach: Callable[[Context, Design], AbstractContextManager[Mapping[str, Any]]] | None = None
    quotable: Callable[[Record], str] | None = None

    def __post_init__(self) -> None:
        _require_lists(self, tools=str | Tool, sections=str | Section, gates=Gate, requires=str, hide=str)
        if self.config and not issubclass(self.config, BaseModel):
            raise TypeError("Feature.config must be a pydantic model")


def dependants_of(feature: Feature, among: Collection[Feature]) -> list[Feature]:
    """The features, among these, that cannot stay on when this one is switched off."""
    off = [feature]
    for gone in off:
        off += [other for other in among if gone.key in other.requires and other not in off]
    return off[1:]


@dataclass(frozen=True)
class Graph:
    """Who works on a study. The entry agent holds Done, the reviewer holds Verdict, and the rest hold Report."""

    name: str
    agents: Sequence[Agent]
    entry: str
    edges: Sequence[Edge] = ()
    reviewer: str | None = None
    features: Sequence[str | Feature] = ()
    gates: Sequence[str | Gate] = ()

    def __post_init__(self) -> None:
        _require_lists(self, agents=Agent, edges=Edge, features=str | Feature, gates=str | Gate)

    def renamed(self, name: str) -> Self:
        """A copy under another name, which a plugin can declare beside the original."""
        return replace(self, name=name)

    def with_prompt(self, agent: str, prompt: str | Callable[[str], str]) -> Self:
        """A copy in which one agent has another prompt: this text, or what this function makes of its present one."""
        names = [each.name for each in self.agents]
        if agent not in names:
            raise StudyError(Finding(f'Graph "{self.name}" has no agent "{agent}".', did_you_mean(agent, names)))
        agents = list(self.agents)
        old = agents[names.index(agent)]
        agents[names.index(agent)] = replace(old, prompt=prompt if isinstance(prompt, str) else prompt(old.prompt))
        return replace(self, agents=agents)


@dataclass(frozen=True)
class Command:
    """`adda <name>`. Typer makes the options from the function's signature, and the help from its docstring.

    A text in place of the function makes a group, whose commands are named as in "group verb". The name "*" is called
    with any unknown first word and the rest, and returns if that is not its own.
    """

    name: str
    function: Callable[..., None] | str
    hidden: bool = False
