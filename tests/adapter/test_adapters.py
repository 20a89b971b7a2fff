"""The adapter protocol, profiles and probe runs."""

import json
import os
import random
import signal
import subprocess
import sys
from textwrap import dedent

import pytest

from adda import AgenticRun, StudyError, load_run, verify
from adda.testing import make_study
from adda_adapter import build_profile_input, coordinate, qualification_check, write_probe_run, write_profile_input
from adda_adapter.adapters import find_adapter
from adda_adapter.probes import as_profile_input, estimate, read_probe
from adda_adapter.profiles import ProfileInput, measure
from kit import CLOSE, LEAN, SOLO, adda, alone, command, evaluate, until

DESCRIPTOR = {"schema_version": "adda.adapter-descriptor.v1", "name": "toy", "version": "1", "protocol_version": 2}
DESCRIPTOR |= {"domain": "toys", "executable": "adda-toy", "capabilities": ["evaluate"]}
DESCRIPTOR |= {"profile_schemas": [], "measurement_contracts": [], "source_formats": ["toy"]}
PARTY = {"kind": "k", "id": "i", "revision": "1"}
IDENTITY = {"environment_id": "e", "domain": "d", "subject": PARTY, "producer": PARTY}
IDENTITY |= {"source": {"uri": "u", "revision": "1", "license": "l"}}
IDENTITY |= {"measurement_contract": PARTY | {"repetitions": 4, "cost_unit": "tokens"}}
ANSWER = """
request = json.load(open(sys.argv[-3]))
x = request["design"]["x1"]
open("mesh", "w").write("nodes")
result = {"request_id": request["request_id"], "state": "ok", "artifacts": ["mesh"]}
result["outputs"] = {"y": {"value": x * x, "unit": "kg"}}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(body="", query="print(json.dumps(DESCRIPTOR))", **changes):
        head = f"#!{sys.executable} -S\nimport json, sys, time\nDESCRIPTOR = {DESCRIPTOR | changes!r}\n"
        path.write_text(f"{head}if '--adda-adapter-descriptor' in sys.argv:\n    {query}\n    sys.exit()\n{body}")
        path.chmod(0o755)

    (path := tmp_path / "bin/adda-toy").parent.mkdir()
    monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")
    return write


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"name": "other"}, 'name must be "toy"'),
        ({"capabilities": ["z", "a"]}, "must be sorted"),
        ({"protocol_version": 1}, "protocol_version is 1"),
        ({"capabilities": ["policy-probe"], "source_formats": []}, "must list source_formats"),
        ({"query": "time.sleep(60)"}, "limit of 5 seconds"),
        ({"query": "[print('x' * 999, file=sys.stderr) for _ in iter(int, 1)]"}, "limit of 256 KiB"),
        ({"query": "print('hello')"}, "is not JSON"),
        ({"query": "sys.exit('no licence')"}, "no licence"),
    ],
)
def test_a_descriptor_that_breaks_a_rule_is_refused_by_that_rule(install, fault, said):
    install(**fault)
    with pytest.raises(StudyError, match=said):
        find_adapter("toy")


def test_an_adapter_gets_the_handshake_and_literal_arguments_and_its_exit_code_is_kept(install):
    install("print(json.dumps(sys.argv[1:])); sys.exit(7)")
    ended = adda("toy", "--help", "a $b")

    assert (ended.returncode, adda("adapter", "doctor", "tyo").returncode) == (7, 1)
    assert json.loads(ended.stdout) == ["--adda-adapter-protocol", "2", "--adda-adapter-name", "toy", "--help", "a $b"]


def test_a_manifest_pins_the_adapters_version_and_qualify_tries_the_known_designs(install, tmp_path):
    install(ANSWER + "json.dump(result, open(sys.argv[-1], 'w'))")
    manifest = """
    schema_version = "adda.environment.v1"\nenvironment_id = "e"
