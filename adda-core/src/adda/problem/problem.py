"""The problem: a design space and an objective, and the rules that judge one design's outputs by them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from adda.problem.objective import Goal, Limit, Objective
from adda.problem.space import Space
from adda.problem.values import Outputs, is_finite
from adda.problem.variables import Variable


@dataclass(frozen=True)
class Problem:
    """What a study asks for. Either part may be undeclared. `Scoreboard` applies it to many results."""

    space: Space = field(default_factory=Space)
    objective: Objective | None = None

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """The problem that `design_space` and `objective` describe, as plain data shaped like config.yaml."""
        variables = {name: Variable.model_validate(each) for name, each in (config.get("design_space") or {}).items()}
        return cls(Space(variables), Objective.model_validate(given) if (given := config.get("objective")) else None)

    def as_config(self) -> dict[str, Any]:
        """What `from_config` reads. Defaults are left out, so a new optional field changes nothing in it."""
        variables = {name: each.model_dump(mode="json", exclude_defaults=True) for name, each in self.space.items()}
        objective = self.objective and self.objective.model_dump(mode="json", exclude_defaults=True)
        return {"design_space": variables or None, "objective": objective}

    def meaning(self) -> dict[str, Any]:
        """By config key, all that decides how a design is judged. Order, labels and display settings are left out."""
        variables = {name: variable.meaning() for name, variable in self.space.items()}
        return {"design_space": variables, "objective": self.objective and self.objective.meaning()}

    @cached_property
    def goal(self) -> Goal | None:
        """The output whose value is reported for a design, and which way is better."""
        return Goal(self.objective.column, self.objective.direction) if self.objective else None

    @cached_property
    def limits(self) -> tuple[Limit, ...]:
        """Each side of each constraint."""
        constraints = self.objective.constraints if self.objective else {}
        return tuple(limit for column, bound in constraints.items() for limit in bound.limits(column))

    @property
    def exact_values(self) -> dict[str, float]:
        """By output, the one value that a constraint allows, where its min is its max."""
        constraints = self.objective.constraints if self.objective else {}
        return {name: each.min for name, each in constraints.items() if each.min is not None and each.min == each.max}

    @property
    def flag(self) -> str | None:
        """The 0/1 output that must be 1, if there is one."""
        return self.objective.feasible if self.objective else None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every output that the problem reads."""
        return tuple(dict.fromkeys(self.objective.columns.values())) if self.objective else ()

    def value(self, outputs: Outputs) -> float | None:
        """The goal's output, if it is a number."""
        value = outputs.get(self.goal.column) if self.goal else None
        return float(value) if isinstance(value, int | float) else None

    def violations(self, outputs: Outputs, declared: Iterable[str] = ()) -> list[str]:
        """Why a design with these outputs is not feasible; empty if it is.

        With no objective, all that can be asked is that the evaluator's `declared` outputs are finite.
        """
        objective = self.objective
        if not objective:
            numbers = ((name, value) for name in declared if isinstance(value := outputs.get(name), float))
            return [f"{name} is {value}" for name, value in numbers if not math.isfinite(value)]
        value = outputs.get(objective.column)
        found = [] if is_finite(value) else [f"{objective.column} is {value}"]
        if objective.feasible and outputs.get(objective.feasible) != 1:
            found.append(f"{objective.feasible} is {outputs.get(objective.feasible)}, not 1")
        for name, bound in objective.constraints.items():
            if not bound.holds(outputs.get(name)):
                found.append(f"{name} is {outputs.get(name)}, not {bound}")
        return found
