"""Attempts, for programs outside a run."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from adda import Finding, StudyError, load_run
from adda.results import find_runs
from adda.system import replace_file
from adda_swarm.commons.standings import Standings
from adda_swarm.types import Attempt

INBOX = "inbox"


def read_attempts(folder: str | Path) -> list[Attempt]:
    """Those of a run or of a study's newest, in the order that they were graded, and then those from outside."""
    standings = load_run(folder).record.fold(Standings) if find_runs(folder) else Standings()
    outside = standings.imported | {path.name: read_attempt(path) for path in inbox_of(Path(folder))}
    return [*(entry.attempt for entry in standings.real), *outside.values()]


def write_attempt(folder: str | Path, attempt: Attempt) -> Path:
    """Leave an outside result in the folder's inbox. A run in that study or folder imports it as self-reported."""
    text = json.dumps(asdict(attempt), sort_keys=True)
    replace_file(path := Path(folder, INBOX, f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"), text)
    return path


def inbox_of(folder: Path) -> list[Path]:
    return sorted((folder / INBOX).glob("[!.]*.json"))


def read_attempt(path: Path) -> Attempt:
    try:
        return TypeAdapter(Attempt).validate_json(path.read_bytes())
    except (OSError, ValidationError):
        raise StudyError(Finding(f"{path} is not an attempt.", "Remove it, and use write_attempt.")) from None
