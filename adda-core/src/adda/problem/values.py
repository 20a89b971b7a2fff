"""The plain values that designs and their outputs are made of."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, TypeGuard

from pydantic import AfterValidator, PlainValidator

Value = float | int | str
Design = Mapping[str, Value]
Outputs = Mapping[str, Value]


def is_finite(value: object) -> TypeGuard[float]:
    """Whether it is a number, and neither NaN nor infinite."""
    return isinstance(value, int | float) and math.isfinite(value)


def plain_value(value: Any) -> Value:
    """The value itself. Raises ValueError unless it is a finite number or a label."""
    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e308):
        return value
    raise ValueError("It should be a finite number or a label")


def _column_name(name: str) -> str:
    if not name or name.startswith("_"):
        raise ValueError("Rename it: a name may not be empty, and those that start with _ are adda's own columns")
    return name


Scalar = Annotated[Value, PlainValidator(plain_value, json_schema_input_type=float | str)]
Name = Annotated[str, AfterValidator(_column_name)]
