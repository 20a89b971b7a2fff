"""The notebook's cells in order: what the host generates from the record, around what agents wrote.

Generated code runs before any agent's, which therefore cannot change what it shows.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from adda import Record
from adda.formatting import caveats, describe_repeats, describe_spending, describe_store, number, plural
from adda.results import Result
from adda_science.hypotheses.ledger import Ledger, anchors, is_attack
from adda_science.literature.sources import Sources
from adda_science.markup import literal, prose, table
from adda_science.notebook.cells import Cell, Draft
from adda_science.referee import standing_objection

GENERATED = ("answer", "result", "convergence", "convergence plot", "hypotheses", "work", "brief")

_RESULT = """\
# Everything below is computed from the run's record. Nothing is evaluated again.
import os

from adda import load_run
from adda_science.notebook.figures import plot_convergence, print_result

if os.path.isdir(folder := {folder!r}):
    os.chdir(folder)
run = load_run(".")
df = run.evaluations()
print_result(run{claim})"""


def build_cells(record: Record, run_name: str) -> list[Cell]:
    headline, written = record.headline, record.fold(Draft).cells
    claim = f", claimed={number(headline.value)!r}" if headline and headline.value is not None else ""
    cells = [
        Cell("answer", "markdown", "\n\n".join(_answer(record)), True),
        Cell("result", "code", _RESULT.format(folder=f"runs/{run_name}", claim=claim), True),
    ]
    if any(row.state == "ok" for row in record.evaluations.admissible(record.evaluations.rows)):
        cells.append(Cell("convergence", "markdown", "## Convergence", True))
        cells.append(Cell("convergence plot", "code", "plot_convergence(run)", True))
    if record.fold(Ledger):
        cells.append(Cell("hypotheses", "markdown", "\n\n".join(_hypotheses(record)), True))
    cells.append(Cell("work", "markdown", "\n\n".join(_work(record, run_name)), True))
    for cell in sorted(written.values(), key=lambda cell: cell.name != "method"):
        cells.append(Cell(cell.name, cell.kind, prose(cell.source) if cell.kind == "markdown" else cell.source))
    brief = re.sub(r"(?m)^#+ +(.*)", r"**\1**\n", prose(record.outcome.start.brief))
    quoted = "\n".join(f"> {line}" for line in brief.splitlines())
    asked = "".join(f"\n\n**{literal(asked)}** {literal(said)}" for asked, said in record.outcome.clarifications)
    return [*cells, Cell("brief", "markdown", f"## The brief\n\n{quoted}{asked}", True)]


def _answer(record: Record) -> Iterator[str]:
    outcome, headline, objective = record.outcome, record.headline, record.problem.objective
    title = re.match(r"#+ +(.+)", outcome.start.brief)
    yield f"# {literal(title[1] if title else outcome.start.study)}"
    if headline and objective:
        best = record.outdone_by
        label = "Chosen design" if best else "Best design found"
        where = f"{headline.id}, {describe_repeats(headline)}"
        yield f"**{label}: {literal(objective.column)} = {number(headline.value)}** ({where})."
        if best:
            yield f"The best on the record is {best.id}, with {literal(objective.column)} = {number(best.value)}."
    elif headline:
        yield f"**Chosen design: {headline.id}.** No objective was declared, so the agents chose it."
    elif objective:
        yield f"**No feasible design was found** in {plural(record.budget.spent)}."
    if outcome.status != "RUNNING":
        by = f" Reviewed by {literal(outcome.reviewed_by)}." if outcome.reviewed_by else ""
        draft = "" if outcome.status == "GATED" else " **The result is unaudited: treat it as a draft.**"
        status = f"**{outcome.status}**: {literal(outcome.reason).rstrip('.')}.{by}{draft}"
        yield " ".join([f"> {status}", *map(literal, caveats(record))])
    if headline and not record.evaluations.stores[headline.store].is_users:
        yield f"This result is **{literal(headline.evidence)}**: no evaluator of the user's produced it."
    if outcome.summary:
        first, *rest = map(literal, re.split(r"\n\s*\n|\n(?=\s*[-*] )", outcome.summary))
        yield from (f"*The {literal(outcome.start.entry)}'s summary:* {first}", *rest)
    if headline:
        yield from _design_tables(record, headline)
    for close in outcome.earlier:
        if kept := close.kept:
            found = f", with {literal(kept.result)}" if kept.result else ""
            yield f"Before it was resumed, this run closed **{close.status}**{found}. See its `{kept.folder}/`."


def _design_tables(record: Record, headline: Result) -> Iterator[str]:
    space, objective = record.problem.space, record.problem.objective
    inputs = []
    for name, value in headline.inputs.items():
        variable = space.get(name)
        edge = " (at its bound)" if variable and variable.is_at_bound(value) else ""
        unit = f" {variable.unit}" if variable and variable.unit else ""
        # Exact, since the best design often lies on a limit, which a rounded one would break.
        inputs.append([name, f"{number(value, None)}{unit}{edge}", *([variable] if space else [])])
    yield table(["Input", "Value", *(["Allowed"] if space else [])], inputs)
    needs: dict[str, str] = {}
    if objective:
        needs = {objective.column: "lowest" if objective.direction == "min" else "highest"}
        needs |= {objective.feasible: "= 1"} if objective.feasible else {}
        binding = {limit.column for limit in record.evaluations.binding(headline)}
        for name, bound in objective.constraints.items():
            limit = f"{bound} (at the limit)" if name in binding else str(bound)
            needs[name] = f"{needs[name]}, {limit}" if name in needs else limit
    outputs = (
        [name, number(value), *([needs.get(name, "")] if needs else [])] for name, value in headline.outputs.items()
    )
    yield table(["Output", "Value", *(["Required"] if needs else [])], outputs)


def _hypotheses(record: Record) -> Iterator[str]:
    yield "## Hypotheses"
    yield "Each prediction was on the record before the work that tested it. adda computed the checks."
    ledger = record.fold(Ledger).values()
    rows = ([h.id, h.statement, h.prediction, h.status, ", ".join(h.evidence)] for h in ledger)
    yield table(["", "Hypothesis", "Prediction", "Verdict", "Evidence"], rows)
    notes = []
    for hypothesis in ledger:
        reading, objection = hypothesis.reading(record), standing_objection(record, hypothesis)
        check = f" *Check:* {literal(f'{hypothesis.check} {reading.text}')}." if reading else " *It had no check.*"
        dissent = f" *The referee objects:* {literal(objection)}" if objection else ""
        notes.append(f"- **{hypothesis.id}.** {literal(hypothesis.comment)}{check}{dissent}")
    yield "\n".join(notes)


def _work(record: Record, run_name: str) -> Iterator[str]:
    evaluations, start = record.evaluations, record.outcome.start
    yield "## Method"
    began = datetime.fromtimestamp(record.outcome.began, UTC)
    stores = "".join(f" Store {literal(describe_store(evaluations, store))}." for store in evaluations.stores.values())
    players = ", ".join(map(literal, dict.fromkeys(start.players.values())))
    yield (
        f"Run `{run_name}` began on {began:%Y-%m-%d}, with seed {start.seed}, and was played by {players}. "
        f"Evaluations: {describe_spending(record)}.{stores}"
        + (f" {plural(len(evaluations.prior), 'prior row')} guided the search." if evaluations.prior else "")
        + (f" It was resumed {plural(record.outcome.resumes, 'time')}." if record.outcome.resumes else "")
        + (f" Switched off: {literal(', '.join(start.features_off))}." if start.features_off else "")
    )
    if record.delegations:
        rows = [
            [
                name,
                each.target + ("" if each.state == "finished" else f" ({each.state})"),
                each.intent if len(each.intent) <= 300 else f"{each.intent[:297]}...",
                ", ".join(anchors(each)) + (" (to falsify)" if is_attack(each) else ""),
                len(evaluations.by_delegation[name]),
            ]
            for name, each in record.delegations.items()
        ]
        yield table(["", "Who", "Task", "Tests", "Evaluations"], rows)
    if sources := record.fold(Sources).values():
        yield table(
            ["", "Source", "Pages seen"], ([s.id, s.reference, ", ".join(map(str, sorted(s.shown)))] for s in sources)
        )
    if record.outcome.interview:
        yield f"**Least certain:** {literal(record.outcome.interview.least_sure)}"
