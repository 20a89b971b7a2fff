"""Lengths of time as people write them."""

import math
import re
from typing import Annotated

from pydantic import PlainValidator

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?)\s*(days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)\s*"
_CLOCK = r"(?:(\d+)-)?(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)"


def parse_duration(value: object) -> float:
    """Seconds, from 3600, "01:00:00", "1-12:00:00", "45m" or "1h 30min"."""
    text = str(value).strip().lower()
    if re.fullmatch(r"\d+:\d+", text):
        first, second = text.split(":")
        raise ValueError(f'That is ambiguous: write "{first}:{second}:00" for hours, or "{first}m{second}s"')
    if clock := re.fullmatch(_CLOCK, text):
        seconds = sum(float(part or 0) * unit for part, unit in zip(clock.groups(), _UNITS.values(), strict=True))
    elif re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    else:
        try:
            seconds = float(text)
        except ValueError:
            raise ValueError('Write a time as seconds, as "01:30:00", or as "45m" or "2h"') from None
    if not 0 < seconds < math.inf:
        raise ValueError("Give a time above zero, or leave the key out for no limit")
    return seconds


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


Duration = Annotated[float, PlainValidator(parse_duration)]
