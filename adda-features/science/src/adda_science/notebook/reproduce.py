"""The reproduction gate: the notebook runs against a copy of the record, and must leave it as it was."""

import hashlib
import json
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from adda import Context, Record
from adda.formatting import evaluations_csv
from adda.system import replace_file
from adda_science.events import NotebookExecuted
from adda_science.notebook.cells import Cell
from adda_science.notebook.kernel import execute
from adda_science.notebook.markers import contradiction
from adda_science.notebook.scaffold import build_cells

LAST_EXECUTED = "debug/last-executed.ipynb"
_SHOWN = 3000


def as_notebook(cells: Sequence[Cell], run_name: str) -> NotebookNode:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "adda": {"run": run_name}}
    notebook: NotebookNode = v4.new_notebook(metadata=metadata)
    for place, cell in enumerate(cells):
        new: Any = v4.new_code_cell if cell.kind == "code" else v4.new_markdown_cell
        notebook.cells.append(new(cell.source, id=f"cell-{place}", metadata={"name": cell.name}))
    return notebook


def fingerprint(cells: Sequence[Cell], record: Record) -> str:
    """Changes whenever the outputs of the code could."""
    code = [(cell.name, cell.source) for cell in cells if cell.kind == "code"]
    headline = record.headline
    facts = [code, record.evaluations.states, headline and headline.id, record.outcome.summary]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


async def reproduce(ctx: Context) -> str | None:
    """Execute the notebook as it stands, and record how that went. Gives what is wrong with it, if anything."""
    record = ctx.record
    cells = build_cells(record, ctx.run_dir.name)
    notebook, mark = as_notebook(cells, ctx.run_dir.name), fingerprint(cells, record)
    copies = {
        "record.jsonl": (ctx.run_dir / "record.jsonl").read_bytes(),
        "evaluations.csv": evaluations_csv(record).encode(errors="replace"),
    }
    with ctx.confine() as confined:
        for name, content in copies.items():
            (confined.folder / name).write_bytes(content)
        for name in ("work", "evals", "deliverables", ".lock"):
            (confined.folder / name).symlink_to(ctx.run_dir / name)
        problem = await execute(notebook, confined, ctx.study.config.runtime.cell_timeout)
        altered = [name for name, content in copies.items() if not _still_holds(confined.folder / name, content)]
    if altered:
        problem = f"it altered its copy of {' and '.join(altered)}. A notebook may only read the record."
    shown = {cell.metadata.name: text_of(cell) for cell in notebook.cells if cell.cell_type == "code"}
    prose = {cell.name: cell.source for cell in cells if cell.kind == "markdown" and not cell.generated}
    problem = problem or contradiction(shown | prose | {"answer": record.outcome.summary or ""}, record)
    replace_file(ctx.run_dir / LAST_EXECUTED, nbformat.writes(notebook))
    short = {name: text if len(text) <= _SHOWN else f"{text[:_SHOWN]}\n[cut]" for name, text in shown.items()}
    ctx.append(NotebookExecuted(mark, problem, short))
    return problem


def _still_holds(path: Path, content: bytes) -> bool:
    try:
        found = path.lstat()
        return stat.S_ISREG(found.st_mode) and found.st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def text_of(cell: NotebookNode) -> str:
    parts = []
    for output in cell.outputs:
        data = output.get("data", {})
        if any(kind.startswith("image/") for kind in data):
            parts.append(f"[a figure] {data.get('text/plain', '')}")
        else:
            parts.append(output.get("text") or data.get("text/markdown") or data.get("text/plain", ""))
    return "\n".join(part.rstrip("\n") for part in parts)
