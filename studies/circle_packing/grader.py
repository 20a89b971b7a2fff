"""Checks a packing in exact arithmetic, so that no score owes anything to rounding."""

import json
import math
from fractions import Fraction
from itertools import combinations

from adda_swarm.grader import TaskGrader

COUNT = 26


class Packing(TaskGrader):
    def evaluate(self):
        ran = self.run_program("pack.py", timeout=60)
        if ran.returncode:
            return self.fail(f"pack.py failed: {ran.stderr[-500:]}")
        try:
            circles = [(x, y, r) for x, y, r in json.loads(ran.stdout)]
        except (ValueError, TypeError):
            return self.fail("pack.py must print only a JSON list of [x, y, radius].")
        if fault := fault_in(circles):
            return self.fail(fault)
        return self.score(math.fsum(r for _, _, r in circles), "The packing is valid.")


def fault_in(circles):
    if len(circles) != COUNT:
        return f"There are {len(circles)} circles, not {COUNT}."
    if not all(type(value) in (int, float) and 0 <= value <= 1 for circle in circles for value in circle):
        return "Every coordinate and radius must be a number from 0 to 1."
    exact = [tuple(map(Fraction, circle)) for circle in circles]
    for number, (x, y, r) in enumerate(exact):
        if r > min(x, y, 1 - x, 1 - y):
            return f"Circle {number} crosses the edge."
    for (first, (x, y, r)), (second, (u, v, s)) in combinations(enumerate(exact), 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            return f"Circles {first} and {second} overlap by {float(r + s) - math.hypot(x - u, y - v):.2g}."
    return None
