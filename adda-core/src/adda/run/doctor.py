"""What `adda doctor` finds out."""

import shutil
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from adda.errors import Finding, StudyError
from adda.meter.pool import Job, WorkerPool
from adda.meter.results import EVALS
from adda.plan.audit import audit
from adda.plan.plugins import load_plugins
from adda.plan.resolve import Plan, resolve
from adda.problem import Design
from adda.record.describe import plural, values
from adda.run.examination import Examination
from adda.run.loop import run_to_end
from adda.run.preflight import preflight
from adda.sandbox.sandbox import scratch_folder
from adda.study.study import load_study
from adda.tools.catalog import CORE_TOOLS


def examine(study_dir: Path | None, overrides: dict[str, Any], evaluate: bool) -> Examination:
    plugins = load_plugins()
    found = Examination(audit(plugins, CORE_TOOLS))
    sound = [plugin.package for plugin in plugins.plugins if not plugin.findings]
    found.checked["plugins"] = ", ".join(sound) or "none are installed"
    if study_dir:
        try:
            plan = resolve(load_study(study_dir, overrides), plugins, CORE_TOOLS)
        except StudyError as error:
            found.findings += error.findings
        else:
            run_to_end(lambda: _examine_study(plan, found, evaluate))
    found.findings = list(dict.fromkeys(found.findings))
    return found


async def _examine_study(plan: Plan, found: Examination, evaluate: bool) -> None:
    team = plan.team
    found.plan = {
        "graph": team.graph.name,
        "features": [feature.key for feature in team.features],
        "features_off": team.features_off,
        "gates": [{"name": gate.name, "on": gate.on, "effect": gate.effect} for gate in team.gates],
        "agents": [asdict(seat) for seat in plan.seats.values()],
    }
    partial = [f"{f.key} (a partial ablation)" for f in team.withheld if f.pervasive]
    off = partial + [f.key for f in team.withheld if not f.pervasive]
    found.checked["graph"] = team.graph.name + (f", without {', '.join(off)}" if off else "")
    for name, seat in plan.seats.items():
        found.checked[name] = f"{seat.backend}/{seat.model}: {', '.join(schema.name for schema in seat.tools)}"
    found.checked["gates"] = ", ".join(f"{gate.name} ({gate.effect} on {gate.on})" for gate in team.gates) or "none"
    async with preflight(plan) as ready:
        found.findings += ready.findings
        if ready.sandbox:
            passed = " passed its self-test" if plan.study.config.sandbox.enabled else ""
            found.checked["sandbox"] = ready.sandbox.mechanism + passed
        if not plan.evaluator:
            found.checked["evaluator"] = "none is given, so agents must write one, or report results on trust"
        found.checked |= {f"prior {source}": plural(len(rows), "row") for source, rows in ready.prior.items()}
        if ready.pool and (table := ready.pool.description.table):
            spans = "; ".join(f"{name} is {variable}"[:200] for name, variable in table.space.items())
            found.checked["evaluator"] = f"a table of {plural(len(table.designs), 'design')}: {spans}"
        elif ready.pool and plan.evaluator:
            found.checked["evaluator"] = f"{plan.evaluator.name} loads, at revision {ready.pool.description.revision}"
            if evaluate:
                await _try_sample(plan, ready.pool, found)


async def _try_sample(plan: Plan, pool: WorkerPool, found: Examination) -> None:
    config = plan.study.config
    space = config.problem.space
    design: Design = space.middle() | (config.evaluator.sample or {})
    if not design:
        found.checked["sample"] = "none was tried: give design_space or evaluator.sample to have one"
        return
    fix = "Fix the evaluator or, if this design is expected to fail, give another as evaluator.sample."
    try:
        design = space.admit(design) if space else design
        if rounding := pool.description.rounding:
            design = rounding(design, space)
    except ValueError as error:
        found.findings.append(Finding("config.yaml: evaluator.sample is not a valid design:", str(error)))
        return
    async with pool.worker() as worker:
        with scratch_folder() as scratch:
            # Laid out as a run named "doctor", for evaluators that name what they keep after the run.
            (evals := scratch / "doctor" / EVALS).mkdir(parents=True)
            began = time.monotonic()
            result = await worker.evaluate(Job("sample", design, evals, scratch))
            if result["state"] != "ok" and (evals / "sample").is_dir():
                kept = shutil.move(evals / "sample", tempfile.mkdtemp(prefix="adda-doctor-"))
                fix += f" What it wrote and printed is in {kept}."
    if result["state"] == "ok":
        outputs = result["outputs"] | result.get("nonfinite", {})
        found.checked["sample"] = f"{values(design)} gave {values(outputs)} in {time.monotonic() - began:.3g} s"
    else:
        found.findings.append(Finding(f"The evaluator fails at {values(design)}: {result['reason']}.", fix))
