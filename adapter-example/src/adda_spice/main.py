"""The executable adda-spice."""

import argparse
import json
import statistics
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from adda_adapter.core import consume_adapter_invocation
from adda_adapter.environments import (
    build_profile_input,
    coordinate,
    local_artifact,
    qualification_check,
    write_probe_run,
    write_profile_input,
)
from adda_spice.solver import simulate

DESCRIPTOR = {
    "schema_version": "adda.adapter-descriptor.v1",
    "name": "spice",
    "version": "0.1.0",
    "protocol_version": 2,
    "domain": "circuits",
    "executable": "adda-spice",
    "profile_schemas": ["adda.profile-input.v1"],
    "capabilities": ["evaluate", "policy-probe", "probe-run-v1", "source-qualification"],
    "measurement_contracts": ["spice.bench.v1", "spice.probe.v1"],
    "source_formats": ["ngspice-netlist"],
}
PRODUCER = {"kind": "adapter", "id": "spice", "revision": "0.1.0"}
# Each task is an attenuation to reach, in dB, with at most 1 dB of passband loss.
TASKS = {"easy": 20, "hard": 30}
ORACLE, NO_FILTER = {"c_in": 5.7, "l_mid": 8, "c_out": 5.7}, {"c_in": 1e-6, "l_mid": 1e-6, "c_out": 1e-6}


def evaluate(request: Path, result: Path) -> object:
    asked = json.loads(request.read_text())
    answer = simulate(Path(asked["manifest"]), asked["design"], result.parent)
    result.write_text(json.dumps({"request_id": asked["request_id"], **answer}))
    return {"state": answer["state"]}


def reward(manifest: Path, design: dict[str, Any] | None, task: str) -> float | None:
    """None where the simulator, or whatever was to propose the design, gave nothing."""
    with tempfile.TemporaryDirectory() as folder:
        result: dict[str, Any] = simulate(manifest, design, Path(folder)) if design else {"state": "infrastructure"}
    if result["state"] != "ok":
        return None if result["state"] == "infrastructure" else 0
    found = {name: output["value"] for name, output in result["outputs"].items()}
    return float(found["attenuation"] >= TASKS[task] and found["passband_loss"] <= 1)


def qualify_source(manifest: Path) -> object:
    if any((reward(manifest, ORACLE, task), reward(manifest, NO_FILTER, task)) != (1, 0) for task in TASKS):
        sys.exit("The netlist does not tell a good filter from none.")
    return {"ready": True}


def probe_source(manifest: Path, policy: Path, policy_revision: Path, output: Path) -> object:
    about, proposed = tomllib.loads(manifest.read_text()), json.loads(policy.read_text())
    attempts = []
    for task in TASKS:
        verifier = {
            "oracle_passed": reward(manifest, ORACLE, task) == 1,
            "noop_passed": reward(manifest, NO_FILTER, task) == 1,
        }
        for index, sample in enumerate(proposed[task]):
            earned = reward(manifest, sample["design"], task)
            attempt = {
                "task_id": task,
                "sample_index": index,
                "reward": earned,
                "generated_action_tokens": sample["tokens"],
            }
            attempts.append(
                attempt | verifier | dict.fromkeys(("loss_admitted", "infrastructure_valid"), earned is not None)
            )
    contract = {"kind": "probe", "id": "spice.probe.v1", "revision": "1", "cost_unit": "tokens"}
    probe = {key: about[key] for key in ("environment_id", "domain", "source")} | {
        "subject": {"kind": "policy", "id": policy.stem, "revision": str(policy_revision)},
        "producer": PRODUCER,
        "measurement_contract": contract | {"repetitions": len(attempts) // len(TASKS)},
    }
    write_probe_run(output, probe, attempts)
    return {"attempts": len(attempts)}


def profile(native: Path, output: Path) -> object:
    record = json.loads(native.read_text())
    values = [value for value in record["attenuation"] if value is not None]
    complete = "pass" if len(values) == len(record["attenuation"]) else "fail"
    mean = coordinate(
        name="attenuation",
        definition={"uri": "spice:attenuation-at-3MHz", "revision": "1"},
        role="outcome",
        value=statistics.mean(values),
        unit="dB",
        direction="higher",
        estimator="mean, with the range",
        sample_count=len(values),
        interval=(min(values), max(values)),
    )
    contract = {"kind": "bench", "id": "spice.bench.v1", "revision": "1", "cost_unit": "sweeps"}
    about = {"role": "native-measurements", "media_type": "application/json", "license_id": "MIT"}
    given = build_profile_input(
        environment_id=record["id"],
        domain="circuits",
        subject={"kind": "circuit", "id": "ladder", "revision": "1"},
        producer=PRODUCER,
        source=record["source"],
        measurement_contract=contract | {"repetitions": len(record["attenuation"])},
        qualification_checks=[
            qualification_check(
                check_id="complete", category="bench", status=complete, summary="Every sweep gave a value."
            )
        ],
        coordinates=[mean],
        artifacts=[local_artifact(path=native, uri="release://measurements.json", **about)],
    )
    write_profile_input(output, given)
    return {"environment_id": record["id"]}


def main() -> None:
    words = consume_adapter_invocation(sys.argv[1:], expected_name="spice")
    if words == ["--adda-adapter-descriptor"]:
        return print(json.dumps(DESCRIPTOR))
    parser = argparse.ArgumentParser(prog="adda spice", description="ngspice for adda.")
    verbs = parser.add_subparsers(required=True)
    for verb, arguments in (
        (evaluate, ["--request", "--result"]),
        (qualify_source, ["--manifest"]),
        (probe_source, ["--manifest", "--policy", "--policy-revision", "--output"]),
        (profile, ["native", "--output"]),
    ):
        inner = verbs.add_parser(verb.__name__.replace("_", "-"))
        inner.set_defaults(verb=verb)
        for name in arguments:
            inner.add_argument(name, type=Path, **dict[str, Any](required=True) if name[0] == "-" else {})
    given = vars(parser.parse_args(words))
    try:
        return print(json.dumps(given.pop("verb")(**given)))
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"adda-spice: {error!r}")
