"""Problems that are well formed, but that no new run should begin with. A stored run may hold one, and still opens."""

from collections.abc import Iterator

from adda.errors import Finding
from adda.study.config import Config

# Optimisers count an integer's values, and hold them, in signed 64 bits.
_LARGEST_INTEGER = 4e18
_SUGGESTED_TOLERANCE = 0.01


def why_unsolvable(config: Config) -> Iterator[Finding]:
    for name, variable in config.problem.space.items():
        if variable.type == "integer" and max(map(abs, variable.bounds)) > _LARGEST_INTEGER:
            yield Finding(
                f"config.yaml: design_space.{name} is {variable}, but an integer must lie within "
                f"{_LARGEST_INTEGER:g} of 0.",
                "Narrow the range, or leave out `type: integer` and round the value in the evaluator.",
            )
    for name, value in config.problem.exact_values.items():
        if not value.is_integer():
            margin = abs(value) * _SUGGESTED_TOLERANCE
            yield Finding(
                f"config.yaml: objective.constraints.{name} has min and max both {value:.12g}, "
                "and a computed value will hardly ever be exactly that.",
                f"Give it a tolerance, such as {{min: {value - margin:.6g}, max: {value + margin:.6g}}}.",
            )
