"""The notebook's tools and gates. nbclient loads only when a notebook is executed."""

import re
from typing import Annotated, Literal

from adda import Context, Feature, Gate, Record, Refusal, Section, tool
from adda.events import Rung
from adda_science.events import CellWritten
from adda_science.notebook.cells import Cell, Draft
from adda_science.notebook.scaffold import GENERATED, build_cells
from adda_science.prompts import prompt

MAX_SOURCE_CHARACTERS = 60_000


@tool(to=["entry"])
def WriteCell(
    ctx: Context,
    name: Annotated[str, "A new name adds a cell at the end; a known one replaces that cell."],
    kind: Literal["code", "markdown"],
    source: Annotated[str, "Empty removes the cell."],
) -> str:
    """Add, replace or remove one of your notebook cells."""
    cells, source = ctx.record.fold(Draft).cells, source.strip("\n") if source.strip() else ""
    if not re.fullmatch(r"[\w -]{1,60}", name):
        raise Refusal("A cell's name is up to 60 letters, digits, spaces, _ and -. Choose another.")
    if name in GENERATED:
        raise Refusal(f'adda generates the cell "{name}" from the record, and it cannot be edited. Use another name.')
    if not source and name not in cells:
        raise Refusal(f'There is no cell "{name}" to remove. Give it some source.')
    if len(source) + sum(len(cell.source) for cell in cells.values() if cell.name != name) > MAX_SOURCE_CHARACTERS:
        raise Refusal(f"Your cells may hold {MAX_SOURCE_CHARACTERS:,} characters in all. Shorten or remove some.")
    ctx.append(CellWritten(name, kind, source))
    return f'The cell "{name}" is {"written" if source else "removed"}.'


@tool(to=["entry"])
def ShowNotebook(ctx: Context) -> str:
    """Show the notebook's cells in order."""
    cells = build_cells(ctx.record, ctx.run_dir.name)
    return "\n\n".join(_show(cell) for cell in cells if cell.name not in ("brief", "convergence"))


@tool(to=["entry"])
async def RunNotebook(ctx: Context) -> str:
    """Execute the notebook as closing the run will, and show what it prints."""
    from adda_science.notebook.reproduce import reproduce

    problem = await reproduce(ctx)
    printed = [f'Cell "{name}" showed:\n{text}' for name, text in _shown(ctx).items() if text]
    return "\n\n".join([f"It does not reproduce: {problem}" if problem else "It reproduces.", *printed])


def _show(cell: Cell) -> str:
    return f'--- {cell.kind} cell "{cell.name}"{" (generated)" if cell.generated else ""}\n{cell.source}'


def _shown(ctx: Context) -> dict[str, str]:
    execution = ctx.record.fold(Draft).execution
    return execution.shown if execution else {}


async def _reproduces(ctx: Context) -> str | None:
    from adda_science.notebook.reproduce import reproduce

    if problem := await reproduce(ctx):
        return f"Not closed: the notebook does not reproduce: {problem}\nFix it with WriteCell, then call Done again."
    return None


async def _runs_so_far(ctx: Context) -> str | None:
    """The first Done compares the summary's numbers with what the agents' cells print, so those must have run."""
    wrote_code = any(cell.kind == "code" for cell in ctx.record.fold(Draft).cells.values())
    if not wrote_code or Rung.SECOND_CALL in ctx.record.outcome.declined or not re.search(r"\d", ctx.args["summary"]):
        return None
    from adda_science.notebook.reproduce import reproduce

    problem = await reproduce(ctx)
    return problem and f"The notebook does not reproduce yet: {problem}"


def _printed(record: Record) -> str:
    draft = record.fold(Draft)
    shown = draft.execution.shown if draft.execution else {}
    return "\n".join(text for name, text in shown.items() if name in draft.cells)


async def _publish(ctx: Context) -> None:
    from adda_science.notebook.publish import publish

    await publish(ctx)


async def _verify(ctx: Context) -> str | None:
    from adda_science.notebook.publish import verify

    return await verify(ctx)


def _briefing(ctx: Context) -> str | None:
    cells = ctx.record.fold(Draft).cells.values()
    if ctx.seat.position == "entry" and cells:
        return f"Cells that you have written: {', '.join(cell.name for cell in cells)}."
    if ctx.seat.position != "reviewer":
        return None
    shown = _shown(ctx) if ctx.delegation is None else {}
    lines = [
        "The engineer receives pipeline.ipynb, which adda writes when the run closes. It opens with the summary and "
        "the headline design, then has a convergence plot and the tables of the work, all generated from the record."
    ]
    lines += [f"It has just been executed, and reproduces. Its result cell showed:\n{shown['result']}"] if shown else []
    lines.append("Then come the agents' own cells:" if cells else "The agents added no cells of their own.")
    for cell in cells:
        lines.append(_show(cell) + (f"\n--- which showed\n{shown[cell.name]}" if shown.get(cell.name) else ""))
    return "\n".join(lines)


PIPELINE_DELIVERABLE = Feature(
    "pipeline_deliverable",
    purpose="The notebook, and its reproduction gate.",
    tools=(WriteCell, ShowNotebook, RunNotebook),
    sections=(Section("notebook", prompt("notebook"), to=["entry"]),),
    gates=(
        Gate("notebook output", "Done", _runs_so_far, "note"),
        Gate("notebook reproduction", "close", _reproduces),
        Gate("notebook", "verify", _verify),
    ),
    briefing=_briefing,
    quotable=_printed,
    on_end=_publish,
    hide=("pipeline.ipynb", "pipeline*.ipynb"),
)
