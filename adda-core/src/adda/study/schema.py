"""Validates parts of the config, and words the errors as sentences."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from adda.errors import Finding, StudyError, did_you_mean

T = TypeVar("T")


def read_config(kind: type[T], data: object, under: Sequence[str] = (), source: str = "config.yaml") -> T:
    """Validate the part of the config that stands under the given keys."""
    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        found = [Finding(f"{source}: {problem}", fix) for problem, fix in explain(error, kind, under)]
        raise StudyError(*found) from None


def explain(error: ValidationError, kind: Any, under: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Each fault as a problem and its fix."""
    for fault in error.errors(include_url=False):
        key = ".".join(map(str, (*under, *fault["loc"]))) or "the whole"
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            yield f'"{key}" is not a known key.', did_you_mean(fault["loc"][-1], _keys_at(kind, fault["loc"][:-1]))
        elif fault["type"] == "missing":
            yield f"{key} is missing.", "Add it."
        elif fault["type"] in ("model_type", "dict_type", "dataclass_type"):
            yield f"{key} is {_brief(fault['input'])}.", "It should hold keys with their values."
        else:
            advice = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
            yield f"{key} is {_brief(fault['input'])}.", advice if advice.endswith((".", "?")) else f"{advice}."


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:117]}..."


def _keys_at(kind: Any, path: Sequence[str | int]) -> list[str]:
    models = list(_models_in(kind))
    for step in path:
        fields = [model[str(step)] for model in models if step in model]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [key for model in models for key in model]


def _models_in(kind: Any) -> Iterator[dict[str, FieldInfo]]:
    """The fields of each model or pydantic dataclass."""
    if fields := getattr(kind, "__pydantic_fields__", None):
        yield fields
    for part in get_args(kind):
        yield from _models_in(part)
