"""The studies that `adda init` writes."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from adda import Finding, StudyError
from adda.formatting import did_you_mean, dump_yaml
from adda_evaluators.tables.sheets import files_of, read_sheet
from adda_evaluators.tables.table import holds_numbers, read_table

BRIEF, CONFIG = "PROBLEM_STATEMENT.md", "config.yaml"
_FILES = (BRIEF, CONFIG, "workspace/evaluator.py")
_BUDGET = 200


def write_starter(folder: Path) -> None:
    _write(folder, {name: Path(__file__).with_name("files") / name for name in _FILES})


def write_table_study(folder: Path, table: Path, outputs: Sequence[str], direction: str) -> str:
    """The first of `outputs` is the objective; by default that is the last column. Gives the brief's gist."""
    sheet = read_sheet(table, (), ())
    for name in outputs:
        if name not in sheet.columns:
            raise StudyError(Finding(f'{table} has no column "{name}".', did_you_mean(name, sheet.columns)))
    numeric = [name for name, cells in sheet.columns.items() if "".join(cells).strip() and holds_numbers(cells)]
    outputs = list(dict.fromkeys([*outputs, *sheet.outputs])) or numeric[-1:]
    # Text that differs in every row, or is missing from some, is a sample's name or a remark.
    remarks = [n for n, c in sheet.columns.items() if n not in numeric and (len(set(c)) == len(c) or "" in c)]
    inputs = [name for name in sheet.columns if name not in outputs and not name.startswith("_")]
    inputs = [name for name in inputs if name not in remarks and "".join(sheet.columns[name]).strip()] or inputs
    if not inputs or not outputs:
        raise StudyError(Finding(f"{table} needs a column of inputs and a column of numbers.", "Add what is missing."))
    rows = len(read_table(table, inputs, outputs, numeric=outputs[:1]))
    pool = "experiment_data" if table.is_dir() else f"data/{table.name}"
    config = {
        "backend": "autopilot",
        "eval_budget": min(rows, _BUDGET),
        "objective": {"column": outputs[0], "direction": direction},
        "evaluator": {"lookup": {"pool": pool, "input_columns": inputs, "output_columns": outputs}},
    }
    goal = f"{'Minimise' if direction == 'min' else 'Maximise'} {outputs[0]} over {', '.join(inputs)}"
    brief = (
        f"# The best design in the table\n\n{goal}, among the designs of the table. Report the best and its value.\n"
    )
    copies = {f"{pool}/{file.name}" if table.is_dir() else pool: file for file in files_of(table)}
    _write(folder, {BRIEF: brief, CONFIG: dump_yaml(config), **copies})
    return goal


def _write(folder: Path, files: Mapping[str, str | Path]) -> None:
    """Each file is given as its text, or as the file to copy."""
    files = {name: source for name, source in files.items() if not _is_same(folder / name, source)}
    if taken := [name for name in files if (folder / name).exists()]:
        raise StudyError(Finding(f"{folder} already holds {', '.join(taken)}.", "Choose another folder."))
    try:
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(source, Path):
                shutil.copyfile(source, folder / name)
            else:
                (folder / name).write_text(source, encoding="utf-8")
    except OSError as error:
        raise StudyError(Finding(f"{folder} cannot be written: {error.strerror}.", "Choose another folder.")) from None


def _is_same(target: Path, source: str | Path) -> bool:
    return isinstance(source, Path) and target.exists() and target.samefile(source)
