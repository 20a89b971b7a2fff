"""Finds the outputs in what a solver wrote."""

from __future__ import annotations

import csv
import json
import re
from typing import Any

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)"


class UnreadableResult(Exception):
    pass


def read_outputs(text: str, names: list[str], source: str) -> dict[str, Any]:
    """From a JSON object, a CSV header with one row, or lines such as `name = 1.5`. It never guesses."""
    try:
        if isinstance(data := json.loads(text), dict):
            return data
    except ValueError:
        pass
    lines = [line for line in text.splitlines() if line.strip()]
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines)] if len(lines) == 2 else [[]]
    header = [cell.lower() for cell in rows[0]]
    if all(name.lower() in header for name in names) and len(rows[-1]) == len(header):
        lines = [f"{name} = {rows[1][place]}" for place, name in enumerate(header)]
    return {name: _value(name, lines, source) for name in names}


def _value(name: str, lines: list[str], source: str) -> float:
    start = re.compile(rf"\s*{re.escape(name)}(?:\s*[=:]\s*|\s+(?=[-+.\d]))(\S+)", re.IGNORECASE)
    words = {found[1].rstrip(",;") for found in map(start.match, lines) if found}
    for word in words:
        if not re.fullmatch(_NUMBER, word, re.IGNORECASE):
            raise UnreadableResult(f'{source} gives {name} as "{word[:40]}", which is not a plain number')
    # Fortran writes 1.5D+03.
    values = {float(word.lower().replace("d", "e")) for word in words}
    if len(values) != 1:
        count = f"{len(values)} different values" if values else "no value"
        raise UnreadableResult(f"{source} gives {count} for {name}; it needs one line such as `{name} = 1.5`")
    return values.pop()
