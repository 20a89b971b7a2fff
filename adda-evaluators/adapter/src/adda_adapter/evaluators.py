"""`evaluator.adapter` and `evaluator.command`."""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from adda import Description, Evaluator, Finding, Study, StudyError
from adda.formatting import did_you_mean
from adda_adapter.command.solver import STDOUT, load_command, read_template
from adda_adapter.core import InfrastructureError
from adda_adapter.placeholders import Placeholders
from adda_adapter.requests import CUT_SHORT, DesignFailed, load_adapter, read_result
from adda_evaluators import declared_files, output_names, revision_of, with_local_imports

FILLED_INPUTS = "filled_inputs"


class AdapterEvaluator(Evaluator):
    """An adapter's name, or the path of an environment: a folder with `adda.toml`."""

    name = "adapter"
    load = staticmethod(load_adapter)

    def describe(self, study: Study, value: str) -> Description:
        from adda_adapter.adapters import MANIFEST, find_adapter, open_environment

        path, files, manifest = study.path(value), declared_files(study), None
        if (path / MANIFEST).exists() or path.suffix == ".toml":
            manifest, _, adapter = open_environment(path)
            files.append(manifest if study.dir.is_relative_to(manifest.parent) else manifest.parent)
        else:
            adapter = find_adapter(value)
        outputs, about = output_names(study), adapter.descriptor
        settings = {
            "command": adapter.command("evaluate", "evaluate"),
            "manifest": manifest and str(manifest),
            "outputs": outputs,
        }
        return Description(
            outputs, revision_of(study, f"{about.name} {about.version}", files), settings, [*files, Path(adapter.path)]
        )

    def collect(self, settings: dict[str, Any], folder: Path) -> object:
        with suppress(InfrastructureError, DesignFailed):
            return None if (folder / CUT_SHORT).exists() else read_result(settings, folder)
        return None


