"""The page as one file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adda import Finding, StudyError
from adda.system import replace_file
from adda_viewer.feed import Feed
from adda_viewer.files import listing, transcript
from adda_viewer.page import as_json, page
from adda_viewer.runs import StudyRuns
from adda_viewer.sessions import Sessions

ROOM = 20 * 1024**2


def write_snapshot(study: StudyRuns, target: Path) -> str:
    """Gives a sentence for the user."""
    if target.suffix.lower() not in (".html", ".htm"):
        raise StudyError(Finding(f"--html {target} is not the name of a web page.", "End it in .html."))
    feed = study.feed(None)
    update = {"runs": list(study.runs()), **feed.since("")}
    answers: dict[str, Any] = {f"panel/{panel.name}": feed.panel(panel.name) for panel in feed.panels()}
    room, left_out = ROOM, 0
    for kind, name in _attachments(feed):
        answer = (_whole_transcript if kind == "transcript" else listing)(feed.run_dir, name) if room > 0 else None
        room -= len(as_json(answer))
        left_out += room < 0
        answers[f"{kind}/{name}"] = answer if room >= 0 else {"left_out": True}
    answers["runs/"] = study.side_by_side()
    document = page(update, answers)
    try:
        replace_file(target.expanduser(), document.decode())
    except OSError as error:
        raise StudyError(Finding(f"{target} cannot be written: {error.strerror}.", "Choose another place.")) from None
    lacking = f" Folders and transcripts left out for want of room: {left_out}." if left_out else ""
    return f"Wrote {target} ({len(document) / 1e6:.1f} MB), with the run's transcripts, logs and text files.{lacking}"


def _attachments(feed: Feed) -> Iterator[tuple[str, str]]:
    """Those most worth their room come first."""
    record, sessions = feed.record, feed.record.fold(Sessions).names()
    kept = {path.name.removesuffix(".log") for path in feed.run_dir.glob("evals/E*")}
    rows = sorted((row for row in record.evaluations.rows if row.id in kept), key=lambda row: row.state == "ok")
    headline = record.headline and record.headline.id
    if headline in kept:
        yield "files", f"evals/{headline}"
    yield from (("transcript", name) for name in sessions)
    yield from (("files", f"evals/{row.id}") for row in rows if row.id != headline)
    yield from (("files", f"work/{name}") for name in sessions)


def _whole_transcript(run_dir: Path, session: str) -> dict[str, Any]:
    whole = transcript(run_dir, session)
    while whole["more"] and whole["offset"] <= ROOM:
        rest = transcript(run_dir, session, whole["offset"])
        whole = {**rest, "entries": whole["entries"] + rest["entries"]}
    return whole
