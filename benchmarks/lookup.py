"""Times a lookup in a table of a million rows, through `get_evaluator()` in an agent's code."""

import tempfile
import time
from pathlib import Path

import numpy as np

from adda import Agent, AgenticRun, Graph
from adda.testing import ScriptedBackend, make_study

ROWS, NAMES = 1_000_000, ["a", "b", "c", "d", "e"]
QUERIES = f"""
import random, time
from adda import get_evaluator
evaluate, designs = get_evaluator(), [{{name: random.random() for name in {NAMES}}} for _ in range(6000)]
began = time.perf_counter()
evaluate.map(designs[:5000])
middle = time.perf_counter()
for design in designs[5000:]:
    evaluate(design)
print(f"in a batch {{(middle - began) / 5:.2f}} ms; alone and synced {{time.perf_counter() - middle:.2f}} ms")
"""

with tempfile.TemporaryDirectory() as folder:
    lookup = {"entrypoint": None, "lookup": {"pool": "pool.csv", "input_columns": NAMES}}
    study = make_study(Path(folder), design_space=None, eval_budget=None, evaluator=lookup)
    table = np.random.default_rng(0).random((ROWS, len(NAMES) + 1))
    np.savetxt(study / "pool.csv", table, "%.6f", ",", header=",".join([*NAMES, "y"]), comments="")
    backend, began = ScriptedBackend(lead=[("RunPython", {"code": QUERIES})]), time.time()
    graph = Graph("solo", [Agent("lead", "", ["Evaluate", "RunPython"])], "lead")
    run = AgenticRun(study, graph=graph, backend=backend, quiet=True).execute()
    print(
        f"Loading took {run.record.outcome.began - began:.1f} s. A query:",
        backend.results("RunPython")[0].split("\n")[-1],
    )
