"""A table of designs and their results, as numbers and labels."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from adda import Finding, StudyError
from adda.problem import Space, Value
from adda_evaluators.tables.sheets import Sheet, read_sheet

_WORDS = dict.fromkeys(("", "na", "n/a", "#n/a", "nan"), math.nan)
_WORDS |= {"inf": math.inf, "-inf": -math.inf, "true": 1.0, "false": 0.0}


def _written_with(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}\s'\u2019]\d{{3}})+|\d*)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:e[-+]?\d+)?", re.ASCII)


_POINT, _COMMA = _written_with(".", ","), _written_with(",", ".")


@dataclass(frozen=True)
class Table:
    """Values by column, with each row's number in the file. An output that was not measured is NaN."""

    inputs: dict[str, list[Value]]
    outputs: dict[str, list[Value]]
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[dict[str, Value], dict[str, Value]]]:
        """Each row's inputs and outputs."""
        for place in range(len(self)):
            yield self.design(place), self.results(place)

    def design(self, place: int) -> dict[str, Value]:
        return {name: column[place] for name, column in self.inputs.items()}

    def results(self, place: int) -> dict[str, Value]:
        return {name: column[place] for name, column in self.outputs.items()}

    def keeping(self, keep: Sequence[bool]) -> "Table":
        inputs, outputs = (
            {n: list(compress(c, keep)) for n, c in part.items()} for part in (self.inputs, self.outputs)
        )
        return Table(inputs, outputs, list(compress(self.rows, keep)))

    def within(self, space: Space) -> "Table":
        """The rows that lie in the space, in its types."""
        admitted = {name: list(map(variable.admit, self.inputs[name])) for name, variable in space.items()}
        keep = [None not in design for design in zip(*admitted.values(), strict=True)]
        return Table(admitted, self.outputs, self.rows).keeping(keep)  # type: ignore[arg-type]


def read_table(
    path: Path,
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    optional: Sequence[str] = (),
    space: Space | None = None,
    numeric: Collection[str] = (),
) -> Table:
    """Read a CSV or xlsx file, or an f3dasm project folder. Raises `StudyError`, naming the row and column.

    `optional` outputs may be absent, and rows with no output at all are left out. A column holds labels if `space`
    says so or, unless it is `numeric`, if most of its cells are not numbers.
    """
    sheet, space = read_sheet(path, [*inputs, *outputs], optional), space or Space()
    results = [sheet.columns[name] for name in sheet.columns if name not in inputs]
    keep = [bool("".join(cells).strip()) for cells in zip(*results, strict=True)]
    if not any(keep):
        raise StudyError(Finding(f"{path} has no row with a result.", f"Fill in {', '.join(outputs)}."))
    if not all(keep):
        kept = {name: list(compress(cells, keep)) for name, cells in sheet.columns.items()}
        sheet = Sheet(path, kept, list(compress(sheet.rows, keep)), sheet.delimiter)
    columns: dict[str, list[Value]] = {}
    numbers = []
    for name, cells in sheet.columns.items():
        choices = space[name].choices if name in space else None
        if choices and any(isinstance(choice, str | bool) for choice in choices):
            columns[name] = _labels(cells, choices)
        elif name in space or name in numeric or holds_numbers(cells):
            numbers.append(name)
        else:
            columns[name] = _labels(cells, ())
            if name in inputs:
                _refuse_near_twins(sheet, name, columns[name])
    columns |= _numbers(sheet, numbers)
    for name in inputs:
        for place, value in enumerate(columns[name]):
            if value == "" if isinstance(value, str) else not math.isfinite(value):
                raise _bad_cell(sheet, name, place, "is no value for an input.", "Fill it in, or remove the row.")
    measured = {name: columns[name] for name in sheet.columns if name not in inputs}
    return Table({name: columns[name] for name in inputs}, measured, sheet.rows)


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether most cells are numbers, even with units or notes, so that those are reported and not taken for labels."""
    filled = [text for cell in cells[:1000] if (text := _clean(cell))]
    return 2 * sum(bool(re.match(r"[-+($€£]*[.,]?\d", text)) or text in _WORDS for text in filled) >= len(filled)


def _labels(cells: Sequence[str], choices: Sequence[Value]) -> list[Value]:
    exact, loose = {str(choice): choice for choice in choices}, {str(choice).casefold(): choice for choice in choices}
    return [exact.get(text, loose.get(text.casefold(), text)) for text in map(str.strip, cells)]


def _refuse_near_twins(sheet: Sheet, name: str, labels: list[Value]) -> None:
    """Steel is probably steel, but CO is not Co."""
    spellings: dict[str, Value] = {}
    for label in dict.fromkeys(labels):
        if (first := spellings.setdefault(_clean(str(label)), label)) != label:
            fix = "Spell them alike or, if they do differ, list both as `choices` in design_space."
            raise _bad_cell(sheet, name, labels.index(label), f'differs from "{first}" only in case or spacing.', fix)


def _clean(cell: str) -> str:
    return " ".join(cell.replace("\u2212", "-").lower().split())


def _numbers(sheet: Sheet, names: Sequence[str]) -> dict[str, list[Value]]:
    """A file has one decimal mark throughout, so a cell that could have either is read as the others are."""
    if sheet.delimiter != ";" and not any("_" in "".join(sheet.columns[name]) for name in names):
        try:
            return {name: _whole_if_all_are(list(map(float, sheet.columns[name]))) for name in names}
        except ValueError:
            pass
    texts = {name: list(map(_clean, sheet.columns[name])) for name in names}
    first: dict[tuple[bool, bool], tuple[str, int]] = {}
    for name, column in texts.items():
        for place, text in enumerate(column):
            fits = bool(_POINT.fullmatch(text)), bool(_COMMA.fullmatch(text))
            if not any(fits) and text not in _WORDS:
                fix = "Write a plain number, or leave a result empty if it was not measured. Declare labels as "
                raise _bad_cell(sheet, name, place, "is not a number.", f"{fix}`choices` in design_space.")
            if "," in text or "." in text:
                first.setdefault(fits, (name, place))
    point, comma, either = (first.get(fits) for fits in ((True, False), (False, True), (True, True)))
    fix = "Write every number with a decimal point and no thousands separator."
    if point and comma:
        other = f'row {sheet.rows[point[1]]} has "{sheet.columns[point[0]][point[1]]}"'
        raise _bad_cell(sheet, *comma, f"has a decimal comma, but {other}.", fix)
    if either and not point and not comma:
        marks = {mark for column in texts.values() for mark in ",." if mark in "".join(column)}
        if marks != ({","} if sheet.delimiter == ";" else {"."}):
            raise _bad_cell(sheet, *either, "is ambiguous: that mark may be a decimal or stand for thousands.", fix)
    decimal = "," if comma or (not point and sheet.delimiter == ";") else "."
    plain = str.maketrans({**dict.fromkeys(",. '\u2019"), decimal: "."})
    return {
        name: _whole_if_all_are([_WORDS[text] if text in _WORDS else float(text.translate(plain)) for text in column])
        for name, column in texts.items()
    }


def _whole_if_all_are(column: list[float]) -> list[Value]:
    """A spreadsheet saves 2.0 as 2, so how a number was written says nothing of its type."""
    return list(map(int, column) if all(value.is_integer() and abs(value) < 2**53 for value in column) else column)


def _bad_cell(sheet: Sheet, name: str, place: int, fault: str, fix: str) -> StudyError:
    where = f'{sheet.path}, row {sheet.rows[place]}, column "{name}"'
    return StudyError(Finding(f'{where}: "{sheet.columns[name][place][:60]}" {fault}', fix))
