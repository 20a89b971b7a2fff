"""Writes pipeline.ipynb once the run's status is known."""

import filecmp
from datetime import UTC, datetime
from pathlib import Path

import nbformat

from adda import Context, replace_file
from adda_science.markup import literal
from adda_science.notebook.cells import Draft
from adda_science.notebook.reproduce import LAST_EXECUTED, as_notebook, fingerprint, reproduce
from adda_science.notebook.scaffold import build_cells

NOTEBOOK = "pipeline.ipynb"


async def publish(ctx: Context) -> None:
    record = ctx.record
    if record.outcome.status == "FAILED" and not record.evaluations.rows:
        return
    cells = build_cells(record, ctx.run_dir.name)
    if (record.fold(Draft).execution or {}).get("fingerprint") != fingerprint(cells, record):
        await reproduce(ctx)
    notebook = as_notebook(cells)
    executed = {cell.metadata.name: cell for cell in nbformat.read(ctx.run_dir / LAST_EXECUTED, 4).cells}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            ran = executed[cell.metadata.name]
            cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
    if problem := (record.fold(Draft).execution or {})["problem"]:
        notebook.cells[0].source += f"\n\n**This notebook does not reproduce:** {literal(problem)}"
    text, own, shared = nbformat.writes(notebook) + "\n", ctx.run_dir / NOTEBOOK, ctx.study.dir / NOTEBOOK
    published = sorted(ctx.run_dir.parent.glob(f"*/{NOTEBOOK}"), reverse=True)
    if not published or published[0] <= own:
        _set_aside_if_edited(ctx, shared, published)
        replace_file(shared, text)
    replace_file(own, text)
    ctx.publish("Notebook", own)


def _set_aside_if_edited(ctx: Context, shared: Path, published: list[Path]) -> None:
    if shared.exists() and not any(filecmp.cmp(shared, ours, shallow=False) for ours in published):
        aside = shared.with_name(f"pipeline.edited-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.ipynb")
        shared.rename(aside)
        ctx.append("notebook.set_aside", line=f"Your edited {NOTEBOOK} is kept as {aside.name}")
