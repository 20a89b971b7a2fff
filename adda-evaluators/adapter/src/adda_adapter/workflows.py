"""What the adapter commands do. Each prints JSON, and exits 1 with its findings on standard error."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from adda import Finding, StudyError, load_run
from adda.commands import print_findings
from adda.system import scratch_folder
from adda_adapter import probes, profiles, requests
from adda_adapter.adapters import Adapter, Manifest, executable_of, find_adapter, open_environment
from adda_adapter.core import InfrastructureError, handshake
from adda_adapter.documents import read_document
from adda_adapter.environments import canonical, write_new, write_profile_input
from adda_adapter.export import profile_input_of


def _fail(findings: Iterable[Finding]) -> NoReturn:
    print_findings(findings)
    sys.exit(1)


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except StudyError as error:
        _fail(error.findings)
    except FileExistsError as error:
        _fail([Finding(f"{error.filename} exists.", "Choose another name, or pass --overwrite.")])
    except OSError as error:
        _fail([Finding(f"{error.filename} cannot be used: {error.strerror}.", "Check the path.")])


def _report(result: Any, findings: Iterable[Finding] = ()) -> None:
    sys.stdout.buffer.write(canonical(result))
    if found := list(findings):
        raise StudyError(*found)


def forward(name: str, words: list[str]) -> None:
    """Become the adapter, if there is one of that name."""
    if path := executable_of(name):
        os.execv(path, [path, *handshake(name), *words])


def doctor(name: str) -> None:
    adapter = find_adapter(name)
    _report({"ok": True, "path": adapter.path, "descriptor": adapter.descriptor.model_dump()})


def inspect(environment: Path) -> None:
    path, manifest, adapter = open_environment(environment)
    _report(
        {
            "path": str(path),
            "manifest": manifest.model_dump(exclude_none=True),
            "adapter": adapter.descriptor.model_dump(),
        }
    )


def qualify(target: Path) -> None:
    if target.suffix == ".json":
        given = read_document(profiles.ProfileInput, target)
        unmet = [*given.unmet, *profiles.faults_in_artifacts(given, target.parent)]
        return _report({"environment_id": given.environment_id, "ready": not unmet}, unmet)
    path, manifest, adapter = open_environment(target)
    faults = list(_faults_in_known_designs(path, manifest, adapter))
    if "source-qualification" in adapter.descriptor.capabilities or not (manifest.known_good and manifest.known_bad):
        _run(adapter.command("source-qualification", "qualify-source", "--manifest", path))
    else:
        _report({"environment_id": manifest.environment_id, "ready": not faults})
    if faults:
        raise StudyError(*faults)
    return None


def _faults_in_known_designs(path: Path, manifest: Manifest, adapter: Adapter) -> Iterator[Finding]:
    for key, design, due in (("known_good", manifest.known_good, "ok"), ("known_bad", manifest.known_bad, "failed")):
        if design is None:
            continue
        settings = {"command": adapter.command("evaluate", "evaluate"), "manifest": str(path), "outputs": []}
        try:
            with scratch_folder() as folder:
                requests.evaluate(settings, design, folder, stdout=sys.stderr)
            state, why = "ok", ""
        except (requests.DesignFailed, InfrastructureError) as error:
            state, why = "failed" if isinstance(error, requests.DesignFailed) else "infrastructure", f" ({error})"
        if state != due:
            yield Finding(f"{path}: {key} should be {due}, but is {state}{why}.", "Check the solver and the source.")


def _run(command: list[str], **streams: Any) -> None:
    if code := subprocess.run(command, stdin=subprocess.DEVNULL, **streams).returncode:
        sys.exit(code if code > 0 else 128 - code)


def probe(environment: Path, policy: str, revision: str, output: Path) -> None:
    path, manifest, adapter = open_environment(environment)
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise StudyError(Finding(f"{output} exists, and what it holds could pass for a new result.", "Choose another."))
    policy = os.path.abspath(policy) if os.path.exists(policy) else policy
    words = ["--manifest", path, f"--policy={policy}", f"--policy-revision={revision}", "--output", output.absolute()]
    _run(adapter.command("policy-probe", "probe-source", *words), stdout=sys.stderr)
    found: profiles.Identity
    if "probe-run-v1" in adapter.descriptor.capabilities:
        found, attempts = probes.read_probe(output)
        result = asdict(probes.estimate(attempts))
    else:
        found = given = read_document(profiles.ProfileInput, output)
        result = {"ready": not given.unmet}
    if (found.environment_id, found.source, found.subject.revision) != (
        manifest.environment_id,
        manifest.source,
        revision,
    ):
        problem = f"{output} names another environment, source or policy revision than was probed."
        raise StudyError(Finding(problem, "Fix the adapter."))
    _report(result)


def _input_at(path: Path) -> profiles.ProfileInput:
    return probes.as_profile_input(path) if path.is_dir() else read_document(profiles.ProfileInput, path)


def measure(source: Path, output: Path, overwrite: bool) -> None:
    profile = profiles.measure(_input_at(source))
    write_new(output, canonical(profile), overwrite)
    _report({key: profile[key] for key in ("environment_id", "ready", "profile_sha256")})


def validate(source: Path, profile: Path | None) -> None:
    given = _input_at(source)
    faults = list(profiles.faults_in_artifacts(given, source.parent))
    if profile:
        faults += profiles.faults_in_profile(given, read_document(profiles.Profile, profile))
    _report({"valid": not faults, "ready": not given.unmet}, faults)


def design(paths: list[Path]) -> None:
    found = {str(path): read_document(profiles.Profile, path) for path in paths}
    if len(found) < 2:
        raise StudyError(Finding("There is nothing to compare.", "Give two profiles or more."))
    faults = list(profiles.obstacles(found))
    _report(
        {"comparable": False, "differences": list(map(str, faults))} if faults else profiles.comparison(found), faults
    )


def export(run: Path, output: Path, license_id: str, overwrite: bool) -> None:
    source = output.with_name(f"{output.name.removesuffix('.json').removesuffix('.profile')}.profile-input.json")
    write_profile_input(source, profile_input_of(load_run(run), license_id), overwrite=overwrite)
    measure(source, output, overwrite)
