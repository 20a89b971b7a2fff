"""One input of a design. All that depends on a variable's kind is here, and in an optimiser's own encoding."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from adda.problem.model import Model
from adda.problem.values import Scalar, Value


class Variable(Model):
    """One input: a range, or a list of choices."""

    low: float | None = Field(None, description="The smallest value.")
    high: float | None = Field(None, description="The largest value.")
    log: bool = Field(False, description="Search on a logarithmic scale.")
    type: Literal["continuous", "integer", "categorical"] | None = Field(None, description="Needed for integers.")
    choices: tuple[Scalar, ...] | None = Field(None, description="The options, in place of a range.")
    unit: str | None = Field(None, description="Shown beside values.")

    @model_validator(mode="after")
    def _is_a_range_or_choices(self) -> Self:
        if self.choices is not None:
            if (self.low, self.high, self.log) != (None, None, False) or self.type not in (None, "categorical"):
                raise ValueError("Give either choices, or low and high, but not both")
            if not self.choices or len(set(self.choices)) < len(self.choices):
                raise ValueError("List at least one choice, and each only once")
        elif self.low is None or self.high is None or self.type == "categorical":
            raise ValueError("Give low and high, or choices")
        elif self.low >= self.high:
            raise ValueError("Make low less than high; for a fixed value, use choices with one entry")
        elif self.log and self.low <= 0:
            raise ValueError("A log scale needs low above 0")
        elif self.type == "integer" and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError("An integer needs whole numbers for low and high")
        return self

    @classmethod
    def spanning(cls, column: Sequence[Value]) -> Self:
        """The smallest variable that holds a table's column."""
        if isinstance(column[0], str) or min(column) == max(column):
            return cls(choices=tuple(dict.fromkeys(column)))
        return cls(low=min(column), high=max(column), type="integer" if isinstance(column[0], int) else None)

    @property
    def bounds(self) -> tuple[float, float]:
        """`low` and `high` of a variable that has no choices."""
        assert self.low is not None
        assert self.high is not None
        return self.low, self.high

    @property
    def has_labels(self) -> bool:
        """Whether its values have no order. Choices that are all numbers do have one."""
        return any(isinstance(choice, str) for choice in self.choices or ())

    @property
    def levels(self) -> Sequence[Value]:
        """Every value of a discrete variable, with numbers in order; nothing for a continuous one."""
        if self.choices:
            return self.choices if self.has_labels else sorted(self.choices)
        low, high = self.bounds
        return range(int(low), int(high) + 1) if self.type == "integer" else ()

    @property
    def size(self) -> float:
        """How many values it has, which is infinite if it is continuous."""
        if self.choices:
            return len(self.choices)
        low, high = self.bounds
        return high - low + 1 if self.type == "integer" else math.inf

    def middle(self) -> Value:
        """The middle of its range, or its first choice."""
        if self.choices:
            return self.choices[0]
        low, high = self.bounds
        middle = math.sqrt(low * high) if self.log else (low + high) / 2
        return round(middle) if self.type == "integer" else middle

    def sample(self, random: Random) -> Value:
        """A random value, spread evenly on the variable's own scale."""
        if self.levels and not self.log:
            return random.choice(self.levels)
        low, high = self.bounds
        value = math.exp(random.uniform(math.log(low), math.log(high))) if self.log else random.uniform(low, high)
        return round(value) if self.type == "integer" else min(max(value, low), high)

    def admit(self, value: Value) -> Value | None:
        """The value in this variable's own type, or None if it lies outside."""
        if self.choices:
            return self.choices[self.choices.index(value)] if value in self.choices else None
        low, high = self.bounds
        if isinstance(value, str | bool) or not low <= value <= high:
            return None
        if self.type == "integer":
            return int(value) if value == int(value) else None
        return float(value)

    def is_at_bound(self, value: Value) -> bool:
        """Whether the value lies at an end of a range."""
        return value in (self.low, self.high)

    def narrowed(self, part: "Variable") -> "Variable | None":
        """`part`, with this variable's type and scale, or None if it reaches outside this one."""
        ends: Sequence[Value] = part.choices or part.bounds
        if (self.choices and not part.choices) or any(self.admit(end) is None for end in ends):
            return None
        kept = {} if part.choices else {"type": self.type or part.type, "log": self.log or part.log}
        return part.model_copy(update=kept)

    def meaning(self) -> dict[str, Any]:
        """All that decides which values it admits."""
        found = self.model_dump(exclude_defaults=True, exclude={"unit", "log", "type", "choices"})
        if self.choices:
            return found | {"choices": sorted(self.choices, key=lambda choice: (isinstance(choice, str), choice))}
        return found | {"integer": self.type == "integer"}

    def __str__(self) -> str:
        if self.choices:
            text = f"one of {', '.join(map(repr, self.choices))}"
        else:
            text = f"{'an integer' if self.type == 'integer' else 'a number'} from {self.low:.12g} to {self.high:.12g}"
        return text + (f" {self.unit}" if self.unit else "") + (" (log scale)" if self.log else "")
