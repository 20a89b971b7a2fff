"""The thirteen points that an adapter must meet, as a pytest class to inherit from."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from adda_adapter.adapters import executable_of
from adda_adapter.core import handshake


class AdapterConformance:
    """Subclass it as `TestSomething`, with the adapter installed. Points 11 to 13 apply if it declares probe-run-v1."""

    name: str
    native: Path
    """A sound native record."""
    coordinates: Mapping[str, Mapping[str, Any]]
    """By name, the value, unit, estimator, sample_count and any interval that `native` holds."""
    native_without_measurements: Path
    native_without_revision: Path
    native_with_failures: Path
    """One in which the infrastructure or the verifier failed."""
    environment: Path
    policy: str
    tasks: Sequence[str]
    """The ids of the tasks that `policy` is tried on."""
    failing_policy: str
    """One for which some attempt's infrastructure is invalid."""

    def profile_words(self, native: Path, output: Path) -> Sequence[object]:
        """The adapter's arguments that turn a native record into a profile input."""
        return ["profile", native, "--output", output]

    @pytest.fixture(autouse=True)
    def _outside_any_checkout(self, tmp_path: Path) -> None:
        self._folder = tmp_path

    def _adda(self, *words: object) -> subprocess.CompletedProcess[str]:
        return self._call(sys.executable, "-P", "-m", "adda", *words)

    def _call(self, *words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(list(map(str, words)), cwd=self._folder, capture_output=True, text=True, input="")

    def _passes(self, *words: object) -> str:
        ended = self._adda(*words)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    def _input(self, name: str, native: Path | None = None) -> Any:
        self._passes(self.name, *self.profile_words((native or self.native).resolve(), self._folder / name))
        return json.loads((self._folder / name).read_text())

    def _profile(self, name: str, given: Any) -> Any:
        (self._folder / f"{name}.input.json").write_text(json.dumps(given))
        self._passes("measure", f"{name}.input.json", "--output", name)
        return json.loads((self._folder / name).read_text())

    def _probe(self, name: str, policy: str) -> list[Any]:
        if "probe-run-v1" not in json.loads(self._passes("adapter", "doctor", self.name))["descriptor"]["capabilities"]:
            pytest.skip("the adapter emits no probe runs")
        self._passes(
            "probe", self.environment.resolve(), "--policy", policy, "--policy-revision", "1", "--output", name
        )
        return list(map(json.loads, (self._folder / name / "attempts.jsonl").read_text().splitlines()))

    def test_01_artifacts_have_the_native_digest(self) -> None:
        given = self._input("a.json")
        assert hashlib.sha256(self.native.read_bytes()).hexdigest() in [each["sha256"] for each in given["artifacts"]]
        self._passes("qualify", "a.json")
        self._passes("measure", "a.json", "--output", "profile.json")
        self._passes("validate", "a.json", "profile.json")

    def test_02_the_same_bytes_give_the_same_output(self) -> None:
        self._input("a.json")
        self._input("b.json")
        assert (self._folder / "a.json").read_bytes() == (self._folder / "b.json").read_bytes()

    def test_03_absent_measurements_and_revisions_are_rejected(self) -> None:
        for native in (self.native_without_measurements, self.native_without_revision):
            assert self._adda(
                self.name, *self.profile_words(native.resolve(strict=True), self._folder / "a.json")
            ).returncode
            assert not (self._folder / "a.json").exists()

    def test_04_failures_are_preserved(self) -> None:
        profile = self._profile("profile.json", self._input("a.json", self.native_with_failures))
        assert any(check["status"] != "pass" for check in profile["qualification_checks"])

    def test_05_units_estimators_counts_and_uncertainty_are_preserved(self) -> None:
        found = {each["name"]: each for each in self._profile("profile.json", self._input("a.json"))["coordinates"]}
        assert found.keys() == self.coordinates.keys()
        for name, expected in self.coordinates.items():
            for key in ("value", "unit", "estimator", "sample_count", "interval"):
                assert found[name].get(key) == expected.get(key), f"the {key} of {name}"

    def test_06_a_changed_definition_or_adapter_cannot_be_compared(self) -> None:
        given = self._input("a.json")
        self._profile("first.json", given)
        self._profile("same.json", given)
        self._passes("design", "first.json", "same.json")
        for name, part in (("definition", given["coordinates"][0]["definition"]), ("producer", given["producer"])):
            part["revision"] += "-changed"
            self._profile(f"{name}.json", given)
            ended = self._adda("design", "first.json", f"{name}.json")
            assert (ended.returncode, name in ended.stdout) == (1, True)

    def test_07_the_descriptor_conforms(self) -> None:
        self._passes("adapter", "doctor", self.name)

    def test_08_a_wrong_handshake_is_rejected(self) -> None:
        words, (flag, _, *name) = (
            self.profile_words(self.native.resolve(), self._folder / "a.json"),
            handshake(self.name),
        )
        for wrong in ([flag, "999", *name], handshake("another"), [flag]):
            assert self._call(executable_of(self.name), *wrong, *words).returncode
            assert not (self._folder / "a.json").exists()

    def test_09_it_is_installed_and_runs_outside_a_checkout(self) -> None:
        assert self._passes(self.name, "--help")
        folder = self._folder / "moved $HOME; *"
        folder.mkdir()
        self._input("a.json", Path(shutil.copy(self.native, folder)))

    def test_10_output_is_structured_and_errors_propagate(self) -> None:
        words, said = self.profile_words(self.native.resolve(), self._folder / "a.json"), []
        for _ in range(2):
            said.append(self._passes(self.name, *words))
            (self._folder / "a.json").unlink()
        assert said[0] == said[1]
        json.loads(said[0] or "{}")
        words = self.profile_words(self._folder / "absent", self._folder / "a.json")
        ended = self._adda(self.name, *words)
        assert 0 != ended.returncode == self._call(executable_of(self.name), *words).returncode
        assert ended.stderr

    def test_11_probe_runs_keep_task_and_sample_identity(self) -> None:
        rows = self._probe("run", getattr(self, "policy", ""))
        assert {row["task_id"] for row in rows} == set(self.tasks)

    def test_12_missing_rewards_and_invalid_attempts_are_kept(self) -> None:
        rows = self._probe("run", getattr(self, "failing_policy", ""))
        assert {row["task_id"] for row in rows} == set(self.tasks)
        assert any(row["reward"] is None and not row["infrastructure_valid"] for row in rows)

    def test_13_probe_runs_are_byte_stable_and_in_order(self) -> None:
        rows, _ = (self._probe(name, getattr(self, "policy", "")) for name in "ab")
        assert rows == sorted(rows, key=lambda row: (row["task_id"], row["sample_index"]))
        for file in ("probe.json", "attempts.jsonl"):
            assert (self._folder / "a" / file).read_bytes() == (self._folder / "b" / file).read_bytes()
