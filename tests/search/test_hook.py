"""The `adda_optimisers` hook: its contract, and what an optimiser is told."""

import itertools
from random import Random

import pytest

from adda import AgenticRun, StudyError, hookimpl
from adda.optimisers import Optimiser, OptimiserFactory
from adda.testing import OptimiserContract, make_study
from adda_search.plugin import adda_optimisers
from kit import CLOSE, LEAN, delegate, evaluate, in_turn, play, propose

SLOW = "import time\ndef evaluate(x1, x2):\n    time.sleep(0.1)\n    return (x1 - 1) ** 2 + (x2 + 2) ** 2"
WAITS = [("Wait", {"delegation_id": name}) for name in ("D001", "D002")]


class RandomSearch(Optimiser):
    def __init__(self, setup):
        self.setup, self.random, self.told, self.requests = setup, Random(setup.seed), [], []

    def ask(self, request):
        self.requests.append(request)
        known = [*request.pending, *(design for design, _ in self.told)]
        tries = self.setup.candidates or (self.setup.problem.space.sample(self.random) for _ in range(500))
        return next((design for design in tries if design not in known), None)

    def tell(self, design, outputs):
        self.told.append((design, outputs))


class Plugin:
    def __init__(self, kind=RandomSearch):
        self.kind, self.made = kind, []

    def create(self, setup):
        self.made.append(self.kind(setup))
        return self.made[-1]

    @hookimpl
    def adda_optimisers(self):
        return [OptimiserFactory("mine", self.create)]

    @property
    def options(self):
        return {"plugins": [self], "search": {"optimiser": "mine"}}


class TestOurs(OptimiserContract):
    (factory,) = adda_optimisers()


class TestRandomSearch(OptimiserContract):
    factory = OptimiserFactory("random", RandomSearch)


class Forgetful(RandomSearch):
    def ask(self, request):
        return self.setup.problem.space.middle()


class Stray(RandomSearch):
    def ask(self, request):
        return dict.fromkeys(self.setup.problem.space, 99)


@pytest.mark.parametrize("kind", [Forgetful, Stray])
def test_the_contract_fails_a_faulty_optimiser(kind):
    contract = OptimiserContract()
    contract.factory = OptimiserFactory("faulty", kind)

    with pytest.raises((AssertionError, ValueError)):
        contract.test_it_asks_for_designs_of_every_kind_of_variable_in_batches()


@pytest.mark.parametrize("workers", [1, 4])
def test_two_searches_at_once_buy_no_design_twice(tmp_path, workers):
    study = make_study(tmp_path, code=SLOW, evaluator={"workers": workers})
    plan = [propose(), delegate(wait=False), delegate(wait=False), *WAITS, *CLOSE]
    played = play(study, plan, implementer=[("Search", {"evaluations": 10})])
    turns = [name for name, _ in itertools.groupby(row.delegation for row in played.rows)]

    assert len({tuple(row.inputs.values()) for row in played.rows}) == len(played.rows) == 20
    assert len(turns) > 2, "the searches did not overlap"


def test_one_optimiser_serves_every_search_of_a_store_and_hears_each_row_once(study):
    mine, search = Plugin(), ("Search", {"evaluations": 3})
    plan = [propose(), delegate(), delegate(), *CLOSE]
    played = play(study, plan, options=mine.options, implementer=in_turn([evaluate(0), search], [evaluate(1), search]))
    (optimiser,) = mine.made

    assert optimiser.told == [(row.inputs, row.outputs) for row in played.rows]
    assert [(request.asked, request.remaining) for request in optimiser.requests] == [(0, 3), (1, 2), (2, 1)] * 2


def test_it_sees_what_another_agent_has_queued_or_running(tmp_path):
    mine, batch = Plugin(), evaluate(*(x / 4 for x in range(15)))
    plan = [propose(), delegate(wait=False), delegate(), *WAITS, *CLOSE]
    scripts = in_turn([batch], [("Search", {"evaluations": 1})])
    play(make_study(tmp_path, code=SLOW), plan, options=mine.options, implementer=scripts)
    (request,) = mine.made[0].requests

    assert len(request.pending) > 5
    assert list(request.pending) == batch[1]["designs"][-len(request.pending) :]


def test_a_cancelled_search_leaves_nothing_pending(tmp_path):
    async def lead(agent):
        for call in (propose(), delegate(wait=False), ("Wait", {"delegation_id": "D001", "timeout": 0.5})):
            await agent.call(*call)
        for call in (("Cancel", {"delegation_id": "D001"}), delegate(), *CLOSE):
            await agent.call(*call)

    mine, searches = Plugin(), in_turn([("Search", {"evaluations": 40})], [("Search", {"evaluations": 1})])
    play(make_study(tmp_path, code=SLOW, evaluator={"workers": 2}), lead, options=mine.options, implementer=searches)

    assert (mine.made[0].requests[-1].asked, mine.made[0].requests[-1].pending) == (0, [])


def test_autopilot_runs_with_it_and_a_misspelt_name_is_refused_at_the_start(study):
    mine = Plugin()
    run = AgenticRun(study, backend="autopilot", eval_budget=12, runtime=LEAN, quiet=True, **mine.options).execute()

    assert (run.status, run.record.outcome.start.optimisers, len(mine.made[0].told)) == ("GATED", ["mine"], 11)
    with pytest.raises(StudyError, match='Did you mean "bayesian"'):
        AgenticRun(study, search={"optimiser": "bayesan"}).plan()


def test_a_design_outside_the_space_is_blamed_on_the_optimiser(study):
    plan, calls = [propose(), delegate(), *CLOSE], [("Search", {"evaluations": 3})]
    played = play(study, plan, options=Plugin(Stray).options, implementer=calls)

    assert played.status == "FAILED"
    assert "the optimiser asked for a design outside the space: x1 is 99" in played.reason
