"""Taking up a run that has no host: what carries over, what may change, and the ends that it left open."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from adda.errors import Finding
from adda.events import DEFAULT_STORE, EvaluationEnded, RunEnded
from adda.meter.baseline import Baseline, in_brief, ways_forward
from adda.meter.pool import WorkerPool
from adda.meter.results import EVALS, end_of, tidy
from adda.plan.resolve import Plan
from adda.record.chain import RECORD, set_aside_fragment
from adda.record.record import Record
from adda.record.trials import Trial
from adda.record.views import STATUS
from adda.record.writer import Writer
from adda.run.folder import find_runs, holding_lock, host_is_gone, make_subfolders
from adda.run.stored import cause_of_death, loose_ends, read_record
from adda.study.duration import clock
from adda.study.sources import Revision
from adda.study.study import RUNS, as_written

# Workers get two seconds between SIGTERM and SIGKILL, and their solvers may write to the run's folder until then.
_PATIENCE_SECONDS = 5


def unfinished_run(study_dir: Path) -> Path | None:
    """The study's newest run, if it crashed or was stopped. Its status file is asked, since a record may be long."""
    for run_dir in find_runs(study_dir)[-1:]:
        status = "RUNNING"
        with suppress(OSError, ValueError, LookupError, TypeError):
            status = json.loads((run_dir / STATUS).read_bytes())["status"]
        if status in ("RUNNING", "FAILED") and host_is_gone(run_dir):
            return run_dir
    return None


def remember(study_dir: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """For the record: each override, beside what config.yaml then said."""
    written = as_written(study_dir, overrides)
    return {key: [_json(value), _json(written[key])] for key, value in overrides.items()}


def carried_over(study_dir: Path, record: Record) -> dict[str, Any]:
    """The overrides that the run had, except where the user has since edited that key in config.yaml."""
    earlier = record.outcome.start.overrides
    written = as_written(study_dir, earlier)
    return {key: value for key, (value, then) in earlier.items() if _json(written[key]) == then}


def _json(value: Any) -> Any:
    return json.loads(json.dumps(to_jsonable_python(value, fallback=str)), parse_constant=str)


def objections(plan: Plan, pool: WorkerPool | None, record: Record, run_dir: Path) -> Iterator[Finding]:
    """Why the run cannot be resumed under this plan. Rows compare only under one problem and one evaluator."""
    config, start = plan.study.config, record.outcome.start
    anew = f"or start a new run that learns from this one, with `prior: [{RUNS}/{run_dir.name}]` in config.yaml."
    before = record.problem.meaning() | {"graph": start.graph}
    for key, meaning in (config.problem.meaning() | {"graph": plan.team.graph.name}).items():
        if meaning != before[key]:
            problem = f"{run_dir.name} cannot be resumed: {key} has changed since it ran."
            yield Finding(problem, f"Put it back as in {run_dir / 'inputs' / 'config.yaml'}, {anew}")
    store = record.evaluations.stores.get(DEFAULT_STORE)
    users = store if store and store.is_users else None
    problem = f"{run_dir.name} cannot be resumed: the evaluator has changed since it ran"
    if bool(pool) != bool(start.evaluator) or (users and pool and users.outputs != [*pool.description.outputs]):
        yield Finding(f"{problem}, and is of another kind or has other outputs.", f"Put it back, {anew}")
    elif users and pool:
        baseline = Baseline(record, plan.study.dir, run_dir)
        if changes := _changes(users.revision, baseline, pool.first_revision):
            yield Finding(f"{problem}: {in_brief(changes)}.", ways_forward(users.revision, plan.study.dir, run_dir))
    if config.backstop and (used := record.outcome.elapsed()) >= config.backstop:
        problem = f"{run_dir.name} has used {clock(used)}, and its budget of {clock(config.budget or 0)} is a total."
        yield Finding(problem, f"Give it more, such as --budget {clock(2 * used)}.")


def _changes(then: str, baseline: Baseline, now: str) -> list[str]:
    """File by file where the record has their digests, and otherwise by the revision's name."""
    if isinstance(now, Revision) and baseline.label:
        return baseline.changes(now.sources)
    if then == now or (isinstance(now, Revision) and then == now.former()):
        return []
    return [f"its revision was {then}, and is now {now}"]


@contextmanager
def taking_over(
    run_dir: Path,
    reason: str | None = None,
    collect: Callable[[Trial], dict[str, Any] | None] = lambda _: None,
    earlier: Record | None = None,
) -> Iterator[Writer]:
    """The lock and the writer of a stored run. If its host died, the run is first closed as FAILED.

    `collect` may find the result of an evaluation that no worker saved. `earlier` is as for `read_record`.
    """
    reason = reason or cause_of_death(run_dir)
    with holding_lock(run_dir):
        make_subfolders(run_dir)
        record = read_record(run_dir, earlier)
        set_aside_fragment(run_dir / RECORD, run_dir / "debug")
        with closing(Writer(run_dir / RECORD, record)) as writer:
            if record.outcome.status == "RUNNING":
                # At the time of the last event, so that the run is not charged for the time that it lay dead.
                moment = record.outcome.latest
                for data in (*loose_ends(record, run_dir, _PATIENCE_SECONDS), RunEnded("FAILED", reason)):
                    if isinstance(data, EvaluationEnded):
                        row, folder = record.evaluations.by_id[data.id], str(run_dir / EVALS / data.id)
                        found = collect(row) if data.state == "interrupted" else None
                        writer.append(end_of(row, found) if found else data, moment)
                        tidy(folder, folder)
                    else:
                        writer.append(data, moment)
                writer.sync()
            yield writer
