"""A small study to test against."""

from pathlib import Path
from textwrap import dedent
from typing import Any

import yaml

from adda.study.study import BRIEF, CONFIG

_BRIEF = "Minimise y over x1 and x2, both in [-5, 5]. Report the best design and its value."
_EVALUATOR = "def evaluate(x1, x2):\n    return (x1 - 1) ** 2 + (x2 + 2) ** 2\n"


def make_study(folder: Path, *, brief: str = _BRIEF, code: str = _EVALUATOR, **config: Any) -> Path:
    """Write a study that minimises a quadratic `y` of `x1` and `x2`. `code` replaces workspace/evaluator.py.

    Other keywords replace top-level config keys, except that `evaluator` is merged into the default block
    unless it is None.
    """
    given = config.pop("evaluator", {})
    evaluator = (
        None if given is None else {"entrypoint": "workspace/evaluator.py:evaluate", "output_names": ["y"]} | given
    )
    defaults = {
        "eval_budget": 50,
        "design_space": {"x1": {"low": -5, "high": 5}, "x2": {"low": -5, "high": 5}},
        "objective": {"column": "y", "direction": "min"},
        "evaluator": evaluator,
    }
    (folder / "workspace").mkdir(parents=True, exist_ok=True)
    (folder / BRIEF).write_text(brief, encoding="utf-8")
    (folder / CONFIG).write_text(yaml.safe_dump(defaults | config, sort_keys=False), encoding="utf-8")
    (folder / "workspace" / "evaluator.py").write_text(dedent(code), encoding="utf-8")
    return folder
