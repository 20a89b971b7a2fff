"""A probe run, and the grouped estimator over its attempts."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from adda import Finding, StudyError
from adda_adapter.documents import Document, Word, parsed, read_document, read_text
from adda_adapter.environments import PROFILE_INPUT, coordinate, local_artifact, qualification_check
from adda_adapter.profiles import Identity, ProfileInput


class Probe(Identity):
    schema_version: Literal["adda.probe-run.v1"]


class ProbeAttempt(Document):
    schema_version: Literal["adda.probe-attempt.v1"] = "adda.probe-attempt.v1"
    task_id: Word
    sample_index: int = Field(ge=0)
    reward: float | None
    loss_admitted: StrictBool
    generated_action_tokens: int = Field(ge=0)
    oracle_passed: StrictBool
    noop_passed: StrictBool
    infrastructure_valid: StrictBool

    @model_validator(mode="after")
    def _has_a_reward_if_it_could(self) -> Self:
        if self.reward is None and self.infrastructure_valid:
            raise ValueError("Give a reward; it may be null only where the infrastructure was invalid")
        return self


@dataclass(frozen=True)
class Estimate:
    """`groups` gives each task's: repair, quarantine, reserve or admitted."""

    groups: dict[str, str]
    density: float | None
    coverage: float | None


def read_probe(folder: Path) -> tuple[Probe, list[ProbeAttempt]]:
    probe, path = read_document(Probe, folder / "probe.json"), folder / "attempts.jsonl"
    lines = enumerate(read_text(path).split("\n"), 1)
    attempts = [parsed(ProbeAttempt, line, f"{path}, line {number}") for number, line in lines if line.strip()]
    if not attempts:
        raise StudyError(Finding(f"{path} holds no attempt.", "Run the probe again."))
    samples = probe.measurement_contract.repetitions
    for task, group in _by_task(attempts).items():
        if sorted(each.sample_index for each in group) != list(range(samples)):
            problem = f"{path}: the task {task} does not have each of the contract's {samples} samples once."
            raise StudyError(Finding(problem, "Keep incomplete attempts, with infrastructure_valid false."))
    return probe, attempts


def _by_task(attempts: Sequence[ProbeAttempt]) -> dict[str, list[ProbeAttempt]]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[attempt.task_id].append(attempt)
    return dict(sorted(groups.items()))


def estimate(attempts: Sequence[ProbeAttempt]) -> Estimate:
    groups, masses, tokens = {}, [], 0
    for task, group in _by_task(attempts).items():
        rewards = [each.reward or 0 for each in group]
        if not all(each.infrastructure_valid for each in group):
            groups[task] = "repair"
        elif any(each.noop_passed or not each.oracle_passed for each in group):
            groups[task] = "quarantine"
        else:
            groups[task], total = "reserve" if len(set(rewards)) == 1 else "admitted", math.fsum(rewards)
            counted = [each.reward or 0 for each in group if each.loss_admitted and groups[task] == "admitted"]
            masses.append(math.fsum(abs(reward - (total - reward) / (len(group) - 1)) for reward in counted))
            tokens += sum(each.generated_action_tokens for each in group)
    mass, squares = math.fsum(masses), math.fsum(each * each for each in masses)
    coverage = (mass * mass / (len(masses) * squares) if squares else 0.0) if masses else None
    return Estimate(groups, 1e6 * mass / tokens if tokens else None, coverage)


def as_profile_input(folder: Path) -> ProfileInput:
    probe, attempts = read_probe(folder)
    found = estimate(attempts)
    counts = Counter(found.groups.values())
    usable = counts["admitted"] + counts["reserve"]

    def figure(name: str, value: float, unit: str, samples: int) -> dict[str, Any]:
        how: dict[str, Any] = {"role": "signal", "direction": "higher", "estimator": "grouped-leave-one-out"}
        definition = {"uri": f"adda:probe/{name}", "revision": "1"}
        return coordinate(name=name, definition=definition, value=value, unit=unit, sample_count=samples, **how)

    def check(name: str, passes: bool, severity: str, summary: str) -> dict[str, Any]:
        status = "pass" if passes else "fail"
        return qualification_check(check_id=name, category="probe", status=status, severity=severity, summary=summary)

    signals = {"density": (found.density, "advantage per million tokens"), "coverage": (found.coverage, "share")}
    coordinates = [figure(name, value, unit, usable) for name, (value, unit) in signals.items() if value is not None]
    coordinates += [
        figure(f"{kind}_groups", counts[kind], "groups", len(found.groups)) | {"role": "count", "direction": "none"}
        for kind in ("admitted", "reserve", "quarantine", "repair")
    ]
    checks = [
        check("usable-groups", found.density is not None, "error", f"{usable} groups are admitted or in reserve."),
        check("infrastructure", not counts["repair"], "warning", f"{counts['repair']} groups need repair."),
        check("verifier", not counts["quarantine"], "warning", f"{counts['quarantine']} groups are in quarantine."),
    ]
    about = {"role": "probe-attempts", "media_type": "application/jsonl", "license_id": probe.source.license}
    artifact = local_artifact(path=folder / "attempts.jsonl", uri="probe://attempts.jsonl", **about)
    found_here = {"qualification_checks": checks, "coordinates": coordinates, "artifacts": [artifact]}
    return ProfileInput.model_validate({**probe.model_dump(), "schema_version": PROFILE_INPUT, **found_here})
