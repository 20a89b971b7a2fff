"""The watchdog's command line."""

import sys

import typer

from adda.cli import commands
from adda.cli.app import call, new_app
from adda.errors import Finding, StudyError
from adda.run.resume import carried_over
from adda.run.stored import load_run
from adda.run.watch import DEADLINE, watch
from adda.study.duration import clock
from adda.study.settings import parse_settings
from adda.study.study import load_study
from adda.terminal.hangup import outliving_the_terminal
from adda.terminal.plain import Terminal
from adda.terminal.summary import print_summary


def watchdog(
    study: commands.StudyPath,
    backend: commands.BackendOption = None,
    model: commands.ModelOption = None,
    budget: commands.BudgetOption = None,
    settings: commands.SetOption = None,
    resume: commands.ResumeOption = False,
) -> None:
    """`adda run`, but ended with all its processes at twice its time budget. It then exits 124."""
    study_dir, overrides = commands.study_holding(study), parse_settings(settings)
    carried = carried_over(study_dir, load_run(study).record) if resume else {}
    overrides = carried | overrides | ({"budget": budget} if budget else {})
    allowed = load_study(study_dir, overrides, stored=resume).config.budget
    if not allowed:
        raise StudyError(
            Finding("The watchdog needs a time budget.", "Pass --budget, or put `budget:` in config.yaml.")
        )
    code, killed = watch(study_dir, sys.argv[1:], 2 * allowed)
    if killed:
        print_summary(Terminal(), killed.record, killed.run_dir)
    if code == DEADLINE:
        print(f"The watchdog ended the run at its deadline, {clock(2 * allowed)}.", file=sys.stderr)
    raise typer.Exit(code)


def main() -> None:
    app = new_app()
    app.command()(watchdog)
    with outliving_the_terminal():
        call(app, sys.argv[1:], "python -m adda.watchdog")
