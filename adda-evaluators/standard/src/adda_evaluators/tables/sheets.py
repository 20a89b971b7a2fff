"""Finds a table's header and rows in a file as people save it. Every cell comes out as text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from adda import Finding, StudyError
from adda.formatting import did_you_mean

MAX_BYTES = 1_000_000_000
FORMS = "Give a CSV or xlsx file, or an f3dasm project folder (input.csv, output.csv and jobs.csv)."
_HEAD_ROWS = 50
_F3DASM = ("input.csv", "output.csv", "jobs.csv")
Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Sheet:
    """Cells by column, with each row's number as a spreadsheet shows it. `outputs` is known only for f3dasm."""

    path: Path
    columns: Mapping[str, Sequence[str]]
    rows: Sequence[int]
    delimiter: str
    outputs: Sequence[str] = ()


def files_of(path: Path) -> list[Path]:
    """The files that hold the table at this path."""
    if path.is_file():
        return [path]
    for folder in (path, path / "experiment_data"):
        if all((folder / name).is_file() for name in _F3DASM):
            return [folder / name for name in _F3DASM]
    raise StudyError(Finding(f"There is no table at {path}.", FORMS))


def read_sheet(path: Path, needed: Sequence[str], optional: Sequence[str]) -> Sheet:
    """Columns are found whatever their case or padding, and given under the names asked for. None asks for all."""
    files = files_of(path)
    try:
        if any(file.stat().st_size > MAX_BYTES for file in files):
            raise StudyError(Finding(f"{path} is over {MAX_BYTES:,} bytes.", "Keep only the rows that you need."))
        outputs: Sequence[str] = ()
        if path.is_dir():
            rows, outputs = _f3dasm(files)
            readings = [(",", rows)]
        else:
            readings = list(_workbook(path) if zipfile.is_zipfile(path) else _delimited(path))
        delimiter, number, header, body = _find_header(path, readings, needed)
        return Sheet(path, *_columns(path, number, header, body, [*needed, *optional]), delimiter, outputs)
    except OSError as error:
        raise StudyError(Finding(f"{path} cannot be read: {error.strerror}.", FORMS)) from None
    except UnicodeDecodeError:
        raise StudyError(Finding(f"{path} is not UTF-8 text.", 'Save it as "CSV UTF-8" or as xlsx.')) from None
    except csv.Error as error:
        raise StudyError(
            Finding(f"{path} is not valid CSV: {error}.", "Look for a quote that is not closed.")
        ) from None


def _delimited(path: Path) -> Iterator[tuple[str, Rows]]:
    content = path.read_bytes()
    for delimiter in ",;\t|":
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
        yield delimiter, csv.reader(text, delimiter=delimiter, skipinitialspace=True)


def _workbook(path: Path) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (KeyError, ValueError, zipfile.BadZipFile):
        raise StudyError(Finding(f"{path} is not an xlsx workbook.", FORMS)) from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        yield "", (["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True))


def _f3dasm(files: Sequence[Path]) -> tuple[Rows, list[str]]:
    """The three files share their first column. A job that has not finished has no result, so its row is blank."""
    inputs, outputs, jobs = (list(filter(None, next(_delimited(file))[1])) or [[""]] for file in files)
    results = {row[0]: row[1:] for row in outputs[1:]}
    finished = {row[0] for row in jobs[1:] if row[-1].upper() == "FINISHED"}
    body = ([*row[1:], *results.get(row[0], ())] if row[0] in finished else [] for row in inputs[1:])
    return chain([[*inputs[0][1:], *outputs[0][1:]]], body), outputs[0][1:]


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.replace("\ufeff", "")).strip().casefold()


def _find_header(
    path: Path, readings: Iterable[tuple[str, Rows]], needed: Sequence[str]
) -> tuple[str, int, list[str], Rows]:
    """Of each way to read the file, the first row that has every needed name or, with none, fills the usual width."""
    keys, found = set(map(_key, needed)), []
    for delimiter, rows in readings:
        head = list(islice(rows, _HEAD_ROWS))
        widths = [sum(bool(cell.strip()) for cell in row) for row in head]
        usual = max(Counter(filter(None, widths)).items(), key=lambda seen: seen[::-1], default=(0, 0))[0]
        for place, row in enumerate(head):
            # The index that pandas writes has no name.
            width = widths[place] + (len(row) > 2 and not row[0].strip())
            score = len(keys & set(map(_key, row))) if keys else widths[place] * (width >= usual and _is_words(row))
            if score:
                found.append((score, -place, delimiter, row, chain(head[place + 1 :], rows)))
                if score == len(keys) or not keys:
                    break
    if not found:
        wanted = f" that names {', '.join(needed)}" if needed else ""
        raise StudyError(Finding(f"{path} has no header row{wanted}.", "Name each column, above its values."))
    score, place, delimiter, header, body = max(found, key=lambda each: each[:2])
    if missing := [name for name in needed if _key(name) not in map(_key, header)]:
        names = [cell.strip() for cell in header if cell.strip()]
        raise StudyError(Finding(f'{path} has no column "{missing[0]}".', did_you_mean(missing[0], names)))
    if not delimiter and sum(each[0] == score for each in found) > 1:
        raise StudyError(
            Finding(f"{path} has the table on several sheets.", "Save the one to use in a file of its own.")
        )
    return delimiter, 1 - place, header, body


def _is_words(row: list[str]) -> bool:
    return all(re.search(r"[^\W\d_]", cell) for cell in row if cell.strip())


def _columns(
    path: Path, number: int, header: list[str], body: Rows, names: Sequence[str]
) -> tuple[dict[str, Sequence[str]], list[int]]:
    places: dict[str, int] = {}
    for name in names or [cell.strip() for cell in header if cell.strip()]:
        exact = [place for place, cell in enumerate(header) if cell.strip() == name]
        matches = exact or [place for place, cell in enumerate(header) if _key(cell) == _key(name)]
        if len(matches) > 1 or (matches and matches[0] in places.values() and name not in places):
            raise StudyError(Finding(f'{path}, row {number}: more than one column could be "{name}".', "Rename one."))
        if matches:
            places[name] = matches[0]
    width, rows, numbers = len(header), [], []
    for number, row in enumerate(body, number + 1):  # noqa: B020
        if len(row) != width:
            if "".join(row[width:]).strip():
                problem = f"{path}, row {number}: it has {len(row)} cells, and the header has {width}."
                raise StudyError(Finding(problem, "Put quotes around a value that holds a comma."))
            row = [*row, *[""] * width][:width]
        if "".join(row).strip() and row != header:
            rows.append(row)
            numbers.append(number)
    return {name: [row[place] for row in rows] for name, place in places.items()}, numbers
