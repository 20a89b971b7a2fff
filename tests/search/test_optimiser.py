import math
from collections import defaultdict, namedtuple
from statistics import fmean, median

import numpy as np
import pytest

from adda.optimisers import Request, Setup
from adda.problem import Bound, Objective, Problem, Space, Variable
from adda_search.engine.optimiser import BayesianOptimiser

Observation = namedtuple("Observation", "inputs outputs")
LEAST = Objective(column="f", direction="min")
PLANE = {"x": Variable(low=-5, high=5), "y": Variable(low=-5, high=5)}
MIXED = {
    "metal": Variable(choices=("steel", "brass", "tin")),
    "gauge": Variable(choices=(4, 0.5, 2, 1)),
    "ribs": Variable(low=1, high=30, type="integer"),
    "rate": Variable(low=1e-6, high=0.3, log=True),
    "coat": Variable(choices=("none",)),
}
BEAM = {
    "h": Variable(low=0.1, high=2),
    "length": Variable(low=0.1, high=10),
    "t": Variable(low=0.1, high=10),
    "b": Variable(low=0.1, high=2),
}
CHEAPEST_BEAM = Objective(
    column="cost",
    direction="min",
    constraints={
        "shear": Bound(max=13600),
        "bending": Bound(max=30000),
        "deflection": Bound(max=0.25),
        "buckling": Bound(min=6000),
        "overhang": Bound(max=0),
        "weld": Bound(min=0.125),
        "material": Bound(max=5),
    },
)


def beam(h, length, t, b):
    direct = 6000 / (math.sqrt(2) * h * length)
    radius = math.hypot(length / 2, (h + t) / 2)
    twist = 6000 * (14 + length / 2) * radius / (2 * math.sqrt(2) * h * length * (length**2 / 12 + (h + t) ** 2 / 4))
    return {
        "cost": 1.10471 * h**2 * length + 0.04811 * t * b * (14 + length),
        "shear": math.sqrt(direct**2 + direct * twist * length / radius + twist**2),
        "bending": 504000 / (b * t**2),
        "deflection": 2.1952 / (t**3 * b),
        "buckling": 4.013 * 30e6 * t * b**3 / 6 / 196 * (1 - t / 28 * math.sqrt(30 / 48)),
        "overhang": h - b,
        "weld": h,
        "material": 0.10471 * h**2 + 0.04811 * t * b * (14 + length),
    }


def bowl(x, y):
    return {"f": (x - 1.5) ** 2 + 3 * (y + 2) ** 2}


def valley(x, y):
    return {"f": 100 * (y - x * x) ** 2 + (1 - x) ** 2}


def mixed(metal, gauge, ribs, rate, coat):
    return {"f": (metal != "brass") + abs(gauge - 2) + (ribs - 21) ** 2 / 50 + (math.log10(rate) + 4) ** 2}


def told(rows, space, objective=LEAST, seed=0):
    optimiser = BayesianOptimiser(Setup(Problem(Space(space), objective), seed))
    for row in rows:
        optimiser.tell(*row)
    return optimiser


def ask(optimiser, count, budget, asked=0, pending=(), explore=False):
    """Fewer than `count` only if the space is used up."""
    designs = []
    for made in range(asked, asked + count):
        designs += filter(None, [optimiser.ask(Request(budget - made, made, [*pending, *designs], explore))])
    return designs


def search(function, space, objective=LEAST, *, budget, seed=0, batch=1, earlier=(), explore=False, good=None):
    optimiser, rows = told(earlier, space, objective, seed), []
    while designs := ask(optimiser, min(batch, budget - len(rows)), budget, len(rows), explore=explore):
        new = [Observation(design, function(**design)) for design in designs]
        for row in reversed(new):
            optimiser.tell(*row)
        rows += new
        if good is not None and best(new, objective) <= good:
            break
    return rows


def best(rows, objective=LEAST):
    problem = Problem(objective=objective)
    counted = [row.outputs for row in rows if row.outputs and not problem.violations(row.outputs)]
    return min((problem.goal.sign * outputs[objective.column] for outputs in counted), default=math.inf)


def distinct(rows):
    return len({tuple(row.inputs.values()) for row in rows})


def report(rows, space, objective=LEAST):
    return " ".join(told(rows, space, objective).report())


@pytest.mark.parametrize("seed", range(20))
def test_the_welded_beam_comes_within_two_percent_of_the_published_cost(seed):
    good = 1.02 * 1.724852
    assert 1.72485 < best(search(beam, BEAM, CHEAPEST_BEAM, budget=140, seed=seed, good=good), CHEAPEST_BEAM) <= good


def test_it_follows_a_curved_valley_without_repeating_a_design():
    rows = search(valley, PLANE, budget=80)
    assert best(rows) < 1e-2
    assert distinct(rows) == 80


def test_it_maximises_along_one_variable_and_lands_exactly_on_a_bound():
    most = Objective(column="f", direction="max")
    rows = search(lambda x: {"f": math.sqrt(x)}, {"x": Variable(low=0.1, high=0.7, log=True)}, most, budget=20)
    assert max(row.inputs["x"] for row in rows) == 0.7
    assert distinct(rows) == 20


def test_mixed_designs_are_plain_values_in_the_space_and_reach_the_best_combination():
    rows = search(mixed, MIXED, budget=50)
    for row in rows:
        for name, variable in MIXED.items():
            value = row.inputs[name]
            assert variable.admit(value) == value
            assert type(variable.admit(value)) is type(value)
    assert best(rows) < 0.01


def test_the_seed_fixes_the_search():
    first, again, other = (search(bowl, PLANE, budget=15, seed=seed) for seed in (3, 3, 4))
    assert first == again != other


