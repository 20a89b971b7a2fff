"""A finished run as a profile input. Runs compare if they had the same problem, evaluator and budget."""

import hashlib
from typing import Any

from adda import Finding, Run, StudyError
from adda.events import EvaluationEnded
from adda_adapter.environments import build_profile_input, canonical, coordinate, local_artifact, qualification_check


def profile_input_of(run: Run, license_id: str) -> dict[str, Any]:
    record, headline = run.record, run.headline
    start, goal = record.outcome.start, record.problem.goal
    if run.status == "RUNNING" or not goal or not headline or headline.value is None:
        problem = f"{run.run_dir} is still running, or has no objective or no headline."
        raise StudyError(Finding(problem, "Export a finished run that found a feasible design."))
    store = record.evaluations.stores[headline.store]
    units = next(ended.units or {} for ended in record.every(EvaluationEnded) if ended.id == headline.id)

    def figure(name: str, **facts: Any) -> dict[str, Any]:
        return coordinate(name=name, definition={"uri": f"adda:run/{name}", "revision": "1"}, **facts)

    def check(name: str, passes: bool, severity: str, summary: str) -> dict[str, Any]:
        status = "pass" if passes else "fail"
        return qualification_check(check_id=name, category="run", status=status, severity=severity, summary=summary)

    spent, budget = record.budget.spent, record.budget.eval_budget
    better, unit = "lower" if goal.sign > 0 else "higher", units.get(goal.column) or goal.column
    about = {"role": "record", "media_type": "application/jsonl", "license_id": license_id}
    return build_profile_input(
        environment_id=f"{start.study}/{run.run_dir.name}",
        domain="design-study",
        subject={
            "kind": "problem",
            "id": hashlib.sha256(canonical(record.problem.meaning())).hexdigest()[:12],
            "revision": store.revision,
        },
        producer={"kind": "adda", "id": "adda.run", "revision": "1"},
        source={"uri": f"adda:run/{run.run_dir.name}", "revision": record.head, "license": license_id},
        measurement_contract={
            "kind": "design-study",
            "id": "adda.run.v1",
            "revision": "1",
            "repetitions": 1,
            "cost_unit": "evaluations",
            "eval_budget": budget or "none",
            "prior_rows": len(record.evaluations.prior),
        },
        qualification_checks=[
            check("gated", run.status == "GATED", "error", f"{run.status}: {run.reason}"),
            check("users-evaluator", store.is_users, "warning", f"The headline is {headline.evidence}."),
            check("within-budget", not record.budget.is_overspent, "error", f"It made {spent} evaluations."),
        ],
        coordinates=[
            figure(
                "headline",
                role="outcome",
                value=headline.value,
                unit=unit,
                direction=better,
                estimator="mean",
                sample_count=headline.n,
            ),
            figure(
                "evaluations",
                role="cost",
                value=spent,
                unit="evaluations",
                direction="lower",
                estimator="count",
                sample_count=1,
            ),
        ],
        artifacts=[local_artifact(path=run.run_dir / "record.jsonl", uri="run://record.jsonl", **about)],
    )
