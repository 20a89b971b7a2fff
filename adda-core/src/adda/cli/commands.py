"""Core's commands. Each imports what it needs when it is called, so that the others start quickly."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from adda.errors import Finding, StudyError
from adda.study.settings import parse_settings

if TYPE_CHECKING:
    from adda.run.examination import Examination

RunPath = Annotated[Path, Argument(help="A run, or a study for its newest run.")]
StudyPath = Annotated[Path, Argument(help="The folder that holds PROBLEM_STATEMENT.md or, with --resume, a run.")]
BudgetOption = Annotated[str | None, Option(help="Wall-clock time, such as 45m or 01:00:00.")]
ResumeOption = Annotated[bool, Option("--resume", help="Continue the run, or the study's newest. Budgets are totals.")]
BackendOption = Annotated[str | None, Option(help="Who plays the agents; autopilot needs no model.")]
ModelOption = Annotated[str | None, Option(help="The language model.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override any dotted config key.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


def run(
    study: StudyPath,
    backend: BackendOption = None,
    model: ModelOption = None,
    budget: BudgetOption = None,
    settings: SetOption = None,
    resume: ResumeOption = False,
) -> None:
    """Run a study. Exits 0 if GATED, 1 if FAILED, 2 if refused at the start, 3 if UNGATED."""
    from adda.run.agentic_run import AgenticRun

    given: dict[str, Any] = {
        "backend": backend,
        "model": model,
        "budget": budget,
        "overrides": parse_settings(settings),
    }
    if not resume and study_holding(study) != study:
        raise StudyError(Finding(f"{study} is a run.", "Add --resume to continue it, or give its study for a new run."))
    result = AgenticRun(study_holding(study), resume_from=study.absolute() if resume else None, **given).execute()
    raise Exit(result.exit_code)


def doctor(
    study: Annotated[Path | None, Argument(help="Also check this study.")] = None,
    as_json: JsonOption = False,
    no_eval: Annotated[bool, Option("--no-eval", help="Do not try the evaluator on a sample.")] = False,
    backend: BackendOption = None,
    model: ModelOption = None,
    settings: SetOption = None,
) -> None:
    """Check the plugins and, if given, a study. Exits 1 on a finding."""
    from adda.run.doctor import examine

    named = {key: value for key, value in (("backend", backend), ("model", model)) if value}
    _report(examine(study, parse_settings(settings) | named, evaluate=not no_eval), as_json)


def verify(path: RunPath, as_json: JsonOption = False, settings: SetOption = None) -> None:
    """Check a run's record against its files, and execute its notebook again. Exits 1 unless all agree."""
    from adda.run.verification import verify

    given = parse_settings(settings)
    if others := [key for key in given if not key.startswith("sandbox.")]:
        raise StudyError(Finding(f"verify cannot set {others[0]}.", "It takes only keys under sandbox."))
    _report(verify(path, sandbox={key.removeprefix("sandbox."): value for key, value in given.items()}), as_json)


def stop(path: RunPath) -> None:
    """Stop a run once its running evaluations have finished. It can be resumed."""
    from adda.run.folder import find_run, host_is_gone, request_stop

    run_dir = find_run(path)
    if host_is_gone(run_dir):
        print(f"{run_dir} is not running.")
    elif request_stop(run_dir):
        print(f"{run_dir} has stopped.")
    else:
        print(f"{run_dir} will stop once its running evaluations have finished. `adda status` shows when.")


def _report(found: "Examination", as_json: bool) -> None:
    from dataclasses import asdict

    from adda.record.views import strict_json
    from adda.terminal.findings import print_findings
    from adda.terminal.plain import Terminal
    from adda.terminal.summary import print_rows

    if as_json:
        sys.stdout.write(strict_json({"ok": found.ok, **asdict(found)}))
    else:
        print_rows(Terminal(), list(found.checked.items()))
        print(f"\nFindings: {len(found.findings)}" if found.findings else "\nNo findings.")
        print_findings(found.findings, stderr=False)
    raise Exit(1 if found.findings else 0)


def status(path: RunPath, as_json: JsonOption = False) -> None:
    """Show a run's outcome so far."""
    from adda.record.views import CORE_VIEWS
    from adda.run.stored import load_run
    from adda.terminal.plain import Terminal
    from adda.terminal.summary import print_summary

    stored = load_run(path)
    if as_json:
        sys.stdout.write(CORE_VIEWS["run_status.json"](stored.record))
    else:
        print_summary(Terminal(), stored.record, stored.run_dir)


def export(path: RunPath, form: Annotated[Literal["csv", "json"], Option("--format")] = "csv") -> None:
    """Print a run's evaluations."""
    from adda.record.views import evaluations_csv, evaluations_json
    from adda.run.stored import load_run

    text = (evaluations_csv if form == "csv" else evaluations_json)(load_run(path).record)
    sys.stdout.buffer.write(text.encode(errors="replace"))


def plugins() -> None:
    """List what is installed, by kind."""
    from adda.plan.hooks import KINDS
    from adda.plan.plugins import load_plugins, name_of
    from adda.terminal.findings import print_findings

    installed = load_plugins()
    for kind in KINDS:
        rows = sorted(
            f"  {name_of(declared):24} {plugin.package:28} {getattr(declared, 'purpose', '')}".rstrip()
            for declared, plugin in installed.every(kind)
            if " " not in name_of(declared) or kind != "command"
        )
        print(f"{kind}s", *(rows or ["  none"]), sep="\n")
    print_findings(installed.broken)


def study_holding(path: Path) -> Path:
    """The path itself, unless it is a run."""
    from adda.record.chain import RECORD
    from adda.run.folder import study_of

    return (study_of(path.resolve()) or path) if (path / RECORD).exists() else path
