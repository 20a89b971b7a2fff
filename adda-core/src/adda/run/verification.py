"""`adda verify`: checks a stored run with no model and no evaluator, and changes nothing in it."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from adda.api.declarations import Graph
from adda.errors import Finding, StudyError
from adda.events import EvaluationEnded
from adda.meter.results import EVALS
from adda.meter.snapshots import SNAPSHOTS, digest_of
from adda.plan.plugins import Plugins, load_plugins, name_of
from adda.plan.team import Team, assemble
from adda.record.record import Record
from adda.run.agreement import agrees
from adda.run.examination import Examination
from adda.run.folder import find_run, host_is_gone, study_of
from adda.run.loop import run_to_end
from adda.run.replay import replay
from adda.run.stored import read_record
from adda.study.study import BRIEF, Study, load_study
from adda.tools.catalog import CORE_TOOLS
from adda.tools.deliverables import FOLDER
from adda.tools.ladder import why_unreviewable

_RESTORE = "Restore it from a copy. The record is what counts: `adda status` and `adda export` read only that."


def verify(
    path: str | Path, *, graph: Graph | None = None, plugins: Iterable[object] = (), sandbox: Mapping[str, Any] = {}
) -> Examination:
    """Check a run, or a study's newest. `graph` and `plugins` are those that it used and that are not installed.

    The run may be a stranger's, so its code is confined by the default `sandbox` settings and these, not by its own.
    """
    run_dir, found = find_run(path), Examination()
    try:
        live, record = not host_is_gone(run_dir), read_record(run_dir)
        found.checked["chain"] = f"{record.seq} events, ending in {record.head}"
        if live or record.outcome.status == "RUNNING":
            problem = (
                f"{run_dir} {'is still running' if live else 'was never closed'}, so its files may lag its record."
            )
            raise StudyError(Finding(problem, "Let it finish, or close it with `adda run --resume`; then verify it."))
        found.checked["status"] = f"{record.outcome.status}: {record.outcome.reason}"
        found.findings += _faults_in_the_status(record)
        settings = load_study(run_dir / "inputs", {"sandbox": dict(sandbox)}, stored=True).config
        installed = load_plugins(plugins)
        team = stored_team(record, installed, settings.gates, graph)
        views = {name: view(record) for name, view in team.views.items()}
        views[f"inputs/{BRIEF}"] = record.outcome.start.brief + "\n"
        digests = {f"{FOLDER}/{name}": digest for name, digest in record.outcome.deliverables.items()}
        kept = [close.kept for close in record.outcome.earlier if close.kept]
        earlier = {f"{each.folder}/{name}": digest for each in kept for name, digest in each.files.items()}
        found.findings += _faults_in_the_files(views, digests | earlier, run_dir)
        found.findings += [*_faults_in_the_snapshots(record, run_dir), *_faults_in_the_artifacts(record, run_dir)]
        found.checked["files"] = ", ".join([*views, *digests, *(f"{each.folder}/" for each in kept)])
        home = study_of(run_dir)
        study = Study(home if home and (home / BRIEF).exists() else run_dir, record.outcome.start.brief, settings)
        run_to_end(lambda: replay(study, team, installed, record, run_dir, found))
    except StudyError as error:
        found.findings += error.findings
    return found


def stored_team(record: Record, plugins: Plugins, gates: Iterable[str] = (), given: Graph | None = None) -> Team:
    """The graph and features that a run last had."""
    start = record.outcome.start
    graph: Graph = given or plugins.get("graph", start.graph, "The run used the graph")
    switches = dict.fromkeys([*plugins.names("feature"), *map(name_of, graph.features)], False)
    return assemble(graph, switches | dict.fromkeys(start.features, True), list(gates), plugins, CORE_TOOLS)


def _faults_in_the_status(record: Record) -> Iterator[Finding]:
    reviews = record.outcome.reviews
    if record.outcome.status == "GATED":
        unearned = why_unreviewable(record) if reviews and reviews[-1].verdict == "PASS" else "no review passed it"
        if unearned:
            yield Finding(f"The record says GATED, but {unearned}.", "adda did not write that: do not trust this run.")


def _faults_in_the_files(views: Mapping[str, str], digests: Mapping[str, str], run_dir: Path) -> Iterator[Finding]:
    """By their names, `views` holds the text that the record gives some files, and `digests` the SHA-256 of others."""
    for name in (*views, *digests):
        if not (path := run_dir / name).is_file():
            yield Finding(f"{path} is missing.", _RESTORE)
            continue
        content = path.read_bytes()
        if not (agrees(name, content, views[name]) if name in views else sha256(content).hexdigest() == digests[name]):
            yield Finding(f"{path} does not agree with the record.", _RESTORE)


def _faults_in_the_snapshots(record: Record, run_dir: Path) -> Iterator[Finding]:
    for store in record.evaluations.stores.values():
        snapshot = run_dir / SNAPSHOTS / store.revision
        if store.loader and digest_of(snapshot, [store.loader, store.outputs]) != store.revision:
            yield Finding(f"{snapshot} is not the evaluator that was registered.", "Restore it from a copy.")


def _faults_in_the_artifacts(record: Record, run_dir: Path) -> Iterator[Finding]:
    """An evaluation's artifacts may be deleted to make room, but not changed."""
    ended = (EvaluationEnded.of(event) for event in record.events if event.kind == EvaluationEnded.kind)
    digests = {f"{EVALS}/{end.id}/{name}": digest for end in ended for name, digest in (end.artifacts or {}).items()}
    return _faults_in_the_files({}, {name: it for name, it in digests.items() if (run_dir / name).is_file()}, run_dir)
