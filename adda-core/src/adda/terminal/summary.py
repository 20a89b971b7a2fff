"""The closing summary, which `adda status` prints too."""

import os
import shlex
from pathlib import Path

from rich.table import Table
from rich.text import Text

from adda.record.closes import DELIVERABLES, Close
from adda.record.describe import (
    describe_repeats,
    describe_result,
    describe_spending,
    describe_store,
    describe_unmet_exact_values,
    number,
    values,
)
from adda.record.record import Record
from adda.record.views import caveats, ranges
from adda.study.duration import clock
from adda.terminal.plain import Terminal
from adda.terminal.text import printable

_COLOURS = {"GATED": "green", "UNGATED": "yellow", "FAILED": "red", "RUNNING": "cyan"}


def describe_usage(record: Record) -> str:
    usage = record.outcome.usage
    if not usage["calls"]:
        return "no model calls"
    tokens = [usage[key] for key in ("input_tokens", "cached_tokens", "output_tokens")]
    read, cached, written = ("unknown" if count is None else f"{count:,}" for count in tokens)
    cost = "" if usage["cost_usd"] is None else f", ${usage['cost_usd']:.2f}"
    return f"{usage['calls']} calls, {read} tokens in ({cached} cached), {written} out{cost}"


def print_rows(terminal: Terminal, rows: list[tuple[str, str]]) -> None:
    width = max((len(label) for label, _ in rows), default=0)
    if not terminal.is_terminal:
        terminal.print("\n".join(f"  {label:{width}}  {printable(text)}" for label, text in rows))
        return
    grid = Table.grid(padding=(0, 2), pad_edge=True)
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(label, Text(printable(text)))
    terminal.print(grid)


def print_summary(terminal: Terminal, record: Record, run_dir: Path) -> None:
    outcome, headline, objective = record.outcome, record.headline, record.problem.objective
    badge = (outcome.status, f"bold {_COLOURS[outcome.status]}")
    terminal.print(Text.assemble(badge, ": ", printable(outcome.reason)))
    rows = [("Note", caveat) for caveat in caveats(record)]
    if outcome.status in ("UNGATED", "FAILED"):
        rows.append(("Note", "The result is unaudited. Treat it as a draft."))
    if headline:
        answer = f"{objective.column} = {number(headline.value)}" if objective else values(headline.outputs)
        rows.append(("Headline", f"{answer} ({headline.id}, {headline.evidence}, {describe_repeats(headline)})"))
        units = {name: variable.unit or "" for name, variable in record.problem.space.items()}
        design = (
            f"{name}={number(value, None)} {units.get(name, '')}".strip() for name, value in headline.inputs.items()
        )
        rows.append(("Design", ", ".join(design)))
        if objective and (bounds := objective.constraints):
            held = (f"{name}={number(headline.outputs.get(name))} ({bound})" for name, bound in bounds.items())
            rows.append(("Constraints", ", ".join(held)))
        if best := record.outdone_by:
            rows.append(("Best", describe_result(best)))
    else:
        why = "no feasible design" if objective else "no objective is declared"
        rows.append(("Headline", f"none: {why if record.evaluations.states['ok'] else 'no evaluation has a result'}"))
        rows += [("Hint", hint) for hint in describe_unmet_exact_values(record)]
        spans = {} if objective else ranges(record)
        rows += [("Range", f"{n} from {number(s['min'])} to {number(s['max'])}") for n, s in spans.items()]
    stores = record.evaluations.stores.values()
    rows += [("Store", describe_store(record.evaluations, store)) for store in stores if not store.is_users]
    rows.append(("Evaluations", describe_spending(record)))
    rows.append(("Time", clock(outcome.elapsed())))
    rows.append(("Model", describe_usage(record)))
    rows += [(label, short(run_dir / path)) for label, path in outcome.files.items()]
    for name in outcome.deliverables:
        old = " (from the earlier close)" if outcome.is_carried_over(name) else ""
        rows.append(("Deliverable", short(run_dir / DELIVERABLES / name) + old))
    # Until the run is GATED again, what it answered before is the best that the user has.
    standing = None if outcome.status == "GATED" else outcome.earlier_answer
    others = (close for close in outcome.earlier if close is not standing)
    rows += [("Earlier", f"{it.status}, kept in {short(run_dir / it.kept.folder)}") for it in others if it.kept]
    print_rows(terminal, [*rows, ("Run", short(run_dir))])
    if standing:
        _print_earlier_answer(terminal, standing, run_dir)
    if outcome.status == "FAILED":
        budget, used = outcome.start.budget, outcome.elapsed()
        more = f" --budget {clock(used + budget)}" if budget and used >= budget else ""
        command = f"adda run {shlex.quote(short(run_dir))} --resume{more}"
        terminal.print(f"To resume it, with nothing paid for twice:\n  {printable(command)}", soft_wrap=True)


def _print_earlier_answer(terminal: Terminal, close: Close, run_dir: Path) -> None:
    badge = (close.status, f"bold {_COLOURS[close.status]}")
    terminal.print(Text.assemble("Before it was resumed, the run closed ", badge, ": ", printable(close.reason)))
    kept, rows = close.kept, []
    if kept and kept.result:
        rows += [("Headline", kept.result), ("Design", kept.design or "")]
    if close.summary:
        rows.append(("Summary", " ".join(close.summary.split())))
    rows += [(label, short(run_dir / path)) for label, path in close.files]
    print_rows(terminal, [*rows, *([("Kept in", short(run_dir / kept.folder))] if kept else [])])


def short(path: Path) -> str:
    return min(str(path), os.path.relpath(path), key=len)
