"""The optimisation problem, and the only judge of designs.

It says which designs are admitted, which are feasible, which limits bind, what is noise and what is better.
"""

from adda.problem.confirmation import MARGIN
from adda.problem.objective import Bound, Goal, Limit, Objective
from adda.problem.problem import Problem
from adda.problem.repeats import Mean, Repeats
from adda.problem.scoreboard import Scoreboard
from adda.problem.space import Space, design_key
from adda.problem.values import Design, Name, Outputs, Scalar, Value
from adda.problem.variables import Variable

__all__ = [
    "MARGIN",
    "Bound",
    "Design",
    "Goal",
    "Limit",
    "Mean",
    "Name",
    "Objective",
    "Outputs",
    "Problem",
    "Repeats",
    "Scalar",
    "Scoreboard",
    "Space",
    "Value",
    "Variable",
    "design_key",
]
