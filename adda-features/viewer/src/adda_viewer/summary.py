"""What the first screen says of a run. Nothing here reads more of the record as it grows."""

import time
from dataclasses import asdict
from typing import Any

from adda import Record
from adda.formatting import caveats, describe_repeats
from adda.results import Result
from adda_viewer.ladder import Ladder
from adda_viewer.rows import steps

_SETTINGS = ("study", "graph", "entry", "reviewer", "edges", "players", "sandbox", "funnel")
_LIMITS = ("budget", "eval_budget", "eval_limit", "budget_usd")


def summary(record: Record) -> dict[str, Any]:
    outcome, evaluations, ladder = record.outcome, record.evaluations, record.fold(Ladder)
    running = outcome.status == "RUNNING"
    return {
        **_outcome(record),
        **{key: getattr(outcome.start, key) for key in (*_SETTINGS, *_LIMITS)},
        "design_space": {name: variable.model_dump() for name, variable in record.problem.space.items()},
        "limits": _limits(record),
        "caveats": [*caveats(record), *_earlier_answer(record)],
        "resumes": outcome.resumes,
        "latest": outcome.latest,
        "quiet": max(0, time.time() - outcome.latest) if running else 0,
        "best": _result(_better_than_the_headline(record)),
        "answer": outcome.summary,
        "least_sure": outcome.interview and outcome.interview.least_sure,
        "states": evaluations.states,
        "ladder": {"attempts": ladder.attempts, "rungs": ladder.rungs()},
        "files": [
            *outcome.files.items(),
            *((name, f"deliverables/{name}") for name in outcome.deliverables),
            *((path, path) for close in outcome.earlier for _, path in close.files),
        ],
        "stores": [
            {
                **{key: getattr(store, key) for key in ("name", "evidence", "revision", "inputs", "outputs")},
                "missing": evaluations.unscored(store),
                "trusted": store in evaluations.trusted,
                "best": _result(evaluations.best([store])),
            }
            for store in evaluations.stores.values()
        ],
    }


def comparison(record: Record) -> dict[str, Any]:
    """A run's line among those of its study."""
    return {**_outcome(record), "players": record.outcome.start.players, "steps": steps(record)}


def _earlier_answer(record: Record) -> list[str]:
    """What the user still has, until a resumed run is GATED again."""
    close = record.outcome.earlier_answer
    if not close or record.outcome.status == "GATED":
        return []
    found = f", with {close.kept.result}" if close.kept and close.kept.result else ""
    return [f"Before it was resumed, the run closed {close.status}{found}. {close.summary or ''}".strip()]


def _outcome(record: Record) -> dict[str, Any]:
    outcome, objective = record.outcome, record.problem.objective
    return {
        "status": outcome.status,
        "reason": outcome.reason,
        "evidence": record.evidence,
        "reviewed_by": outcome.reviewed_by,
        "features_off": outcome.start.features_off,
        "seed": outcome.start.seed,
        "objective": objective and {**objective.model_dump(), "text": str(objective)},
        "headline": _result(record.headline),
        "charged": record.budget.spent,
        "rows": len(record.evaluations.rows),
        "usage": outcome.usage,
        "began": outcome.began,
        "seconds": outcome.elapsed(),
    }


def _better_than_the_headline(record: Record) -> Result | None:
    """A design that agents passed over, or one of a store that cannot give the headline."""
    best, trusted = record.evaluations.best(), [store.name for store in record.evaluations.trusted]
    return best if best and best.store not in trusted else record.outdone_by


def _limits(record: Record) -> list[dict[str, Any]]:
    """Each side of each constraint, with the headline's slack, and whether it binds."""
    headline = record.headline
    binding = record.evaluations.binding(headline) if headline else []
    return [
        {
            **asdict(limit),
            "slack": limit.slack(float(headline.outputs[limit.column])) if headline else None,
            "binds": limit in binding,
        }
        for limit in record.problem.limits
    ]


def _result(result: Result | None) -> dict[str, Any] | None:
    return {**asdict(result), "repeats": describe_repeats(result)} if result else None
