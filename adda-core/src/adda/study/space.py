"""The design space: its variables, and which designs lie in it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from adda.api.errors import suggest
from adda.study.schema import Model

Value = float | int | str
Design = Mapping[str, Value]


def plain_value(value: Any) -> Value:
    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e308):
        return value
    raise ValueError("It should be a finite number or a label")


def _column_name(name: str) -> str:
    if not name or name.startswith("_"):
        raise ValueError("Rename it: a name may not be empty, and those that start with _ are adda's own columns")
    return name


Scalar = Annotated[Value, PlainValidator(plain_value, json_schema_input_type=float | str)]
Name = Annotated[str, AfterValidator(_column_name)]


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

    @property
    def bounds(self) -> tuple[float, float]:
        """`low` and `high` of a variable that has no choices."""
        assert self.low is not None
        assert self.high is not None
        return self.low, self.high

    def middle(self) -> Value:
        if self.choices:
            return self.choices[0]
        low, high = self.bounds
        middle = math.sqrt(low * high) if self.log else (low + high) / 2
        return round(middle) if self.type == "integer" else middle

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

    def __str__(self) -> str:
        if self.choices:
            text = f"one of {', '.join(map(repr, self.choices))}"
        else:
            text = f"{'an integer' if self.type == 'integer' else 'a number'} from {self.low:.12g} to {self.high:.12g}"
        return text + (f" {self.unit}" if self.unit else "") + (" (log scale)" if self.log else "")


Space = dict[Name, Variable]


def admit(space: Mapping[str, Variable], design: Design) -> dict[str, Value]:
    """The design in the space's order and types. Raises ValueError, with the fix, if it lies outside."""
    for name in design:
        if name not in space:
            raise ValueError(f'"{name}" is not in the design space. {suggest(name, space)}')
    admitted = {}
    for name, variable in space.items():
        if name not in design:
            raise ValueError(f"{name} is missing. Give every one of: {', '.join(space)}.")
        if (value := variable.admit(design[name])) is None:
            raise ValueError(f"{name} is {design[name]!r}, but must be {variable}.")
        admitted[name] = value
    return admitted
