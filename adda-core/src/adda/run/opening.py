"""What a run puts on the record, and in inputs/, when it starts or resumes."""

import platform
from pathlib import Path
from typing import Any

from importlib_metadata import distributions

from adda.plan.resolve import Plan
from adda.record.chain import FORMAT
from adda.record.views import replace_file, strict_json
from adda.record.writer import Writer
from adda.run.preflight import Preflight
from adda.study.study import BRIEF, CONFIG
from adda.study.yaml12 import dump_yaml

_SETTINGS = {"objective", "design_space", "funnel", "seed", "budget", "eval_budget", "budget_usd"}


def record_opening(plan: Plan, ready: Preflight, overrides: dict[str, Any], writer: Writer, run_dir: Path) -> None:
    assert ready.sandbox
    config, earlier = plan.study.config, writer.record.outcome.start
    caveats = [backend.caveat(plan.seats_of(backend)) for backend in plan.backends.values()]
    if not config.sandbox.enabled:
        caveats.append("Agents' code was not confined: it could read the evaluator and alter the record.")
    start = {
        "format": FORMAT,
        "study": plan.study.dir.name,
        "brief": plan.study.brief,
        "graph": plan.team.graph.name,
        "entry": plan.team.graph.entry,
        "reviewer": plan.team.graph.reviewer,
        "edges": [[edge.source, edge.target] for edge in plan.team.graph.edges],
        "players": {name: f"{seat.backend}/{seat.model}" for name, seat in plan.seats.items()},
        "features": [feature.key for feature in plan.team.features],
        "features_off": list(plan.team.features_off),
        "gates": [gate.name for gate in plan.team.gates],
        "closing_gates": [[gate.on, gate.name] for gate in plan.team.gates_on("Done", "close")],
        "sandbox": ready.sandbox.mechanism,
        "caveats": [caveat for caveat in caveats if caveat],
        "evaluator": plan.evaluator and plan.evaluator.name,
        "workers": ready.pool.size if ready.pool else config.evaluator.workers,
        "executor": plan.executor and plan.executor.name,
        **config.model_dump(mode="json", include=_SETTINGS),
        "eval_limit": config.hard_limit,
    }
    if earlier:
        changed = [key for key in start if start[key] != earlier[key]]
        writer.append("run.resumed", **start, overrides=overrides, changed=changed)
    else:
        writer.append("run.started", **start, overrides=overrides)
    for source, rows in ready.prior.items():
        writer.append("prior", source=source, rows=rows)
    packages = {package.name: package.version for package in distributions()}
    replace_file(run_dir / "inputs" / BRIEF, plan.study.brief + "\n")
    replace_file(run_dir / "inputs" / CONFIG, dump_yaml(config.model_dump(mode="json")))
    replace_file(run_dir / "inputs" / "versions.json", strict_json({"python": platform.python_version(), **packages}))
