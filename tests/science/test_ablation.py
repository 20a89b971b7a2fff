"""`adda ablate`."""

import re
import signal
import subprocess

from adda import load_run
from adda.results import find_runs
from adda.testing import make_study
from kit import adda, command, until

QUICK = {"backend": "autopilot", "eval_budget": 10, "runtime": {"pipeline_deliverable": False}}


def test_arms_share_seeds_name_their_dependants_and_leave_the_study_alone(tmp_path):
    study = make_study(tmp_path, seed=4, **QUICK)
    said = adda("ablate", study, "--off", "hypothesis_ledger", "science_monitor", "--repeats", 2).stdout
    arms = {path.name.split("-", 2)[2]: list(map(load_run, find_runs(path))) for path in study.glob("runs/*/")}

    assert {name: [run.record.outcome.start.seed for run in runs] for name, runs in arms.items()} == {
        name: [4, 5] for name in ("baseline", "without-hypothesis_ledger", "without-science_monitor")
    }
    assert re.search(r"without hypothesis_ledger \(a partial ablation.*require it: verdict_validator\n", said)
    assert "without science_monitor\n" in said
    assert "too few repeats" in said
    assert "share GATED       1 [0.3424, 1]" in said
    assert next(study.glob("runs/*.png")).read_bytes().startswith(b"\x89PNG")
    assert not find_runs(study)


def test_a_killed_ablation_goes_on_and_counts_the_killed_run(tmp_path):
    code = "import time\nevaluate = lambda x1, x2: time.sleep(0.05) or x1**2 + x2**2"
    study = make_study(tmp_path, code=code, **QUICK | {"runtime": {}})
    (study / "pipeline.ipynb").write_text("mine")
    words = ("ablate", study, "--off", "pipeline_deliverable", "--repeats", 1)
    with subprocess.Popen(command(*words), stdout=subprocess.DEVNULL) as process:
        until(
            lambda: any("evaluation.ended" in path.read_text() for path in study.glob("runs/*without*/*/record.jsonl"))
        )
        process.send_signal(signal.SIGKILL)
    said = adda(*words).stdout

    assert re.findall(r"failed or killed +(\d)", said) == ["0", "1"]
    assert len(list(study.glob("runs/*/*/record.jsonl"))) == 2
    assert (study / "pipeline.ipynb").read_text() == "mine"


def test_an_arm_that_cannot_run_is_refused_before_anything_is_spent(tmp_path):
    study = make_study(tmp_path, **QUICK)

    assert 'Did you mean "search"' in adda("ablate", study, "--off", "serch").stderr
    assert "needs the feature search" in adda("ablate", study, "--off", "search").stderr
    assert not (study / "runs").exists()
