"""How busy 32 slots are kept by evaluations that sleep 1 to 5 seconds, in a batch and in a Search."""

import random
import tempfile
from pathlib import Path

from adda import Agent, AgenticRun, Graph
from adda.testing import ScriptedBackend, make_study

SLOTS, COUNT = 32, 640
CODE = """
import random, time
def evaluate(x1, x2):
    time.sleep(random.SystemRandom().uniform(1, 5))
    return 100 * (x2 - x1 * x1) ** 2 + (1 - x1) ** 2
"""
GRAPH = Graph("solo", [Agent("lead", "", ["Evaluate", "Search"])], "lead")
DESIGNS = [{"x1": random.uniform(-5, 5), "x2": random.uniform(-5, 5)} for _ in range(COUNT)]

for place, config in {
    "local": {"evaluator": {"workers": SLOTS}},
    "Dask": {"executor": {"dask": {"workers": SLOTS}}},
}.items():
    for call in (("Evaluate", {"designs": DESIGNS}), ("Search", {"evaluations": COUNT})):
        with tempfile.TemporaryDirectory() as folder:
            study = make_study(Path(folder), code=CODE, eval_budget=COUNT, **config)
            record = AgenticRun(study, graph=GRAPH, backend=ScriptedBackend(lead=[call]), quiet=True).execute().record
        asked = next(event.time for event in record.events if event.kind == "tool")
        answered = max(event.time for event in record.events if event.kind == "evaluation.ended")
        busy = sum(row.seconds for row in record.evaluations.rows) / (SLOTS * (answered - asked))
        print(f"{place}, {call[0]}: {busy:.1%} busy, from the call to its last of {COUNT} results")
