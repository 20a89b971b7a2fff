"""Whether a stored file says what the record does.

A later release may add a key or a column to a file. A stored one that lacks it still agrees, but nothing that it does
say may differ, and no row may be missing.
"""

import csv
import io
import json
from typing import Any

from adda.record.views import OWN_COLUMNS

# Every release has written these, so a file without one of them has been edited.
_ALWAYS_WRITTEN = {
    *("status", "reason", "caveats", "evidence", "reviewed_by", "features_off", "sandbox", "objective", "best"),
    *("headline", "summary", "evaluations", "stores", "usage", "record_hash", "id", "value", "n", "inputs", "outputs"),
}
# The keys of these are the study's own names.
_DATA = ("inputs", "outputs", "objective", "ranges")


def agrees(name: str, stored: bytes, computed: str) -> bool:
    """`name` is the file's, and its ending says how to read it."""
    expected = computed.encode(errors="replace")
    if stored == expected:
        return True
    try:
        if name.endswith(".json"):
            return _is_part_of(json.loads(stored), json.loads(expected))
        if name.endswith(".jsonl"):
            return _is_part_of(*([json.loads(line) for line in text.splitlines()] for text in (stored, expected)))
        return name.endswith(".csv") and _has_the_same_rows(stored.decode(), expected.decode())
    except (ValueError, RecursionError, csv.Error):
        return False


def _is_part_of(stored: Any, computed: Any) -> bool:
    if isinstance(stored, dict) and isinstance(computed, dict):
        if not (computed.keys() & _ALWAYS_WRITTEN) <= stored.keys() <= computed.keys() or (computed and not stored):
            return False
        return all(
            it == computed[key] if key in _DATA else _is_part_of(it, computed[key]) for key, it in stored.items()
        )
    if isinstance(stored, list) and isinstance(computed, list):
        return len(stored) == len(computed) and all(map(_is_part_of, stored, computed))
    return bool(stored == computed)


def _has_the_same_rows(stored: str, computed: str) -> bool:
    """Only columns of adda's own, whose names start with _, may have been added."""
    old, new = (csv.reader(io.StringIO(text, newline="")) for text in (stored, computed))
    old_header, header = next(old, []), next(new, [])
    kept = [name in old_header or name in OWN_COLUMNS or not name.startswith("_") for name in header]

    def narrowed(row: list[str]) -> list[str]:
        return [cell for cell, keep in zip(row, kept, strict=True) if keep]

    return old_header == narrowed(header) and all(was == narrowed(now) for was, now in zip(old, new, strict=True))
