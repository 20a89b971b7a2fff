"""`prior`: rows from earlier tables and runs."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence

from adda.api.errors import Finding, StudyError
from adda.record.chain import RECORD
from adda.run.stored import load_run
from adda.study.space import Design, admit
from adda.study.study import RUNS, Study
from adda.study.table import read_table

MAX_ROWS = 100_000
Rows = list[tuple[Design, Design]]


def read_prior(
    study: Study,
    inputs: Sequence[str],
    outputs: Sequence[str],
    known: Collection[str],
    outside: Callable[[str], object] = str,
) -> dict[str, Rows]:
    """By source, the rows that lie in the design space; `outside` is told why each other one does not.

    Sources that are `known` are already on the record.
    """
    space, found = study.config.design_space, {}
    for source in (source for source in study.config.prior if source not in known):
        rows: Rows = []
        for design, results in _rows(study, source, list(space or inputs), outputs):
            # JSON has no NaN, and a missing output breaks a constraint just the same.
            usable = {name: value for name, value in results.items() if isinstance(value, str) or math.isfinite(value)}
            try:
                rows.append((admit(space, design) if space else design, usable))
            except ValueError as error:
                outside(str(error))
        if not rows:
            problem = f"config.yaml: prior lists {source}, which has no result within this study's design space."
            raise StudyError(Finding(problem, "Check its names and units, or take it out."))
        if len(rows) > MAX_ROWS:
            raise StudyError(Finding(f"config.yaml: prior lists {source}, with over {MAX_ROWS:,} rows.", "Use fewer."))
        found[source] = rows
    return found


def _rows(study: Study, source: str, inputs: Sequence[str], outputs: Sequence[str]) -> Iterator[tuple[Design, Design]]:
    path, config = study.path(source), study.config
    needed = list(dict.fromkeys(config.objective.columns.values() if config.objective else outputs))
    if not inputs or not needed:
        problem = "config.yaml: prior is given, but adda cannot tell which columns are inputs and which are results."
        raise StudyError(Finding(problem, "Add design_space and objective."))
    if not (path / RECORD).exists() and not (path / RUNS).exists():
        optional = [name for name in outputs if name not in needed]
        yield from read_table(path, inputs, needed, optional=optional, space=config.design_space, numeric=needed)
        return
    evaluations = load_run(path).record.evaluations
    for row in evaluations.admissible(evaluations.rows):
        if row.state == "ok" and {*inputs} <= row.inputs.keys() and {*needed} <= row.outputs.keys():
            yield row.inputs, row.outputs