domain = "toys"
adapter = "toy"\nnative_format = "toy"
    adapter_version = "1"\nsource = {uri = "u", revision = "1", license = "l"}\nknown_good.x1 = 1\nknown_bad.x1 = -1"""
    (tmp_path / "adda.toml").write_text(f"\ufeff{manifest}")

    assert json.loads(adda("inspect", tmp_path).stdout)["manifest"]["environment_id"] == "e"
    assert "known_bad should be failed, but is ok" in adda("qualify", tmp_path).stderr
    install(version="1.0")
    assert 'adapter_version is "1", but' in adda("inspect", tmp_path / "adda.toml").stderr


def through_the_adapter(folder, **config):
    return make_study(folder, evaluator={"entrypoint": None, "adapter": "toy"}, **config)


def test_evaluate_records_units_and_digests_and_tells_a_failure_from_broken_infrastructure(install, tmp_path):
    body = """
    result |= {2: {"state": "failed", "reason": "it buckled"}, 3: {"request_id": "old"}}.get(x, {})
    json.dump(result, open(sys.argv[-1], "w"))"""
    install(ANSWER + dedent(body))
    played = alone(study := through_the_adapter(tmp_path / "s"), [evaluate(1, 2, 3), *CLOSE])
    first = next(event.data for event in played.run.record.events if event.kind == "evaluation.ended")

    assert [row.state for row in played.rows] == ["ok", "failed", *["infrastructure"] * 5]
    assert (played.status, "answers another request" in played.reason) == ("FAILED", True)
    assert (first["units"], len(first["artifacts"]["mesh"])) == ({"y": "kg"}, 64)
    (played.run.run_dir / "evals/E1/mesh").write_text("other nodes")

    assert "evals/E1/mesh does not agree" in str(verify(study, graph=SOLO).findings)


def test_a_resumed_run_collects_a_result_that_the_adapter_had_finished(install, tmp_path):
    install(
        ANSWER
        + "with open(sys.argv[-1], 'w') as f: json.dump(result, f)\n"
        + "time.sleep(99 * request['request_id'].endswith('E1'))"
    )
    study = through_the_adapter(tmp_path / "s", backend="autopilot", eval_budget=8, runtime=LEAN)
    with subprocess.Popen(command("run", study), stdout=subprocess.DEVNULL) as host:
        until(lambda: any(path.stat().st_size for path in study.glob("runs/*/evals/E1/adda-result.json")))
        host.send_signal(signal.SIGKILL)
    run = AgenticRun(study, resume_from=True, quiet=True).execute()

    assert list(run.evaluations()["_state"]) == ["ok"] * 8


def test_a_resumed_run_does_not_collect_what_the_adapter_wrote_on_being_ended(install, tmp_path):
    body = """
    import signal
    if request["request_id"].endswith("E1"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        open("waiting", "w").close()
        signal.sigwait([signal.SIGTERM])
    with open(sys.argv[-1], "w") as f: json.dump(result, f)
    """
    install(ANSWER + dedent(body))
    study = through_the_adapter(tmp_path / "s", backend="autopilot", eval_budget=8, runtime=LEAN)
    with subprocess.Popen(command("run", study), stdout=subprocess.DEVNULL) as host:
        until(lambda: any(study.glob("runs/*/evals/E1/waiting")))
        host.send_signal(signal.SIGKILL)
    run = AgenticRun(study, resume_from=True, quiet=True).execute()

    assert (run.run_dir / "evals/E1/adda-result.json").exists()
    assert list(run.evaluations()["_state"]) == ["interrupted"] + ["ok"] * 8


def probe_run(folder, rewards, **changes):
    sound = {"loss_admitted": True, "oracle_passed": True, "noop_passed": False, "generated_action_tokens": 100}
    rows = [
        {"task_id": task, "sample_index": n, "reward": reward, "infrastructure_valid": reward is not None, **sound}
        | changes.get(task, {})
        for task, group in rewards.items()
        for n, reward in enumerate(group)
    ]
    write_probe_run(folder, IDENTITY, rows)
    return folder


def test_the_estimator_gives_the_known_figures_whatever_is_in_repair_or_quarantine(tmp_path):
    rewards = {"a": [1, 0, 0, 0], "b": [1, 1, 0, 0], "c": [1] * 4, "d": [1, 0, None, 0], "e": [1, 0, 0, 0]}
    found = estimate(read_probe(probe_run(tmp_path, rewards, e={"noop_passed": True}))[1])

    assert (round(found.density, 3), round(found.coverage, 6)) == (3888.889, 0.653333)
    assert list(found.groups.values()) == ["admitted", "admitted", "reserve", "repair", "quarantine"]
    assert measure(as_profile_input(tmp_path))["ready"]


@pytest.mark.parametrize(
    ("group", "changes", "said"),
    [([1, 0, 0], {}, "4 samples"), ([1, 0, 0, None], {"infrastructure_valid": True}, "line 4.*Give a reward")],
)
def test_an_incomplete_probe_run_is_refused(tmp_path, group, changes, said):
    with pytest.raises(StudyError, match=said):
        read_probe(probe_run(tmp_path, {"a": group}, a=changes))


def profile_input(status="pass", **changes):
    how = {"role": "r", "unit": "m", "direction": "higher", "estimator": "mean", "sample_count": 2}
    coordinates = [
        coordinate(name=name, definition={"uri": "u", "revision": "1"}, value=1, **how | changes) for name in "abc"
    ]
    checks = [qualification_check(check_id=name, category="c", status=status, summary="So.") for name in "xyz"]
    return build_profile_input(**IDENTITY, qualification_checks=checks, coordinates=coordinates)


def test_a_profile_does_not_depend_on_order_and_an_unknown_is_not_ready():
    def measured(given):
        return measure(ProfileInput.model_validate(given))

    shuffled = profile_input()
    for key in ("coordinates", "qualification_checks"):
        random.Random(0).shuffle(shuffled[key])

    assert measured(shuffled) == measured(profile_input())
    assert (
        measured(profile_input())["profile_sha256"]
        == "e0baa7492b7529877269d549fff7f9f988cf88c52239a1377ed415f4ddce909c"
    )
    assert not measured(profile_input("unknown"))["ready"]
    with pytest.raises(ValueError, match="contains the value"):
        measured(profile_input(interval=(2, 3)))


def test_validate_notices_an_edited_profile_and_nothing_is_overwritten(tmp_path):
    write_profile_input(given := tmp_path / "a.json", profile_input())
    adda("measure", given, "--output", made := tmp_path / "p.json")
    made.write_text(made.read_text().replace('"value": 1.0', '"value": 2.0'))
    ended = adda("validate", given, made)

    assert (ended.returncode, "differs from its input in coordinates" in ended.stderr) == (1, True)
    assert "--overwrite" in adda("measure", given, "--output", made).stderr


def test_design_tells_whether_two_runs_can_be_compared(study, tmp_path):
    for name, budget in (("a", 8), ("b", 8), ("c", 9)):
        AgenticRun(study, backend="autopilot", eval_budget=budget, runtime=LEAN, quiet=True).execute()
        adda("adapter", "export", load_run(study).run_dir, "--output", f"{name}.profile.json", cwd=tmp_path)
    alike, unlike = (adda("design", "a.profile.json", f"{name}.profile.json", cwd=tmp_path) for name in "bc")

    assert json.loads(alike.stdout)["coordinates"][0]["value"] == [8, 8]
    assert (unlike.returncode, "eval_budget is 8 in a.profile.json, but 9" in unlike.stderr) == (1, True)