def test_a_search_split_over_many_optimisers_carries_on():
    rows = []
    for size in (2, 3, 10, 10, 10):
        rows += search(beam, BEAM, CHEAPEST_BEAM, budget=size, earlier=rows)
    assert distinct(rows) == 35
    assert best(rows, CHEAPEST_BEAM) < 1.74


def test_batches_are_distinct_and_still_converge():
    rows = search(beam, BEAM, CHEAPEST_BEAM, budget=64, batch=8)
    assert distinct(rows) == 64
    assert best(rows, CHEAPEST_BEAM) < 1.74


def test_pending_designs_are_not_asked_for_again():
    optimiser = told([], PLANE)
    designs = ask(optimiser, 30, 100)
    for design in designs[:10]:
        optimiser.tell(design, bowl(**design))
    designs += ask(optimiser, 20, 100, 30, pending=designs[10:])
    assert len({tuple(design.values()) for design in designs}) == 50


def test_a_finite_space_is_used_up_exactly():
    space = {"n": Variable(low=-3, high=9, type="integer"), "c": Variable(choices=("a", "b", 7))}
    rows = search(lambda n, c: {"f": n * n + (c == "a")}, space, budget=60, batch=4)
    assert len(rows) == distinct(rows) == 39
    assert "Every design in the space" in report(rows, space)


def test_it_finds_a_thin_feasible_band_from_no_feasible_start():
    objective = Objective(column="f", direction="min", constraints={"ring": Bound(min=0.99, max=1.01)})
    rows = search(lambda x, y: {"f": x + y, "ring": math.hypot(x - 3, y - 3)}, PLANE, objective, budget=40)
    assert best(rows[:5], objective) == math.inf
    assert best(rows, objective) == pytest.approx(6 - 1.01 * math.sqrt(2), abs=0.01)


@pytest.mark.parametrize("bad", [None, {"f": math.nan}, {"f": -math.inf}, {"f": "diverged"}, {}, {"f": 0, "ok": 0}])
def test_it_closes_in_on_the_edge_of_a_region_that_does_not_work(bad):
    objective = Objective(column="f", direction="min", feasible="ok")
    rows = search(lambda x, y: bad if x > 0.5 else bowl(x, y) | {"ok": 1}, PLANE, objective, budget=40)
    assert 1 <= best(rows, objective) < 1.1


@pytest.mark.parametrize("outputs", [None, {"f": 3}, {"f": 1e308}])
def test_it_keeps_sampling_when_the_outputs_say_nothing(outputs):
    rows = search(lambda x, y: outputs, PLANE, budget=25)
    assert distinct(rows) == 25
    assert "25 designs" in report(rows, PLANE)


def test_rows_outside_the_space_are_ignored():
    strays = [Observation({"x": 9, "y": 0}, {"f": -9}), Observation({"x": 1}, {"f": -9})]
    assert search(bowl, PLANE, budget=10, earlier=strays) == search(bowl, PLANE, budget=10)


def test_under_noise_it_repeats_the_leader_and_ends_near_the_optimum():
    misses = []
    for seed in range(3):
        noise = np.random.default_rng(seed).standard_normal
        rows = search(lambda x, y, noise=noise: {"f": bowl(x, y)["f"] + noise()}, PLANE, budget=60, seed=seed)
        repeats = defaultdict(list)
        for row in rows:
            repeats[tuple(row.inputs.values())].append(row.outputs["f"])
        assert len(repeats) < 60
        assert "noisy" in report(rows, PLANE)
        misses.append(bowl(*min(repeats, key=lambda design: fmean(repeats[design])))["f"])
    assert median(misses) < 0.3


def test_exploring_leaves_a_basin_that_has_been_searched_out():
    def wells(x, y):
        return {
            "f": -math.exp(-((x + 2) ** 2 + (y + 2) ** 2) / 4) - 1.5 * math.exp(-((x - 3) ** 2 + (y - 2.5) ** 2) / 2)
        }

    corner = dict.fromkeys("xy", Variable(low=-5, high=0))
    earlier = search(wells, corner, budget=25)
    assert best(earlier) == pytest.approx(-1, abs=1e-3)
    assert best(search(wells, PLANE, budget=30, earlier=earlier, explore=True)) < -1.3


def test_it_improves_on_thousands_of_earlier_rows_in_fifty_variables():
    space = {f"x{i}": Variable(low=0, high=1) for i in range(50)}

    def function(**design):
        return {"f": sum((value - 0.3) ** 2 for value in design.values())}

    designs = [dict(zip(space, row, strict=True)) for row in np.random.default_rng(0).random((3000, 50)).tolist()]
    earlier = [Observation(design, function(**design)) for design in designs]
    assert best(search(function, space, budget=20, earlier=earlier)) < 0.5 * best(earlier)


def test_the_report_names_what_binds_and_what_matters():
    objective = Objective(column="f", direction="max", constraints={"a": Bound(max=2), "b": Bound(min=-40)})
    rows = search(lambda x, y: {"f": 10 * x - 0.01 * y * y, "a": x, "b": y}, PLANE, objective, budget=30)
    text = report(rows, PLANE, objective)
    assert "Binding at the best design: a <= 2." in text
    assert "depends most on x (100%)." in text
    assert "unlikely to help" in text
    assert "looks worthwhile" in report(rows[:6], PLANE, objective)


def test_the_report_says_how_far_off_an_infeasible_search_is():
    objective = Objective(column="f", direction="min", constraints={"a": Bound(min=7)})
    rows = search(lambda x, y: {"f": y, "a": x}, PLANE, objective, budget=15)
    assert "misses a >= 7 by 2." in report(rows, PLANE, objective)
