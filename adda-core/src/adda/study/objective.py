"""What "best" and "feasible" mean."""

import math
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from adda.study.schema import Model
from adda.study.space import Value


class Bound(Model):
    """A closed range. NaN and labels lie outside every one."""

    min: float | None = Field(None, description="At least this.")
    max: float | None = Field(None, description="At most this.")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("Make min no greater than max")
        return self

    def holds(self, value: Value | None) -> bool:
        if not isinstance(value, int | float):
            return False
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def __str__(self) -> str:
        ends = [f"{sign} {end:.12g}" for sign, end in ((">=", self.min), ("<=", self.max)) if end is not None]
        return " and ".join(ends)


class Line(Model):
    value: float = Field(description="In the objective's own units.")
    label: str = Field(min_length=1, description="Written beside the line.")


class UnitLabel(Model):
    divide_by: float = Field(gt=0, description="Values are shown divided by this.")
    label: str = Field(description="The unit that they are then in.")


class Objective(Model):
    """A design counts if its `column` is finite, its `feasible` column is 1, and every constraint holds."""

    column: str = Field(description="The output to optimise.")
    direction: Literal["min", "max"] = Field(description="Which way is better.")
    feasible: str | None = Field(None, description="A 0/1 output; a design counts only where it is 1.")
    constraints: dict[str, Bound] = Field({}, description="Bounds on outputs; a design counts only if all hold.")
    lines: tuple[Line, ...] = Field((), description="Reference lines on the convergence plot.")
    unit_label: UnitLabel | None = Field(None, description="Rescales the plot. The record stays in raw units.")

    @property
    def sign(self) -> int:
        """Multiply a value by this, and lower is better."""
        return 1 if self.direction == "min" else -1

    @property
    def columns(self) -> dict[str, str]:
        """Each output that this objective reads, by the config key that names it."""
        named = {"column": self.column} | ({"feasible": self.feasible} if self.feasible else {})
        return named | {f"constraints.{name}": name for name in self.constraints}

    def violations(self, outputs: Mapping[str, Value]) -> list[str]:
        """Why these outputs do not count; empty if they do."""
        value = outputs.get(self.column)
        found = [] if isinstance(value, int | float) and math.isfinite(value) else [f"{self.column} is {value}"]
        if self.feasible and outputs.get(self.feasible) != 1:
            found.append(f"{self.feasible} is {outputs.get(self.feasible)}, not 1")
        for name, bound in self.constraints.items():
            if not bound.holds(outputs.get(name)):
                found.append(f"{name} is {outputs.get(name)}, not {bound}")
        return found

    def __str__(self) -> str:
        limits = [f"{name} {bound}" for name, bound in self.constraints.items()]
        limits += [f"{self.feasible} = 1"] if self.feasible else []
        goal = f"{'minimise' if self.direction == 'min' else 'maximise'} {self.column}"
        return f"{goal}, subject to {', '.join(limits)}" if limits else goal
