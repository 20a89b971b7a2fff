"""The files of a run that are functions of its record."""

import csv
import io
import json
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from adda.errors import RunError
from adda.events import Diagnostic, Event, Retrospective
from adda.problem.values import is_finite
from adda.record.record import Record

Views = Mapping[str, Callable[[Record], str]]
STATUS = "run_status.json"
# The layout of run_status.json, which only ever gains keys. It is not the record's format.
STATUS_FORMAT = 1
_FORMULA_SIGNS = frozenset("=+-@")
OWN_COLUMNS = ("_id", "_state", "_store", "_delegation")
LAST_COLUMNS = ("_counts", "_revision", "_seconds", "_reason", "_cost", "_origin")


def status(record: Record) -> dict[str, Any]:
    """What run_status.json holds."""
    outcome, evaluations = record.outcome, record.evaluations
    best, headline, objective = evaluations.best(), record.headline, record.problem.objective
    return {
        "format": STATUS_FORMAT,
        "record_format": record.format,
        "status": outcome.status,
        "reason": outcome.reason,
        "caveats": caveats(record),
        "evidence": record.evidence,
        "reviewed_by": outcome.reviewed_by,
        "features_off": outcome.start.features_off,
        "sandbox": outcome.start.sandbox,
        "objective": record.problem.as_config()["objective"] or "undeclared",
        "problem_declared_by": evaluations.declared_by,
        "best": best and asdict(best),
        "headline": headline and asdict(headline),
        **({} if objective else {"ranges": ranges(record)}),
        "summary": outcome.summary,
        "earlier_closes": [close.as_status() for close in outcome.earlier],
        "evaluations": {
            "total": record.budget.spent,
            "ok": evaluations.states["ok"],
            "budget": record.budget.eval_budget,
        },
        "stores": stores(record),
        "prior": len(evaluations.prior),
        "usage": outcome.usage,
        "started": datetime.fromtimestamp(outcome.began, UTC).isoformat(timespec="seconds"),
        "seconds": round(outcome.elapsed(), 3),
        "resumes": outcome.resumes,
        "record_hash": record.head,
    }


def caveats(record: Record) -> list[str]:
    """What every reader of the result should be told."""
    return [*record.outcome.caveats, *mishaps(record)]


def mishaps(record: Record) -> list[str]:
    """Sentences on results that did not repeat, failures of the headline's own design, and a luckier design."""
    evaluations, headline, sentences = record.evaluations, record.headline, []
    if glitches := [row.id for row in evaluations.glitches]:
        sentences.append(f"Set aside, since the result did not repeat: {_some(glitches)}.")
    tries = evaluations.tries_of(evaluations.by_id[headline.id]) if headline and record.format > 1 else []
    if failures := [row.id for row in tries if row.has_failed]:
        sentences.append(f"The headline's design did not always work: it failed as {_some(failures)}.")
    if headline and headline.intervals and (best := evaluations.leader()) and best.value != headline.value:
        sentences.append(f"{best.id} measured better than the headline, but is not confirmed and may have been lucky.")
    return sentences


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def stores(record: Record) -> list[dict[str, Any]]:
    evaluations = record.evaluations
    counts = Counter(row.store for row in evaluations.rows)
    return [
        {
            "name": store.name,
            "evidence": store.evidence,
            "revision": store.revision,
            "evaluations": counts[store.name],
            "scoring": "not scored" if evaluations.unscored(store) or not record.problem.goal else "scored",
            "missing": evaluations.unscored(store),
        }
        for store in evaluations.stores.values()
    ]


def ranges(record: Record) -> dict[str, dict[str, float]]:
    """The smallest and largest finite value of each output, over admissible rows."""
    evaluations = record.evaluations
    found: dict[str, list[float]] = {}
    for row in evaluations.admissible(evaluations.rows):
        for name, value in row.outputs.items():
            if is_finite(value):
                found.setdefault(name, []).append(value)
    return {name: {"min": min(values), "max": max(values)} for name, values in found.items()}


def funnel(record: Record) -> dict[str, int]:
    """How many evaluations survive each declared stage in turn."""
    evaluations = record.evaluations
    stages = record.outcome.start.funnel
    survivors = Counter(dict.fromkeys(stages, 0))
    for row in evaluations.admissible(evaluations.rows) if stages else ():
        for stage in stages:
            if row.outputs.get(stage) != 1:
                break
            survivors[stage] += 1
    return dict(survivors)


def table(record: Record) -> tuple[list[str], list[list[Any]]]:
    """The header and rows of the evaluations that have ended."""
    evaluations = record.evaluations
    names = evaluations.columns
    lookup = ("_query", "_distance") if any(store.size for store in evaluations.stores.values()) else ()
    # Format 1 also marked the rows of an agent's evaluator beside the user's, and its files stay as they were stored.
    why_not = evaluations.why_not_counted if record.format == 1 else evaluations.why_not_headline
    rows = [
        [
            *(row.id, row.state, row.store, row.delegation),
            *map((row.inputs | row.outputs).get, names),
            *(int(not why_not(row.id)), row.revision, row.seconds, row.reason),
            *(row.cost, row.origin),
            *((row.query and json.dumps(row.query), row.distance) if lookup else ()),
        ]
        for row in evaluations.rows
        if row.state != "running"
    ]
    return [*OWN_COLUMNS, *names, *LAST_COLUMNS, *lookup], rows


def evaluations_csv(record: Record) -> str:
    """The text of evaluations.csv."""
    return as_csv(*table(record))


def as_csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """A table as CSV in which text stays text, also in a spreadsheet."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_as_text, chain([header], rows)))
    return out.getvalue()


def evaluations_json(record: Record) -> str:
    header, rows = table(record)
    return strict_json([dict(zip(header, row, strict=True)) for row in rows])


def _as_text(row: Iterable[Any]) -> list[Any]:
    """A spreadsheet would run text that starts like a formula."""
    return [f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in _FORMULA_SIGNS else cell for cell in row]


def strict_json(value: Any) -> str:
    """JSON in which NaN and the infinities are null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=2) + "\n"


def _retrospectives(record: Record) -> str:
    return "".join(_json_line(event.data, event) for event in record.events if event.kind == Retrospective.kind)


def _diagnostics(record: Record) -> str:
    lines = []
    for event in (event for event in record.events if event.kind == Diagnostic.kind):
        row = Diagnostic.of(event).as_dict()
        details = row.pop("details")
        lines.append(_json_line(row | details, event))
    return "".join(lines)


def _json_line(row: Mapping[str, Any], event: Event) -> str:
    return json.dumps({**row, "seq": event.seq, "time": event.time}) + "\n"


# The status comes last, so that a reader who sees a run closed finds the other files complete.
CORE_VIEWS: Views = {
    "evaluations.csv": evaluations_csv,
    "retrospectives.jsonl": _retrospectives,
    "debug/diagnostics.jsonl": _diagnostics,
    STATUS: lambda record: strict_json(status(record)),
}


def write_views(views: Views, record: Record, run_dir: Path) -> None:
    for name, view in views.items():
        try:
            replace_file(run_dir / name, view(record))
        except OSError as error:
            raise RunError(f"{run_dir / name} could not be written: {error.strerror}. The record is intact.") from None


def replace_file(path: Path, text: str) -> None:
    """Write a file so that a reader sees either all of the old text or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="")
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