class OutputPattern(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    pattern: str = Field(description="A regular expression, tried on each line. Each group in brackets is a value.")
    take: Literal["only", "first", "last", "min", "max", "max_abs", "sum"] = Field(
        "only", description="Which of several values is the output."
    )
    after: str | None = Field(None, description="Read only after a line that matches this.")
    before: str | None = Field(None, description="Stop reading at a line that matches this, until `after` comes again.")
    file: str | None = Field(None, description="The file to read, or `stdout`, if it is not `result`.")


class CommandConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    run: str | list[str] = Field(description="The solver's command line. No shell reads it.")
    templates: list[str] | str = Field([], description="Input files in which `{{name}}` stands for an input's value.")
    result: str = Field(description="The file that the solver writes its outputs to, or `stdout`.")
    outputs: dict[str, OutputPattern] = Field({}, description="How to find an output in the solver's own format.")


class CommandEvaluator(Evaluator):
    """A solver that reads input files and writes a result file."""

    name = "command"
    config = CommandConfig
    load = staticmethod(load_command)

    def describe(self, study: Study, value: CommandConfig) -> Description:
        outputs = output_names(study)
        # A pattern such as **/*.inp also finds the filled templates.
        copies = [path for path in declared_files(study) if not path.is_relative_to(study.dir / FILLED_INPUTS)]
        templates = [
            study.path(name) for name in ([value.templates] if isinstance(value.templates, str) else value.templates)
        ]
        for path in (path for path in templates if not path.is_file()):
            raise _fault(f"templates lists {path}, which does not exist.", "Give its path from the study's folder.")
        copies = [path for path in copies if path not in templates]
        placed = [path.name for path in (*templates, *copies)]
        if len(set(placed)) < len(placed):
            raise _fault("templates and evaluator.files use one name twice.", "Rename one: they go into one folder.")
        _check_result_file("result", value.result, placed)
        for name, rule in value.outputs.items():
            _check_pattern(name, rule, outputs, placed)
        words, scripts = _command_line(study, value.run, placed)
        placeholders = _placeholders(study, words, templates)
        filled = study.output_folder(FILLED_INPUTS)
        patterns = {name: it.model_dump() | {"file": it.file or value.result} for name, it in value.outputs.items()}
        settings = {
            "run": words,
            "templates": list(map(str, templates)),
            "copies": list(map(str, copies)),
            "result": value.result,
            "outputs": outputs,
            "patterns": patterns,
            "filled": str(filled),
            "inputs": placeholders.names,
            "labels": bool(study.config.design_space),
        }
        # Defaults are left out, so that a new option changes the revision of no stored run.
        rules = [[name, rule.model_dump(exclude_defaults=True)] for name, rule in sorted(value.outputs.items())]
        files, label = [*templates, *copies, *scripts], json.dumps([value.run, value.result, *rules])
        revision = revision_of(study, label, files)
        return Description(outputs, revision, settings, [*files, filled], rounding=placeholders.round_design)


def _fault(problem: str, fix: str) -> StudyError:
    return StudyError(Finding(f"config.yaml: evaluator.command.{problem}", fix))


def _check_result_file(key: str, written: str, placed: list[str]) -> None:
    path = PurePath(written)
    if path.is_absolute() or ".." in path.parts or not path.parts or path.parts[0] in placed:
        fix = f"Name a file that the solver makes in its own folder, or {STDOUT}, so that no old result can be read."
        raise _fault(f'{key} is "{written}".', fix)


def _check_pattern(name: str, rule: OutputPattern, outputs: list[str], placed: list[str]) -> None:
    if name not in outputs:
        raise _fault(f'outputs has "{name}", which is not in evaluator.output_names.', did_you_mean(name, outputs))
    if rule.file is not None:
        _check_result_file(f"outputs.{name}.file", rule.file, placed)
    for key, written in {"pattern": rule.pattern, "after": rule.after, "before": rule.before}.items():
        try:
            re.compile(written or "")
        except (re.error, OverflowError) as error:
            fix = "Write a Python regular expression, in 'single quotes'."
            raise _fault(f"outputs.{name}.{key} cannot be read: {error}.", fix) from None
    if not re.compile(rule.pattern).groups:
        raise _fault(f"outputs.{name}.pattern has no group.", r"Put the number in brackets, as in 'mass is (\S+)'.")


def _placeholders(study: Study, words: list[str], templates: list[Path]) -> Placeholders:
    try:
        placeholders = Placeholders([*words, *map(read_template, templates)])
        placeholders.check(study.config.problem.space)
    except OSError as error:
        raise StudyError(Finding(f"{error.filename} cannot be read: {error.strerror}.", "Make it readable.")) from None
    except ValueError as error:
        raise _fault("templates or run has a placeholder that does not suit design_space:", str(error)) from None
    return placeholders


def _command_line(study: Study, run: str | list[str], placed: list[str]) -> tuple[list[str], list[Path]]:
    """A word that names a file of the study becomes its full path, and that file is part of the evaluator."""
    try:
        words, scripts = shlex.split(run) if isinstance(run, str) else list(run), list[Path]()
    except ValueError as error:
        raise _fault(f"run cannot be read: {error}.", "Write it as a list of words.") from None
    if not words or {">", ">>", "<", "|", "&&", ";", "2>&1"} & set(words):
        raise _fault(
            "run is empty, or needs a shell.", f"Use `result: {STDOUT}`, or put the steps in a script and run that."
        )
    for place, word in enumerate(words):
        path = study.path(word)
        if word not in placed and os.path.isfile(path) and study.dir in path.parents and (place or "/" in word):
            words[place] = str(path)
            scripts += with_local_imports(path, study)
    if not (program := shutil.which(os.path.expanduser(words[0]))):
        raise _fault(
            f'run starts with "{words[0]}", which is no program here.',
            "Install it, or give its path and make it executable.",
        )
    return [os.path.abspath(program), *words[1:]], scripts
