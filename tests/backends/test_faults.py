"""A fifth of all requests go wrong, and the run comes out as if none had."""

import random
from collections import Counter

import pytest

from backends.rig import DONE, evaluate, evaluated
from wire.exchange import Fail, Hang, Say

DESIGNS = [n / 10 for n in range(-20, 20)]
# Each of these would leave a row at x1 = 5, if it were run.
FAULTS = {
    "429": Fail(429),
    "500": Fail(500),
    "503": Fail(503),
    "early end": Say([evaluate(5)], broken="end"),
    "dropped": Say([evaluate(5)], broken="drop"),
    "error event": Say([evaluate(5)], broken="overload"),
    "hang": Hang(),
    "stall": Say([evaluate(5)], broken="stall"),
    "cut arguments": [("Evaluate", '{"designs": [{"x1": 5, "x2": -2}')],
    "unknown tool": [("evaluate designs", evaluate(5)[1])],
    "call as text": '{"name": "Evaluate", "arguments": {"designs": [{"x1": 5, "x2": -2}]}}',
}


def play_well(request):
    made = Counter(step.tool for step in request.history if not step.result.startswith("ERROR"))
    if "Verdict" in request.tools:
        return [("Verdict", {"verdict": "PASS", "findings": []})]
    if "Done" in request.tools:
        return [DONE if made["Delegate"] else ("Delegate", {"target": "helper", "intent": "Sweep x1."})]
    if made["Evaluate"] < len(DESIGNS):
        return Say([evaluate(DESIGNS[made["Evaluate"]])], thinking="Next.")
    return [("Report", DONE[1])]


@pytest.mark.parametrize("seed", [0])
def test_a_run_survives_faults_in_a_fifth_of_its_requests(rig, seed):
    rng = random.Random(f"{rig.backend} {seed}")
    schedule = [*FAULTS, *[None] * 4 * len(FAULTS)]
    rng.shuffle(schedule)
    met = []

    def answer(request):
        met.append(schedule[len(met) % len(schedule)])
        return FAULTS[met[-1]] if met[-1] else play_well(request)

    with rig.serving(answer):
        run = rig.execute(**{"runtime.model_timeout": 10})
    assert (run.status, evaluated(run)) == ("GATED", DESIGNS), run.reason
    assert set(met) == {*FAULTS, None}
