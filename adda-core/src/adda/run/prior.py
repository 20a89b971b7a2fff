"""`prior`: rows from earlier tables and runs."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from adda.api.formats import Columns, Reader
from adda.errors import Finding, StudyError
from adda.events import PriorRead
from adda.plan.plugins import Plugins, load_plugins
from adda.problem import Design
from adda.record.chain import RECORD
from adda.record.trials import Prior
from adda.run.stored import load_run
from adda.study.study import RUNS, Study

MAX_ROWS = 100_000
Rows = list[tuple[Design, Design]]


def read_prior(
    study: Study,
    plugins: Plugins | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    known: Collection[str] = (),
    outside: Callable[[str], object] = str,
) -> dict[str, Rows]:
    """By source, the rows of `prior` that lie in the design space; `outside` is told why each other one does not.

    `inputs` and `outputs` name the columns where the config does not. `known` sources are already on the record, and
    are read again only if they are tables that still exist.
    """
    plugins = plugins or load_plugins()
    space, found = study.config.problem.space, {}
    for source in study.config.prior:
        path = study.path(source)
        if source in known and (_is_run(path) or not path.exists()):
            continue
        rows: Rows = []
        for design, results in _rows(study, plugins, source, list(space or inputs), outputs):
            # JSON has no NaN, and a missing output breaks a constraint just the same.
            usable = {name: value for name, value in results.items() if isinstance(value, str) or math.isfinite(value)}
            try:
                rows.append((space.admit(design) if space else design, usable))
            except ValueError as error:
                outside(str(error))
        if not rows:
            problem = f"config.yaml: prior lists {source}, which has no result within this study's design space."
            raise StudyError(Finding(problem, "Check its names and units, or take it out."))
        if len(rows) > MAX_ROWS:
            raise StudyError(Finding(f"config.yaml: prior lists {source}, with over {MAX_ROWS:,} rows.", "Use fewer."))
        found[source] = rows
    return found


def _is_run(path: Path) -> bool:
    """Whether it is a run, or a study that stands for its newest."""
    return (path / RECORD).exists() or (path / RUNS).exists()


def changes_to_prior(study: Study, read: dict[str, Rows], recorded: Iterable[Prior]) -> Iterator[PriorRead]:
    """An event for each source whose rows differ from those on the record. One that is no longer listed has none."""
    before: dict[str, Rows] = {}
    for row in recorded:
        before.setdefault(row.source, []).append((row.inputs, row.outputs))
    unlisted: dict[str, Rows] = {source: [] for source in before if source not in study.config.prior}
    return (PriorRead(source, rows) for source, rows in (unlisted | read).items() if rows != before.get(source))


def _rows(
    study: Study, plugins: Plugins, source: str, inputs: Sequence[str], outputs: Sequence[str]
) -> Iterator[tuple[Design, Design]]:
    path, declared = study.path(source), study.config.problem
    needed = declared.columns or outputs
    if not inputs or not needed:
        problem = "config.yaml: prior is given, but adda cannot tell which columns are inputs and which are results."
        raise StudyError(Finding(problem, "Add design_space and objective."))
    if not _is_run(path):
        optional = [name for name in outputs if name not in needed]
        name = ending if (ending := path.suffix[1:].lower()) in plugins.names("reader") else "table"
        reader: Reader = plugins.get("reader", name, f"config.yaml: prior lists {source}, which needs the reader")
        yield from reader.read(path, Columns(inputs, needed, optional, declared.space))
        return
    evaluations = load_run(path).record.evaluations
    for row in evaluations.admissible(evaluations.rows):
        if row.state == "ok" and {*inputs} <= row.inputs.keys() and {*needed} <= row.outputs.keys():
            yield row.inputs, row.outputs
