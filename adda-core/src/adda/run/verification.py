"""`adda verify`: checks a stored run with no model and no evaluator, and changes nothing in it."""

import asyncio
import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from adda.agents.context import Context
from adda.agents.gates import objection_of
from adda.agents.host import Host
from adda.agents.session import Session
from adda.api.backend import Seat
from adda.api.declarations import Graph
from adda.api.errors import Finding, StudyError
from adda.meter.meter import Meter
from adda.meter.results import EVALS
from adda.meter.snapshots import SNAPSHOTS, digest_of
from adda.meter.stores import Stores
from adda.plan.plugins import Plugins, load_plugins, name_of
from adda.plan.resolve import Plan
from adda.plan.team import Team, assemble
from adda.record.chain import RECORD
from adda.record.record import Record
from adda.record.views import views_of
from adda.record.writer import Writer
from adda.run.examination import Examination
from adda.run.folder import find_run, host_is_gone, study_of
from adda.run.loop import run_to_end
from adda.run.stored import read_record
from adda.sandbox.policy import study_policy
from adda.sandbox.sandbox import scratch_folder
from adda.sandbox.selftest import choose_sandbox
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
        found.checked["chain"] = f"{len(record.events)} events, ending in {record.head}"
        if live or record.outcome.status == "RUNNING":
            problem = (
                f"{run_dir} {'is still running' if live else 'was never closed'}, so its files may lag its record."
            )
            raise StudyError(Finding(problem, "Let it finish, or close it with `adda run --resume`; then verify it."))
        found.checked["status"] = f"{record.outcome.status}: {record.outcome.reason}"
        found.findings += _faults_in_the_status(record)
        settings = load_study(run_dir / "inputs", {"sandbox": dict(sandbox)}).config
        team = stored_team(record, load_plugins(plugins), settings.gates, graph)
        files = list(_expected(team, record))
        found.findings += [*_faults_in_the_files(files, run_dir), *_faults_in_the_snapshots(record, run_dir)]
        found.findings += _faults_in_the_artifacts(record, run_dir)
        found.checked["files"] = ", ".join(name for name, _ in files)
        home = study_of(run_dir)
        study = Study(home if home and (home / BRIEF).exists() else run_dir, record.outcome.start["brief"], settings)
        run_to_end(lambda: _replay(study, team, record, run_dir, found))
    except StudyError as error:
        found.findings += error.findings
    return found


def stored_team(record: Record, plugins: Plugins, gates: Iterable[str] = (), given: Graph | None = None) -> Team:
    """The graph and features that a run last had."""
    start = record.outcome.start
    graph: Graph = given or plugins.get("graph", start["graph"], "The run used the graph")
    switches = dict.fromkeys([*plugins.names("feature"), *map(name_of, graph.features)], False)
    return assemble(graph, switches | dict.fromkeys(start["features"], True), list(gates), plugins, CORE_TOOLS)


def _faults_in_the_status(record: Record) -> Iterator[Finding]:
    reviews = record.outcome.reviews
    if record.outcome.status == "GATED":
        unearned = why_unreviewable(record) if reviews and reviews[-1].verdict == "PASS" else "no review passed it"
        if unearned:
            yield Finding(f"The record says GATED, but {unearned}.", "adda did not write that: do not trust this run.")


def _expected(team: Team, record: Record) -> Iterator[tuple[str, str]]:
    """Each file that the record determines, with its digest."""
    texts = {name: view(record) for name, view in views_of(team.features).items()}
    for name, text in (texts | {f"inputs/{BRIEF}": record.outcome.start["brief"] + "\n"}).items():
        yield name, hashlib.sha256(text.encode(errors="replace")).hexdigest()
    yield from ((f"{FOLDER}/{name}", digest) for name, digest in record.outcome.deliverables.items())


def _faults_in_the_files(files: Iterable[tuple[str, str]], run_dir: Path) -> Iterator[Finding]:
    for name, digest in files:
        if not (path := run_dir / name).is_file():
            yield Finding(f"{path} is missing.", _RESTORE)
        elif hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            yield Finding(f"{path} does not agree with the record.", _RESTORE)


def _faults_in_the_snapshots(record: Record, run_dir: Path) -> Iterator[Finding]:
    for store in record.evaluations.stores.values():
        snapshot = run_dir / SNAPSHOTS / store.revision
        if store.loader and digest_of(snapshot, [store.loader, store.outputs]) != store.revision:
            yield Finding(f"{snapshot} is not the evaluator that was registered.", "Restore it from a copy.")


def _faults_in_the_artifacts(record: Record, run_dir: Path) -> Iterator[Finding]:
    """They may be deleted to make room, but not changed."""
    for data in (event.data for event in record.events if event.kind == "evaluation.ended"):
        for name, digest in data.get("artifacts", {}).items():
            if (path := run_dir / EVALS / data["id"] / name).is_file():
                yield from _faults_in_the_files([(str(path.relative_to(run_dir)), digest)], run_dir)


async def _replay(study: Study, team: Team, record: Record, run_dir: Path, found: Examination) -> None:
    """Gates append events and write files, so they are given a stand-in for the run's folder."""
    if lost := [name for name in record.outcome.start["gates"] if name not in map(name_of, team.gates)]:
        raise StudyError(Finding(f"The run had gates that are not here: {', '.join(lost)}.", "Install their plugin."))
    gates = [gate for gate in team.gates if gate.on == "verify" or (gate.replay and record.outcome.status == "GATED")]
    if not gates:
        return
    sandbox = await choose_sandbox(study, study_policy(study, ()))
    seats = {m.name: Seat(m.name, m.position, m.prompt, (), "", "", None) for m in team.members.values()}
    with scratch_folder() as scratch:
        (stand_in := scratch / run_dir.name).mkdir()
        for entry in run_dir.iterdir():
            if entry.name not in (RECORD, "debug"):
                (stand_in / entry.name).symlink_to(entry)
        shutil.copyfile(run_dir / RECORD, stand_in / RECORD)
        with closing(Writer(stand_in / RECORD, record)) as writer:
            meter = Meter(study, Stores(study, None, sandbox, writer, stand_in), writer, scratch / EVALS)
            plan, sandbox = Plan(study, team, seats, {}, None, None), sandbox.reading(run_dir)
            host = Host(plan, writer, meter, sandbox, stand_in, asyncio.TaskGroup(), None, 0)
            session, outcome = Session(host, team.graph.entry, team.graph.entry, ""), record.outcome
            args = {"summary": outcome.summary, "headline": outcome.headline_id, **outcome.request}
            for gate in gates:
                if objection := await objection_of(gate, Context(session, "Done", args)):
                    found.findings.append(Finding(f'The gate "{gate.name}" objects:', objection))
                else:
                    found.checked[gate.name] = "passes"
