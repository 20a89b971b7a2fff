"""The format of record.jsonl: one event a line, each ending in a hash of itself and all that came before."""

import hashlib
import json
import os
from collections import deque
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import IO

from pydantic_core import from_json

from adda.errors import Finding, StudyError
from adda.events import Event

RECORD = "record.jsonl"
_SEAL = len(',"hash":""}\n') + 64
_fields_of = itemgetter(*Event._fields)
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def seal(event: Event, previous: str) -> tuple[bytes, str]:
    """The event's line and its hash."""
    seq, time, kind, data = event
    body = _encode({"seq": seq, "time": time, "kind": kind, "data": data})[:-1].encode()
    digest = _link(previous, body)
    return b'%b,"hash":"%b"}\n' % (body, digest.encode()), digest


def parse(line: bytes) -> Event:
    try:
        fields = from_json(line)
    except ValueError:
        # The quick parser refuses half of a surrogate pair, which a model's text may hold.
        fields = json.loads(line)
    return Event._make(_fields_of(fields))


def read_chain(file: IO[bytes], digest: str = "", seen: int = 0) -> Iterator[tuple[Event, str]]:
    """Each event with its hash, from where the file stands: after `seen` events, the last with that `digest`.

    A last line with no ending is being written, or was cut. It is no event, and the file is left standing before it.
    """
    for number, line in enumerate(file, seen + 1):
        if not line.endswith(b"\n"):
            file.seek(-len(line), os.SEEK_CUR)
            return
        digest = _link(digest, line[:-_SEAL])
        if line[-_SEAL:] != b',"hash":"%b"}\n' % digest.encode():
            problem = f"{file.name}, line {number}: the line does not match its hash, so it was changed or damaged."
            raise StudyError(Finding(problem, "Restore the file from a copy."))
        yield parse(line), digest


def set_aside_fragment(path: Path, folder: Path) -> None:
    """Move a last line that was cut into a file of its own, so that the chain can go on."""
    with path.open("r+b") as file:
        last = deque(file, 1)[0]
        if not last.endswith(b"\n"):
            (folder / f"record-fragment-{file.tell()}.txt").write_bytes(last)
            file.truncate(file.tell() - len(last))


def _link(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode() + body).hexdigest()
