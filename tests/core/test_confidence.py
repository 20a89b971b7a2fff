"""The statistics behind a confirmed headline."""

from random import Random

import pytest
from scipy import stats

from adda.problem import Objective, Problem, Scoreboard, Space, student
from adda.problem.confidence import allowed_risk, estimates

PROBLEM = Problem(Space({}), Objective(column="y", direction="min"))


@pytest.mark.parametrize("freedom", [1, 2, 3, 6, 7, 40, 199])
def test_students_distribution_agrees_with_scipy(freedom):
    for t in (-30, -1, 0, 0.3, 2, 8):
        assert student.upper_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), abs=1e-12)
    assert student.quantile(0.025, freedom) == pytest.approx(stats.t.isf(0.025, freedom), rel=1e-6)


def test_all_of_a_runs_tests_together_risk_one_in_twenty():
    assert sum(map(allowed_risk, range(100))) == pytest.approx(0.05)


def test_the_interval_of_the_luckiest_design_holds_as_often_as_it_says():
    random, held = Random(0), 0
    for _ in range(1000):
        board = Scoreboard(PROBLEM)
        for place in range(20):
            board.add({"x": place}, {"y": random.gauss(0, 1)}, place)
        chosen = board.best
        for order in range(20, 25):
            board.add({"x": chosen.first}, {"y": random.gauss(0, 1)}, order, fresh=True)
        low, high = estimates(chosen, ["y"])["y"].interval
        held += low < 0 < high

    assert 935 <= held <= 995
