"""The test problems. HELD_OUT is never looked at while the optimiser is being tuned."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import ioh
import numpy as np

from adda.problem import Bound, Objective, Variable


@dataclass(frozen=True)
class Problem:
    name: str
    space: dict[str, Variable]
    function: Callable  # takes the variables in order; returns the outputs, or None where the evaluator fails
    budget: int
    best: float  # the best known value of "f"
    objective: Objective
    noise: float = 0.0  # the standard deviation added to "f"


def box(*ranges):
    return {f"x{i}": r if isinstance(r, Variable) else Variable(low=r[0], high=r[1]) for i, r in enumerate(ranges)}


def whole(low, high):
    return Variable(low=low, high=high, type="integer")


def minimise(feasible=None, **limits):
    bounds = {name: limit if isinstance(limit, Bound) else Bound(max=limit) for name, limit in limits.items()}
    return Objective(column="f", direction="min", feasible=feasible, constraints=bounds)


def below_zero(count):
    return minimise(**{f"g{i}": 0 for i in range(count)})


def outputs(f, *constraints):
    return {"f": f} | {f"g{i}": g for i, g in enumerate(constraints)}


def bbob(name, number, dimension, budget, noise=0.0):
    function = ioh.get_problem(number, instance=2, dimension=dimension)
    space = box(*[(-5, 5)] * dimension)
    return Problem(name, space, lambda *x: {"f": function(x)}, budget, function.optimum.y, minimise(), noise)


def cliff(name, number, dimension, budget, margin, *, flagged):
    """A BBOB function that fails, or is flagged infeasible, from `margin` beyond its optimum onwards."""
    function = ioh.get_problem(number, instance=3, dimension=dimension)
    normal = np.cos(np.arange(dimension) + 0.5)
    normal *= np.sign(normal @ function.optimum.x) / np.linalg.norm(normal)

    def evaluate(*x):
        step = np.array(x) - function.optimum.x
        works = step @ normal < margin and np.linalg.norm(step) < 4.5 * math.sqrt(dimension)
        if flagged:
            return {"f": function(x), "ok": int(works)}
        return {"f": function(x)} if works else None

    best = function.optimum.y + min(margin, 0) ** 2  # a negative margin is used with the sphere alone
    return Problem(name, box(*[(-5, 5)] * dimension), evaluate, budget, best, minimise("ok" if flagged else None))


def welded_beam(h, length, t, b):
    direct = 6000 / (math.sqrt(2) * h * length)
    radius = math.hypot(length / 2, (h + t) / 2)
    inertia = 2 * math.sqrt(2) * h * length * (length**2 / 12 + ((h + t) / 2) ** 2)
    twist = 6000 * (14 + length / 2) * radius / inertia
    return {
        "f": 1.10471 * h**2 * length + 0.04811 * t * b * (14 + length),
        "shear": math.sqrt(direct**2 + direct * twist * length / radius + twist**2),
        "bending": 6 * 6000 * 14 / (b * t**2),
        "deflection": 4 * 6000 * 14**3 / (30e6 * t**3 * b),
        "buckling": 4.013 * 30e6 * t * b**3 / 6 / 14**2 * (1 - t / 28 * math.sqrt(30 / 48)),
        "overhang": h - b,
        "weld": h,
        "material": 0.10471 * h**2 + 0.04811 * t * b * (14 + length),
    }


def pressure_vessel(shell, head, r, length):
    shell, head = shell / 16, head / 16
    cost = 0.6224 * shell * r * length + 1.7781 * head * r**2 + 3.1661 * shell**2 * length + 19.84 * shell**2 * r
    volume = math.pi * r**2 * length + 4 / 3 * math.pi * r**3
    return outputs(cost, 0.0193 * r - shell, 0.00954 * r - head, 1296000 - volume)


def spring(wire, coil, turns):
    return outputs(
        (turns + 2) * coil * wire**2,
        1 - coil**3 * turns / (71785 * wire**4),
        (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4) or 1e-12) + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    )


def speed_reducer(b, m, z, l1, l2, d1, d2):
    weight = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934) - 1.508 * b * (d1**2 + d2**2)
    return outputs(
        weight + 7.4777 * (d1**3 + d2**3) + 0.7854 * (l1 * d1**2 + l2 * d2**2),
        27 / (b * m**2 * z) - 1,
        397.5 / (b * m**2 * z**2) - 1,
        1.93 * l1**3 / (m * z * d1**4) - 1,
        1.93 * l2**3 / (m * z * d2**4) - 1,
        math.sqrt((745 * l1 / (m * z)) ** 2 + 16.9e6) / (110 * d1**3) - 1,
        math.sqrt((745 * l2 / (m * z)) ** 2 + 157.5e6) / (85 * d2**3) - 1,
        m * z / 40 - 1,
        5 * m / b - 1,
        b / (12 * m) - 1,
        (1.5 * d1 + 1.9) / l1 - 1,
        (1.1 * d2 + 1.9) / l2 - 1,
    )


def g09(a, b, c, d, e, f, g):
    value = (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2 + 10 * e**6 + 7 * f**2 + g**4
    return outputs(
        value - 4 * f * g - 10 * f - 8 * g,
        2 * a**2 + 3 * b**4 + c + 4 * d**2 + 5 * e - 127,
        7 * a + 3 * b + 10 * c**2 + d - e - 282,
        23 * a + b**2 + 6 * f**2 - 8 * g - 196,
        4 * a**2 + b**2 - 3 * a * b + 2 * c**2 + 5 * f - 11 * g,
    )


def hartmann(*x):
    steep = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
    wells = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    distance = (np.array(steep) * (np.array(x) - 1e-4 * np.array(wells)) ** 2).sum(axis=1)
    return {"f": -float(np.array([1, 1.2, 3, 3.2]) @ np.exp(-distance))}


def branin(a, b):
    valley = b - 5.1 / (4 * math.pi**2) * a**2 + 5 / math.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(a) + 10


def mixed_bowls(kind, finish, count, rate, a, b):
    shift, floor = {"p": (-1, 1.5), "q": (2, 0.6), "r": (1.2, 0), "s": (-2.5, 2.5)}[kind]
    bowl = (a - shift) ** 2 + 0.5 * (b + shift - 0.3 * a) ** 2 + (math.log10(rate) + 3.6) ** 2
    return {"f": floor + {"u": 0.8, "v": 0, "w": 0.3}[finish] + bowl + 0.05 * (count - 14) ** 2}


def mixed_valleys(kind, count, a, b, c):
    scale, shift, floor = {"p": (1, 0, 2), "q": (0.5, 1, 3), "r": (2, -1, 0), "s": (1.5, 2, 1), "t": (1, -2, 5)}[kind]
    return {"f": floor + scale * branin(a + shift, b) + abs(count - 3) + 4 * (c - 0.1 * count) ** 2}


WELD = minimise(
    shear=13600, bending=30000, deflection=0.25, buckling=Bound(min=6000), overhang=0, weld=Bound(min=0.125), material=5
)
BOWLS = box(
    Variable(choices=tuple("pqrs")),
    Variable(choices=tuple("uvw")),
    whole(1, 20),
    Variable(low=1e-5, high=1, log=True),
    (-4, 4),
    (-4, 4),
)
VALLEYS = box(Variable(choices=tuple("pqrst")), whole(0, 12), (-5, 10), (0, 15), (-1, 2))
VESSEL = box(whole(1, 99), whole(1, 99), (10, 200), (10, 200))
REDUCER = box((2.6, 3.6), (0.7, 0.8), whole(17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5))

TUNING = [
    bbob("ellipsoid-5", 2, 5, 80),
    bbob("attractive-sector-6", 6, 6, 80),
    bbob("rosenbrock-4", 8, 4, 80),
    bbob("rotated-ellipsoid-4", 10, 4, 80),
    bbob("different-powers-10", 14, 10, 100),
    bbob("rastrigin-3", 15, 3, 60),
    bbob("schaffer-5", 17, 5, 80),
    bbob("gallagher-101-4", 21, 4, 80),
    Problem("hartmann-6", box(*[(0, 1)] * 6), hartmann, 80, -3.322368, minimise()),
    Problem("welded-beam", box((0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)), welded_beam, 60, 1.724852, WELD),
    Problem("pressure-vessel", VESSEL, pressure_vessel, 60, 6059.714, below_zero(3)),
    Problem("spring", box((0.05, 2), (0.25, 1.3), (2, 15)), spring, 60, 0.0126652, below_zero(4)),
    Problem("mixed-bowls", BOWLS, mixed_bowls, 60, 0, minimise()),
    bbob("noisy-sphere-4", 1, 4, 80, noise=1.0),
    cliff("failing-rosenbrock-3", 8, 3, 60, 0.3, flagged=False),
    cliff("flagged-sphere-4", 1, 4, 60, -1.0, flagged=True),
]
HELD_OUT = [
    bbob("step-ellipsoid-5", 7, 5, 80),
    bbob("sharp-ridge-6", 13, 6, 80),
    bbob("gallagher-21-3", 22, 3, 60),
    Problem("speed-reducer", REDUCER, speed_reducer, 60, 2994.471, below_zero(11)),
    Problem("g09", box(*[(-10, 10)] * 7), g09, 80, 680.630057, below_zero(4)),
    Problem("mixed-valleys", VALLEYS, mixed_valleys, 60, 0.795775, minimise()),
    bbob("noisy-different-powers-3", 14, 3, 60, noise=0.3),
    cliff("failing-bent-cigar-4", 12, 4, 80, 0.2, flagged=False),
]
SETS = {"tuning": TUNING, "held-out": HELD_OUT}
PROBLEMS = {problem.name: problem for problem in TUNING + HELD_OUT}
