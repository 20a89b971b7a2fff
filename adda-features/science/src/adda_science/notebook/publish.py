"""Writes pipeline.ipynb once the run's status is known, and checks it for `adda verify`."""

import filecmp
import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from adda import Context
from adda.results import find_runs
from adda.system import replace_file
from adda_science.events import NotebookPublished, NotebookSetAside
from adda_science.markup import literal
from adda_science.notebook.cells import Draft
from adda_science.notebook.reproduce import LAST_EXECUTED, as_notebook, fingerprint, reproduce, text_of
from adda_science.notebook.scaffold import build_cells

NOTEBOOK = "pipeline.ipynb"


async def publish(ctx: Context) -> None:
    record = ctx.record
    # A resume that broke off does not replace a GATED notebook with a draft.
    was_gated = bool(record.outcome.earlier) and record.outcome.earlier[-1].status == "GATED"
    if record.outcome.status == "FAILED" and (was_gated or not record.evaluations.rows):
        return
    cells = build_cells(record, ctx.run_dir.name)
    last = record.fold(Draft).execution
    if last and last.fingerprint == fingerprint(cells, record) and (ctx.run_dir / LAST_EXECUTED).exists():
        problem = last.problem
    else:
        problem = await reproduce(ctx)
    notebook = as_notebook(cells, ctx.run_dir.name)
    executed = {cell.metadata.name: cell for cell in nbformat.read(ctx.run_dir / LAST_EXECUTED, 4).cells}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            ran = executed[cell.metadata.name]
            cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
    if problem:
        notebook.cells[0].source += f"\n\n**This notebook does not reproduce:** {literal(problem)}"
    ctx.append(NotebookPublished(_digest(notebook), reproduces=not problem))
    text, own, shared = nbformat.writes(notebook) + "\n", ctx.run_dir / NOTEBOOK, ctx.study.dir / NOTEBOOK
    others = [path for path in ctx.run_dir.parent.glob(f"*/{NOTEBOOK}") if path != own]
    # A run in a series is not among the study's own.
    newest = ctx.run_dir.resolve() in find_runs(ctx.study.dir) and all(other < own for other in others)
    for path in (own, *([shared] if newest else [])):
        _set_aside_if_edited(ctx, path, others)
        replace_file(path, text)
    ctx.publish("Notebook", own)


async def verify(ctx: Context) -> str | None:
    """The run's notebook, and the study's if it is this run's, must be as published and still reproduce."""
    status, published = ctx.record.outcome.status, ctx.record.fold(Draft).published
    if "Notebook" not in ctx.record.outcome.files:
        return None if status == "FAILED" else f"The run is {status}, but ended before it wrote {NOTEBOOK}. Resume it."
    own, shared = _read(ctx.run_dir / NOTEBOOK), _read(ctx.study.dir / NOTEBOOK)
    if not own or _digest(own) != published[-1].digest:
        return f"The run's {NOTEBOOK} is missing, or is not the one that adda wrote."
    if shared and shared.metadata.get("adda") == own.metadata.get("adda") and not _was_published(ctx, shared):
        return f"{ctx.study.dir / NOTEBOOK} has been edited. The one in the run's folder is as adda wrote it."
    if published[-1].reproduces and (problem := await reproduce(ctx)):
        return f"The notebook does not reproduce here: {problem}"
    return None


def _read(path: Path) -> NotebookNode | None:
    try:
        notebook: NotebookNode = nbformat.read(path, 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return None
    return notebook


def _digest(notebook: NotebookNode) -> str:
    """Of the cells and the text that they show, so that opening and saving it changes nothing."""
    content = [(cell.source, text_of(cell) if cell.cell_type == "code" else None) for cell in notebook.cells]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _was_published(ctx: Context, notebook: NotebookNode | None) -> bool:
    return bool(notebook and _digest(notebook) in [each.digest for each in ctx.record.fold(Draft).published])


def _set_aside_if_edited(ctx: Context, path: Path, others: list[Path]) -> None:
    if not path.exists() or any(filecmp.cmp(path, other, shallow=False) for other in others):
        return
    if not _was_published(ctx, _read(path)):
        aside = path.with_name(f"pipeline.edited-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.ipynb")
        path.rename(aside)
        ctx.append(NotebookSetAside(f"{NOTEBOOK} may hold edits, so it is kept as {aside.name}"))
