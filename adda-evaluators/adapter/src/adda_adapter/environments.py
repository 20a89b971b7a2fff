"""Helpers with which an adapter writes profile inputs and probe runs. They compute no measurement."""

from __future__ import annotations

import hashlib
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

PROFILE_INPUT, PROFILE = "adda.profile-input.v1", "adda.profile.v1"
PROBE_RUN, PROBE_ATTEMPT = "adda.probe-run.v1", "adda.probe-attempt.v1"


def canonical(value: Any, indent: int | None = 2) -> bytes:
    """The same value always gives the same bytes."""
    return (json.dumps(value, sort_keys=True, indent=indent, allow_nan=False) + "\n").encode()


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in iter(lambda: file.read(1 << 20), b""):
            digest.update(chunk)
    return digest.hexdigest()


def qualification_check(
    *, check_id: str, category: str, status: str, summary: str, severity: str = "error"
) -> dict[str, Any]:
    """`status` is pass, fail or unknown. `severity` is error or warning."""
    return {"check_id": check_id, "category": category, "status": status, "severity": severity, "summary": summary}


def coordinate(
    *,
    name: str,
    definition: Mapping[str, str],
    role: str,
    value: float,
    unit: str,
    direction: str,
    estimator: str,
    sample_count: int,
    interval: Sequence[float] | None = None,
) -> dict[str, Any]:
    """`definition` has a uri and a revision. `interval` is the lowest and the highest likely value."""
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise ValueError(f"The coordinate {name} is {value!r}. Only what was measured can be a coordinate.")
    facts = {"name": name, "definition": dict(definition), "role": role, "value": value, "unit": unit}
    how = {"direction": direction, "estimator": estimator, "sample_count": sample_count}
    return {**facts, **how, **({"interval": list(interval)} if interval else {})}


def local_artifact(*, role: str, path: str | Path, uri: str, media_type: str, license_id: str) -> dict[str, Any]:
    about = {"role": role, "uri": uri, "media_type": media_type, "license": license_id}
    return {**about, "path": os.path.abspath(path), "sha256": file_digest(Path(path))}


def build_profile_input(
    *,
    environment_id: str,
    domain: str,
    subject: Mapping[str, str],
    producer: Mapping[str, str],
    source: Mapping[str, str],
    measurement_contract: Mapping[str, Any],
    qualification_checks: Sequence[Mapping[str, Any]],
    coordinates: Sequence[Mapping[str, Any]],
    artifacts: Sequence[Mapping[str, Any]] = (),
) -> dict[str, Any]:
    if not coordinates or not qualification_checks:
        raise ValueError("A profile needs at least one measured coordinate and one qualification check.")
    if not source.get("revision"):
        raise ValueError("The source has no revision. Pin it.")
    identity = {"environment_id": environment_id, "domain": domain, "subject": subject, "producer": producer}
    found = {"qualification_checks": qualification_checks, "coordinates": coordinates, "artifacts": artifacts}
    return {
        "schema_version": PROFILE_INPUT,
        **identity,
        "source": source,
        "measurement_contract": measurement_contract,
        **found,
    }


def write_profile_input(path: str | Path, profile: Mapping[str, Any], *, overwrite: bool = False) -> None:
    """Artifacts' paths are written relative to the file, so that the two can move together."""
    home = Path(path).parent
    artifacts = [{**a, "path": os.path.relpath(a["path"], home)} if "path" in a else a for a in profile["artifacts"]]
    write_new(Path(path), canonical({**profile, "artifacts": artifacts}), overwrite)


def write_probe_run(
    folder: str | Path, probe: Mapping[str, Any], attempts: Iterable[Mapping[str, Any]], *, overwrite: bool = False
) -> None:
    """`probe` has a profile's environment_id, domain, subject, producer, source and measurement_contract."""
    rows = sorted(attempts, key=lambda row: (row["task_id"], row["sample_index"]))
    lines = b"".join(canonical({"schema_version": PROBE_ATTEMPT, **row}, None) for row in rows)
    write_new(Path(folder, "attempts.jsonl"), lines, overwrite)
    write_new(Path(folder, "probe.json"), canonical({"schema_version": PROBE_RUN, **probe}), overwrite)


def write_new(path: Path, content: bytes, overwrite: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb" if overwrite else "xb") as file:
        file.write(content)
