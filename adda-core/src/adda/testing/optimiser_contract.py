"""What every optimiser must do, as a pytest class to inherit from."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from adda.api.optimiser import Optimiser, OptimiserFactory, Request, Setup
from adda.problem import Design, Outputs, Problem, design_key

Function = Callable[[Design], Outputs | None]
_OBJECTIVE = {"column": "y", "direction": "min", "constraints": {"g": {"max": 1}}}
_MIXED = {
    "x": {"low": -5, "high": 5},
    "rate": {"low": 1e-4, "high": 1, "log": True},
    "n": {"low": 1, "high": 9, "type": "integer"},
    "metal": {"choices": ["steel", "tin"]},
}
_SIX_DESIGNS = {"x": {"low": 0, "high": 2, "type": "integer"}, "metal": {"choices": ["steel", "tin"]}}


def _problem(space: dict[str, Any], **objective: Any) -> Problem:
    return Problem.from_config({"design_space": space, "objective": _OBJECTIVE | objective})


def _parabola(design: Design) -> Outputs:
    return {"y": (float(design["x"]) - 2) ** 2 + (design.get("metal") == "tin"), "g": float(design["x"]) / 3}


class OptimiserContract:
    """What every optimiser must do. Subclass it as `TestSomething`, and set `factory` to what your hook returns.

    It asks for correctness, and not for skill: a random search passes.
    """

    factory: OptimiserFactory

    def _search(
        self, setup: Setup, count: int, function: Function = _parabola, batch: int = 1, known: Sequence[Design] = ()
    ) -> list[Design]:
        """The designs that it asks for, each checked. Each batch is told back in reverse."""
        optimiser, asked = self.factory.create(setup), list[Design]()
        for design in known:
            optimiser.tell(design, function(design))
        while pending := self._ask(optimiser, setup, count, len(asked), min(batch, count - len(asked))):
            for design in reversed(pending):
                optimiser.tell(design, function(design))
            asked += pending
        report = optimiser.report()
        assert not isinstance(report, str), "report gives a list of sentences"
        assert all(isinstance(line, str) for line in report)
        return asked

    def _ask(self, optimiser: Optimiser, setup: Setup, count: int, asked: int, size: int) -> list[Design]:
        pending: list[Design] = []
        for number in range(asked, asked + size):
            if (design := optimiser.ask(Request(count - number, number, tuple(pending), explore=number > 8))) is None:
                break
            assert all(type(value) in (int, float, str) for value in design.values()), f"{design} is not plain Python"
            admitted = setup.problem.space.admit(design)
            assert admitted not in pending, f"{design} was asked for while it was pending"
            pending.append(admitted)
        return pending

    def test_it_asks_for_designs_of_every_kind_of_variable_in_batches(self) -> None:
        assert len(self._search(Setup(_problem(_MIXED)), 16, batch=4)) == 16

    def test_it_can_maximise_and_take_a_flag(self) -> None:
        setup = Setup(_problem(_MIXED, direction="max", feasible="ok"))
        assert len(self._search(setup, 12, lambda it: {**_parabola(it), "ok": int(it["metal"] == "tin")})) == 12

    def test_the_seed_decides_the_designs(self) -> None:
        first, again, other = (self._search(Setup(_problem(_MIXED), seed), 8) for seed in (1, 1, 2))
        assert first == again != other

    def test_it_leaves_alone_what_others_have_pending(self) -> None:
        setup = Setup(_problem(_SIX_DESIGNS))
        *others, last = ({"x": x, "metal": metal} for x in range(3) for metal in ("steel", "tin"))
        assert self.factory.create(setup).ask(Request(1, pending=others)) == last
        assert self.factory.create(setup).ask(Request(1, pending=[*others, last])) is None

    def test_it_goes_on_through_failures_and_outputs_that_are_no_numbers(self) -> None:
        results: list[Outputs | None] = [None, {"y": math.nan, "g": 0}, {"y": 1, "g": math.inf}, None, {"y": 2, "g": 0}]
        turns = iter(results * 3)
        assert len(self._search(Setup(_problem(_MIXED)), 15, lambda _: next(turns))) == 15

    def test_it_takes_results_and_prior_rows_that_it_never_asked_for(self) -> None:
        known: list[Design] = [{"x": x / 2, "rate": 0.1, "n": 3, "metal": "tin"} for x in (-9, -4, 0, 0, 3, 8)]
        prior = [({**design, "metal": "steel"}, {"y": 7.0}) for design in known]
        assert len(self._search(Setup(_problem(_MIXED), prior=prior), 5, known=known)) == 5

    def test_on_a_table_it_asks_for_each_design_once_and_for_no_other(self) -> None:
        table: list[Design] = [{"x": x / 3, "rate": 0.01, "n": 1 + x % 4, "metal": "steel"} for x in range(9)]
        asked = self._search(Setup(_problem(_MIXED), candidates=table), 20, batch=2, known=table[:2])
        assert _sorted(asked) == _sorted(table[2:])


def _sorted(designs: Iterable[Design]) -> list[str]:
    return sorted(str(design_key(design)) for design in designs)
