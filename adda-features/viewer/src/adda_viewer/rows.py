"""Evaluations as the page holds them: a list for each column."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from adda import Record
from adda.events import EvaluationEnded, EvaluationStarted, Event
from adda.results import Evaluations, Trial


def changed_rows(record: Record, new: Sequence[Event] | None) -> dict[str, Any]:
    """The rows that these events changed or, given none, every row with the prior ones."""
    evaluations = record.evaluations
    rows, prior = (evaluations.rows, evaluations.prior) if new is None else (_touched(evaluations, new), [])
    kinds, reasons = _judged(evaluations, rows)
    admissible = {(store.name, store.revision) for store in evaluations.trusted}
    inputs = [row.inputs for row in rows] + [row.inputs for row in prior]
    outputs = [row.outputs for row in rows] + [row.outputs for row in prior]
    return {
        "id": [row.id for row in rows] + [f"P{number}" for number, _ in enumerate(prior, 1)],
        "kind": kinds + ["prior"] * len(prior),
        "why": reasons + [f"it is from {row.source}, and a prior row is never evidence" for row in prior],
        "state": [row.state for row in rows],
        "store": [row.store for row in rows],
        "delegation": [row.delegation for row in rows],
        "seconds": [row.seconds for row in rows],
        "repeats": [row.repeats for row in rows],
        "admissible": [int((row.store, row.revision) in admissible) for row in rows],
        "lookup": [row.query and {"query": row.query, "distance": row.distance} for row in rows],
        "inputs": _columns(inputs),
        "outputs": _columns(outputs),
    }


def steps(record: Record, after: int = 0) -> list[tuple[int, float | None]]:
    """The corners of the best-so-far line: an evaluation's number, and the leading value once it had ended."""
    return [(int(step.row.id[1:]), step.value) for step in record.evaluations.progress(after)]


def _touched(evaluations: Evaluations, events: Sequence[Event]) -> list[Trial]:
    """A repeat moves its design's mean, which can change whether the earlier ones count."""
    names = dict.fromkeys(
        event.data["id"] for event in events if event.kind in (EvaluationStarted.kind, EvaluationEnded.kind)
    )
    rows = {name: evaluations.by_id[name] for name in names}
    for first in {row.repeats for row in rows.values() if row.repeats}:
        rows |= {row.id: row for row in evaluations.repeats_of(first)}
    return list(rows.values())


def _judged(evaluations: Evaluations, rows: Sequence[Trial]) -> tuple[list[str], list[str | None]]:
    """Each row's kind, which picks its mark, and why it cannot be the headline."""
    trusted = evaluations.trusted
    apart = {
        (store.name, store.revision): "unscored" if evaluations.unscored(store) else "" if store in trusted else "other"
        for store in evaluations.stores.values()
    }
    kinds, reasons = [], []
    for row in rows:
        if row.state != "ok":
            kind, why = "running" if row.state == "running" else "failed", row.reason
        elif kind := apart.get((row.store, row.revision), "superseded"):
            why = evaluations.why_not_counted(row.id) or evaluations.why_not_headline(row.id)
        else:
            why = evaluations.why_not_counted(row.id)
            kind = "infeasible" if why else "feasible"
        kinds.append(kind)
        reasons.append(why)
    return kinds, reasons


def _columns(rows: Sequence[dict[str, Any]]) -> list[tuple[str, list[Any]]]:
    return [(name, [row.get(name) for row in rows]) for name in dict.fromkeys(chain.from_iterable(rows))]
