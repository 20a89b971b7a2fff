"""Keeps a closed run's answer and files, before a resume can change any of them."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from adda.events import CloseKept
from adda.record.chain import RECORD
from adda.record.closes import DELIVERABLES
from adda.record.describe import describe_repeats, values
from adda.record.record import Record
from adda.record.views import CORE_VIEWS, STATUS, strict_json, write_views

EARLIER = "earlier"


def keep_close(record: Record, run_dir: Path, views: Iterable[str]) -> CloseKept:
    """Copy them to a folder of their own. The record goes too, so that what reads it there finds that answer."""
    outcome, headline = record.outcome, record.headline
    folder = run_dir / EARLIER / str(len(outcome.earlier) + 1)
    # Only a resume that died before it was on the record can have left this folder.
    shutil.rmtree(folder, ignore_errors=True)
    for name in (RECORD, "inputs", DELIVERABLES, *views, *outcome.files.values()):
        _copy(run_dir / name, folder / name)
    # The host may have died between closing the run and writing its status.
    write_views({STATUS: CORE_VIEWS[STATUS]}, record, folder)
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    kept = CloseKept(str(folder.relative_to(run_dir)), {str(path.relative_to(folder)): _digest(path) for path in files})
    if headline:
        kept.headline = json.loads(strict_json(asdict(headline)))
        kept.result = f"{values(headline.outputs)} ({headline.id}, {headline.evidence}, {describe_repeats(headline)})"
        kept.design = values(headline.inputs, None)
    return kept


def _copy(source: Path, target: Path) -> None:
    """Links stay links, since agents' code may have made them."""
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    elif source.exists() and not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target, follow_symlinks=False)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
