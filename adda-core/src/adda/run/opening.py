"""What a run puts on the record, and in inputs/, when it starts or resumes."""

import platform
from pathlib import Path
from typing import Any

from importlib_metadata import distributions

from adda.events import FORMAT, ProblemDeclared, RunResumed, RunStarted
from adda.plan.resolve import Plan
from adda.record.views import replace_file, strict_json
from adda.record.writer import Writer
from adda.run.keeping import keep_close
from adda.run.preflight import Preflight
from adda.run.prior import changes_to_prior
from adda.study.study import BRIEF, CONFIG
from adda.study.yaml12 import dump_yaml

# These say how the run is stored and checked, and are no settings of the user's.
_NOT_SETTINGS = ("format", "overrides", "closing_gates", "verifying_gates")


def record_opening(plan: Plan, ready: Preflight, overrides: dict[str, Any], writer: Writer, run_dir: Path) -> None:
    config, record, start = plan.study.config, writer.record, _settings(plan, ready, overrides)
    if record.events:
        # A setting that the earlier release did not record is not known to have changed.
        earlier = record.after(record.outcome.start_seq - 1)[0].data
        changed = [key for key, now in vars(start).items() if key not in _NOT_SETTINGS and earlier.get(key, now) != now]
        start = RunResumed(**vars(start), changed=changed)
        if record.outcome.is_closed:
            writer.append(keep_close(record, run_dir, plan.team.views))
    writer.append(start)
    if config.problem != record.problem:
        writer.append(ProblemDeclared("config", config.problem.as_config()))
    for change in changes_to_prior(plan.study, ready.prior, record.evaluations.prior):
        writer.append(change)
    packages = {about["Name"]: about["Version"] for package in distributions() if (about := package.metadata)}
    replace_file(run_dir / "inputs" / BRIEF, plan.study.brief + "\n")
    replace_file(run_dir / "inputs" / CONFIG, dump_yaml(config.model_dump(mode="json")))
    replace_file(run_dir / "inputs" / "versions.json", strict_json({"python": platform.python_version(), **packages}))


def _settings(plan: Plan, ready: Preflight, overrides: dict[str, Any]) -> RunStarted:
    assert ready.sandbox
    config, team = plan.study.config, plan.team
    caveats = [backend.caveat(plan.seats_of(backend)) for backend in plan.backends.values()]
    if not config.sandbox.enabled:
        caveats.append("Agents' code was not confined: it could read the evaluator and alter the record.")
    return RunStarted(
        format=FORMAT,
        study=plan.study.dir.name,
        brief=plan.study.brief,
        graph=team.graph.name,
        entry=team.graph.entry,
        reviewer=team.graph.reviewer,
        edges=[[edge.source, edge.target] for edge in team.graph.edges],
        players={name: f"{seat.backend}/{seat.model}" for name, seat in plan.seats.items()},
        features=[feature.key for feature in team.features],
        features_off=list(team.features_off),
        gates=[gate.name for gate in team.gates],
        closing_gates=[[gate.on, gate.name] for gate in team.gates_on("Done", "close")],
        verifying_gates=[gate.name for gate in team.verifying_gates],
        sandbox=ready.sandbox.mechanism,
        caveats=[caveat for caveat in caveats if caveat],
        evaluator=plan.evaluator.name if plan.evaluator else None,
        workers=ready.pool.size if ready.pool else config.evaluator.workers,
        executor=plan.executor.name,
        optimisers=list(plan.optimisers),
        deterministic=config.evaluator.deterministic,
        funnel=list(config.funnel),
        seed=config.seed,
        budget=config.budget,
        eval_budget=config.eval_budget,
        eval_limit=config.hard_limit,
        budget_usd=config.budget_usd,
        overrides=overrides,
    )
