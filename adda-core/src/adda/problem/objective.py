"""The `objective` block of the config, and the goal and limits that it is read as."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from adda.problem.model import Model
from adda.problem.values import Value


@dataclass(frozen=True)
class Goal:
    """An output to minimise or maximise."""

    column: str
    direction: Literal["min", "max"]

    @cached_property
    def sign(self) -> int:
        """Multiply a value by this, and lower is better."""
        return 1 if self.direction == "min" else -1

    def score(self, value: float) -> float:
        """The value on a scale where lower is better."""
        return self.sign * value

    def beats(self, value: float, other: float) -> bool:
        """Whether `value` is strictly better than `other`."""
        return self.score(value) < self.score(other)


@dataclass(frozen=True)
class Limit:
    """One side of a constraint: an output must be at least, or at most, `end`."""

    column: str
    side: Literal["min", "max"]
    end: float

    @property
    def sign(self) -> int:
        """Multiply the output and `end` by this, and the limit is an upper one."""
        return 1 if self.side == "max" else -1

    def slack(self, value: float) -> float:
        """How far inside the limit a value lies; below zero if it breaks it."""
        return self.sign * (self.end - value)

    def __str__(self) -> str:
        return f"{self.column} {'<=' if self.side == 'max' else '>='} {self.end:.12g}"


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
        """Whether the value lies in the range."""
        if not isinstance(value, int | float):
            return False
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def limits(self, column: str) -> list[Limit]:
        """Its one or two sides, as limits on that output."""
        lower = [] if self.min is None else [Limit(column, "min", self.min)]
        return lower if self.max is None else [*lower, Limit(column, "max", self.max)]

    def __str__(self) -> str:
        ends = [f"{sign} {end:.12g}" for sign, end in ((">=", self.min), ("<=", self.max)) if end is not None]
        return " and ".join(ends)


class Line(Model):
    """A labelled level on the convergence plot."""

    value: float = Field(description="In the objective's own units.")
    label: str = Field(min_length=1, description="Written beside the line.")


class UnitLabel(Model):
    """Another unit to show the objective in."""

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
    def columns(self) -> dict[str, str]:
        """Each output that this objective reads, by the config key that names it."""
        named = {"column": self.column} | ({"feasible": self.feasible} if self.feasible else {})
        return named | {f"constraints.{name}": name for name in self.constraints}

    def meaning(self) -> dict[str, Any]:
        """All that decides which designs are feasible and which is best."""
        return self.model_dump(exclude_defaults=True, exclude={"lines", "unit_label"})

    def __str__(self) -> str:
        limits = [f"{name} {bound}" for name, bound in self.constraints.items()]
        limits += [f"{self.feasible} = 1"] if self.feasible else []
        goal = f"{'minimise' if self.direction == 'min' else 'maximise'} {self.column}"
        return f"{goal}, subject to {', '.join(limits)}" if limits else goal
