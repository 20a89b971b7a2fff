"""Profiles: measuring one from its input, validating it, and telling whether several can be compared."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from adda import Finding
from adda_adapter.documents import Document, Word
from adda_adapter.environments import PROFILE, canonical, file_digest

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Party(Document):
    kind: Word
    id: Word
    revision: Word


class Source(Document):
    uri: Word
    revision: Word
    license: Word


class Contract(Party):
    model_config = ConfigDict(extra="allow")

    repetitions: int = Field(ge=1)
    cost_unit: Word


class Check(Document):
    check_id: Word
    category: Word
    status: Literal["pass", "fail", "unknown"]
    severity: Literal["error", "warning"]
    summary: Word


class Definition(Document):
    uri: Word
    revision: Word


class Coordinate(Document):
    name: Word
    definition: Definition
    role: Word
    value: float = Field(strict=True)
    unit: Word
    direction: Word
    estimator: Word
    sample_count: int = Field(ge=1)
    interval: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _lies_in_its_interval(self) -> Self:
        if self.interval and not self.interval[0] <= self.value <= self.interval[1]:
            raise ValueError("Give an interval that contains the value")
        return self


class Artifact(Document):
    role: Word
    uri: Word
    media_type: Word
    license: Word
    sha256: Digest
    path: str | None = None


class Identity(Document):
    environment_id: Word
    domain: Word
    subject: Party
    producer: Party
    source: Source
    measurement_contract: Contract


class _Findings(Identity):
    qualification_checks: list[Check] = Field(min_length=1)
    coordinates: list[Coordinate] = Field(min_length=1)
    artifacts: list[Artifact] = Field([])

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        for names in ([each.name for each in self.coordinates], [each.check_id for each in self.qualification_checks]):
            if len(set(names)) < len(names):
                raise ValueError("Give each coordinate and each check a name of its own")
        return self

    @property
    def unmet(self) -> list[Finding]:
        """An unknown is never a pass."""
        failed = (each for each in self.qualification_checks if each.severity == "error" and each.status != "pass")
        return [Finding(f"{self.environment_id}: the check {c.check_id} is {c.status}:", c.summary) for c in failed]


class ProfileInput(_Findings):
    schema_version: Literal["adda.profile-input.v1"]


class Profile(_Findings):
    schema_version: Literal["adda.profile.v1"]
    ready: bool
    input_sha256: Digest
    profile_sha256: Digest


def _digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def measure(given: ProfileInput) -> dict[str, Any]:
    """It depends neither on the order of the input's lists nor on where its artifacts lie."""
    body = given.model_dump(mode="json", exclude_none=True, exclude={"artifacts": {"__all__": {"path"}}})
    for key, order in (("qualification_checks", "check_id"), ("coordinates", "name"), ("artifacts", "uri")):
        body[key].sort(key=lambda each, order=order: (each[order], canonical(each)))
    profile = body | {"schema_version": PROFILE, "ready": not given.unmet, "input_sha256": _digest(body)}
    return profile | {"profile_sha256": _digest(profile)}


def faults_in_artifacts(given: ProfileInput, home: Path) -> Iterator[Finding]:
    for artifact in given.artifacts:
        path = home / (artifact.path or artifact.uri.partition("://")[2] or artifact.uri)
        if not path.is_file():
            yield Finding(f"The artifact {artifact.uri} is not at {path}.", "Put it there, or correct its path.")
        elif file_digest(path) != artifact.sha256:
            yield Finding(f"The artifact {path} does not match its digest.", "Restore it, or make the input again.")


def faults_in_profile(given: ProfileInput, profile: Profile) -> Iterator[Finding]:
    due, found = measure(given), profile.model_dump(mode="json", exclude_none=True)
    if differing := [key for key in due if due[key] != found[key]]:
        yield Finding(f"The profile differs from its input in {', '.join(differing)}.", "Measure the input again.")


def obstacles(profiles: Mapping[str, Profile]) -> Iterator[Finding]:
    """Why these profiles, by their file's name, cannot be compared."""
    (first_name, first), *_ = profiles.items()
    for name, profile in profiles.items():
        if profile.profile_sha256 != _digest(
            profile.model_dump(mode="json", exclude_none=True, exclude={"profile_sha256"})
        ):
            yield Finding(f"{name} does not match its digest.", "Measure its input again.")
        if not profile.ready or profile.unmet:
            yield Finding(f"{name} is not ready.", " ".join(map(str, profile.unmet)))
        ours, theirs = _terms(first), _terms(profile)
        for key in (key for key in ours | theirs if ours.get(key) != theirs.get(key)):
            difference = f"{key} is {ours.get(key)!r} in {first_name}, but {theirs.get(key)!r} in {name}."
            yield Finding(difference, "They cannot be compared.")


def _terms(profile: Profile) -> dict[str, Any]:
    terms: dict[str, Any] = {"domain": profile.domain}
    for part in ("subject", "producer", "measurement_contract"):
        terms |= {f"{part}.{key}": value for key, value in getattr(profile, part)}
    for each in profile.coordinates:
        meaning = each.model_dump(include={"definition", "role", "unit", "direction", "estimator"})
        terms |= {f"the {key} of {each.name}": value for key, value in meaning.items()}
    return terms


def comparison(profiles: Mapping[str, Profile]) -> dict[str, Any]:
    columns = zip(*(profile.coordinates for profile in profiles.values()), strict=True)
    return {
        "comparable": True,
        "candidates": [
            {"environment_id": p.environment_id, "profile_sha256": p.profile_sha256} for p in profiles.values()
        ],
        "coordinates": [
            column[0].model_dump(include={"name", "unit", "direction"})
            | {key: [getattr(each, key) for each in column] for key in ("value", "interval", "sample_count")}
            for column in columns
        ],
    }
