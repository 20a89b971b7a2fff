"""Each standard kind of evaluator, against the suite that plugin authors get."""

import sys

import pytest

from adda.testing import EvaluatorContract, make_study

DESIGNS = [{"x1": 0, "x2": 1}, {"x1": 2, "x2": -1}]


class TestEntrypoint(EvaluatorContract):
    designs = DESIGNS

    def write_study(self, folder):
        make_study(folder)

    def change(self, folder):
        make_study(folder, code="evaluate = lambda x1, x2: 0")


class TestLookup(EvaluatorContract):
    designs = DESIGNS

    def write_study(self, folder):
        make_study(folder, evaluator={"entrypoint": None, "lookup": {"pool": "pool.csv"}})
        (folder / "pool.csv").write_text("x1,x2,y\n0,1,5\n2,-1,6\n")

    def change(self, folder):
        (folder / "pool.csv").write_text("x1,x2,y\n0,1,5\n2,-1,7\n")


class TestCommand(EvaluatorContract):
    designs = DESIGNS

    def write_study(self, folder):
        command = {"run": [sys.executable, "deck.py"], "templates": ["workspace/deck.py"], "result": "stdout"}
        make_study(folder, evaluator={"entrypoint": None, "command": command})
        (folder / "workspace/deck.py").write_text("print('y =', {{x1}} + {{x2}})")

    def change(self, folder):
        (folder / "workspace/deck.py").write_text("print('y =', {{x1}} - {{x2}})")


def test_the_contract_fails_an_evaluator_whose_revision_never_changes(tmp_path):
    class Pinned(TestEntrypoint):
        def write_study(self, folder):
            make_study(folder, evaluator={"revision": "1"})

        def change(self, folder):
            make_study(folder, evaluator={"revision": "1"}, code="evaluate = lambda x1, x2: 0")

    with pytest.raises(AssertionError, match="would still count"):
        Pinned().test_its_revision_changes_when_it_does(tmp_path)
