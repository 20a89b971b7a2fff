"""Finds the outputs in what a solver wrote. Files are read in blocks, so they may be of any size."""

from __future__ import annotations

import contextlib
import csv
import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from adda_adapter.command.numbers import captured_number, whole_number

MAX_JSON_BYTES = 32_000_000
MAX_LINE = 1_000_000
# How each rule for several matches combines the value so far with the next.
_COMBINE: dict[str, Callable[[float, float], float]] = {
    "last": lambda _, value: value,
    "min": min,
    "max": max,
    "max_abs": max,
    "sum": operator.add,
}


class UnreadableResult(Exception):
    pass


def read_outputs(path: Path, names: list[str]) -> dict[str, Any]:
    """From a JSON object, a CSV header with one row, or lines such as `name = 1.5`. It never guesses."""
    is_small = path.stat().st_size <= MAX_JSON_BYTES
    if is_small:
        text = path.read_text("utf-8-sig", "replace")
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(text), dict):
                return data
        if (row := _only_row(text)) and all(name.lower() in row for name in names):
            return {name: _number(row[name.lower()], name, path) for name in names}
    outputs = {}
    for name in names:
        if (value := _only(_named_values(path, name), name, path, "it needs one")) is None:
            limit = "" if is_small else f", since JSON is read only up to {MAX_JSON_BYTES:,} bytes"
            raise UnreadableResult(f"{path.name} gives no value for {name}; it needs a line `{name} = 1.5`{limit}")
        outputs[name] = value
    return outputs


def read_by_pattern(path: Path, name: str, rule: dict[str, Any]) -> float:
    """One output, by its entry in `command.outputs`."""
    values, take = _matched_values(path, name, rule), rule["take"]
    if take == "only":
        result = _only(values, name, path, "narrow its pattern, or say which to `take`")
    elif take == "first":
        result = next(values, None)
    else:
        result = None
        for value in map(abs, values) if take == "max_abs" else values:
            # min and max would pass over a NaN, and so hide a solution that diverged.
            result = value if result is None or math.isnan(value) else _COMBINE[take](result, value)
    if result is None:
        where = " in the part that `after` begins" if rule["after"] else ""
        raise UnreadableResult(f"no line of {path.name}{where} matches the pattern for {name}")
    return result


def _only_row(text: str) -> dict[str, str]:
    """The cells by their lower-case headers, if the text is a CSV header with one row."""
    lines = re.split(r"\s*\n\s*", text.strip(), maxsplit=2)
    with contextlib.suppress(csv.Error, ValueError):
        header, cells = csv.reader(lines if len(lines) == 2 else [])
        if len(header) == len(cells):
            return {name.strip().lower(): cells[place].strip() for place, name in enumerate(header)}
    return {}


def _blocks(path: Path) -> Iterator[tuple[str, bool]]:
    """Whole lines, many at a time, and whether the last of them was too long and has lost its end."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while block := file.read(MAX_LINE):
            end = file.readline(MAX_LINE)
            is_cut = len(end) == MAX_LINE and not end.endswith("\n")
            yield block + end, is_cut
            while is_cut and end and not end.endswith("\n"):
                end = file.readline(MAX_LINE)


def _named_values(path: Path, name: str) -> Iterator[float]:
    gap = r"[^\S\n]"
    line = re.compile(rf"\n{gap}*{re.escape(name)}(?:{gap}*[=:]{gap}*|{gap}+(?=[-+.\d]))(\S.*)", re.IGNORECASE)
    for block, _ in _blocks(path):
        for found in line.finditer("\n" + block):
            yield _number(found[1], name, path)


def _number(text: str, name: str, path: Path) -> float:
    if (value := whole_number(text)) is None:
        raise UnreadableResult(f'{path.name} gives {name} as "{text[:40]}", which is not one plain number')
    return value


def _matched_values(path: Path, name: str, rule: dict[str, Any]) -> Iterator[float]:
    pattern = re.compile(rule["pattern"])
    for line in _lines_between(path, rule["after"], rule["before"]):
        for match in pattern.finditer(line):
            for group in (group for group, text in enumerate(match.groups(), 1) if text is not None):
                if (value := captured_number(match, group)) is None:
                    around = line[max(0, match.start(group) - 20) :][:80].strip()
                    taken = f'the pattern for {name} takes "{match[group][:40]}" from "{around}" in {path.name}'
                    raise UnreadableResult(f"{taken}, which is not all of one number")
                yield value


def _lines_between(path: Path, after: str | None, before: str | None) -> Iterator[str]:
    """The lines of each part that begins after a match of `after` and ends before the next match of `before`."""
    begins, ends = (re.compile(pattern) if pattern else None for pattern in (after, before))
    inside = not begins
    for block, is_cut in _blocks(path):
        if is_cut:
            raise UnreadableResult(f"{path.name} has a line of over {MAX_LINE:,} characters, too long for a pattern")
        for line in block.splitlines():
            if begins and begins.search(line):
                inside = True
            elif inside and ends and ends.search(line):
                inside = False
            elif inside:
                yield line


def _only(values: Iterable[float], name: str, path: Path, fix: str) -> float | None:
    first = None
    for value in values:
        if first is None:
            first = value
        elif value != first and not (math.isnan(value) and math.isnan(first)):
            raise UnreadableResult(f"{path.name} gives different values for {name}; {fix}")
    return first
