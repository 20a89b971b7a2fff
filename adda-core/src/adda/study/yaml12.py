"""PyYAML with the scalars of YAML 1.2: `1e-3` is a number, and `no` and `1:00:00` are text.

Digits after a leading zero, as in the part number `010`, are text too. A key that wants a number reads it as one.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import yaml

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"(?!0[0-9])[-+]?[0-9]+",
    "float": r"(?!0[0-9])[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
# Writing a config back recurses, and pydantic stops a little past this.
_MAX_DEPTH = 250
_MAX_ALIASED_CHARACTERS = 1_000_000


class PastLimit(yaml.MarkedYAMLError):
    """The text is valid YAML, but too large or too deep once it is written out."""


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except ValueError:
            problem = f"{node.value!r:.40} cannot be read as its type"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.yaml_implicit_resolvers = {
    None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$")) for tag, pattern in _SCALARS.items()]
}
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


@dataclass
class _Extent:
    """A value's size in characters and its depth, with its aliases written out."""

    size: int = 1
    depth: int = 0


def _check_limits(source: bytes | str) -> None:
    """Measures the document from the parser's events, which takes no recursion and expands nothing."""
    enclosing, anchored, aliased = [_Extent()], dict[str, _Extent](), 0
    for event in yaml.parse(source, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            value = enclosing.pop()
        elif isinstance(event, yaml.AliasEvent):
            value = anchored.get(event.anchor or "", _Extent())
            if any(value is outer for outer in enclosing):
                raise _past_limit(f"the alias *{event.anchor} is used inside its own value", event)
            if (aliased := aliased + value.size) > _MAX_ALIASED_CHARACTERS:
                raise _past_limit(f"its aliases stand for over {_MAX_ALIASED_CHARACTERS:,} characters", event)
        elif isinstance(event, yaml.NodeEvent):
            value = _Extent(size=1 + len(event.value)) if isinstance(event, yaml.ScalarEvent) else _Extent(depth=1)
            if event.anchor:
                anchored[event.anchor] = value
        else:
            continue
        if len(enclosing) - 1 + value.depth > _MAX_DEPTH:
            raise _past_limit(f"its values are nested over {_MAX_DEPTH} deep", event)
        if isinstance(event, yaml.CollectionStartEvent):
            enclosing.append(value)
        else:
            enclosing[-1].size += value.size
            enclosing[-1].depth = max(enclosing[-1].depth, value.depth + 1)


def _past_limit(problem: str, event: Any) -> PastLimit:
    return PastLimit(problem=problem, problem_mark=event.start_mark)


def parse_yaml(source: bytes | str) -> Any:
    _check_limits(source)
    return yaml.load(source, _Loader)


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers


def dump_yaml(data: Any) -> str:
    """Text that `parse_yaml` reads back the same."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
