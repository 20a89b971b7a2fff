"""The design space: its variables together, and which designs lie in it."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from random import Random
from typing import Self

from adda.errors import did_you_mean
from adda.problem.values import Design, Value
from adda.problem.variables import Variable


def design_key(design: Design) -> Hashable:
    """What two designs share if they are the same design, in whatever order their inputs are given."""
    return tuple(chain.from_iterable(sorted(design.items())))


class Space(Mapping[str, Variable]):
    """The inputs of a design, by name. It is empty where none were declared."""

    def __init__(self, variables: Mapping[str, Variable] | None = None) -> None:
        self._variables = dict(variables or {})

    @classmethod
    def spanning(cls, columns: Mapping[str, Sequence[Value]]) -> Self:
        """The smallest space that holds the designs of a table."""
        return cls({name: Variable.spanning(column) for name, column in columns.items()})

    def __getitem__(self, name: str) -> Variable:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    @property
    def size(self) -> float:
        """How many designs it holds, which is infinite if any variable is continuous."""
        return math.prod(variable.size for variable in self.values())

    def admit(self, design: Design) -> dict[str, Value]:
        """The design in the space's order and types. Raises ValueError, with the fix, if it lies outside."""
        for name in design:
            if name not in self._variables:
                raise ValueError(f'"{name}" is not in the design space. {did_you_mean(name, self)}')
        admitted = {}
        for name, variable in self._variables.items():
            if name not in design:
                raise ValueError(f"{name} is missing. Give every one of: {', '.join(self)}.")
            if (value := variable.admit(design[name])) is None:
                raise ValueError(f"{name} is {design[name]!r}, but must be {variable}.")
            admitted[name] = value
        return admitted

    def middle(self) -> dict[str, Value]:
        """The design in the middle of every range, with the first of every list of choices."""
        return {name: variable.middle() for name, variable in self.items()}

    def sample(self, random: Random) -> dict[str, Value]:
        """A random design."""
        return {name: variable.sample(random) for name, variable in self.items()}

    def narrowed(self, parts: Mapping[str, Variable]) -> "Space":
        """This space with these variables cut down. Raises ValueError, with the fix, if that would widen it."""
        variables = dict(self)
        for name, part in parts.items():
            if name not in self:
                raise ValueError(f'"{name}" is no input. {did_you_mean(name, self)}')
            if (narrowed := self[name].narrowed(part)) is None:
                raise ValueError(f"{name} must lie within what is configured: {self[name]}.")
            variables[name] = narrowed
        return Space(variables)
