"""`evaluator.adapter` and `evaluator.command`."""

import json
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from adda import Description, Evaluator, Finding, Study, StudyError
from adda_adapter.command.solver import PLACEHOLDER, STDOUT, load_command, read_template
from adda_adapter.core import InfrastructureError
from adda_adapter.requests import DesignFailed, load_adapter, read_result
from adda_evaluators import declared_files, output_names, revision_of, with_local_imports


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
            return read_result(settings, folder)
        return None


class CommandConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    run: str | list[str] = Field(description="The solver's command line. No shell reads it.")
    templates: list[str] | str = Field([], description="Input files in which `{{name}}` stands for an input's value.")
    result: str = Field(description="The file that the solver writes its outputs to, or `stdout`.")


class CommandEvaluator(Evaluator):
    """A solver that reads input files and writes a result file."""

    name = "command"
    config = CommandConfig
    load = staticmethod(load_command)

    def describe(self, study: Study, value: CommandConfig) -> Description:
        outputs, copies = output_names(study), declared_files(study)
        templates = [
            study.path(name) for name in ([value.templates] if isinstance(value.templates, str) else value.templates)
        ]
        for path in (path for path in templates if not path.is_file()):
            raise _fault(f"templates lists {path}, which does not exist.", "Give its path from the study's folder.")
        copies = [path for path in copies if path not in templates]
        placed = [path.name for path in (*templates, *copies)]
        if len(set(placed)) < len(placed):
            raise _fault("templates and evaluator.files use one name twice.", "Rename one: they go into one folder.")
        result = PurePath(value.result)
        if result.is_absolute() or ".." in result.parts or not result.parts or result.parts[0] in placed:
            fix = (
                f"Name a file that the solver makes in its own folder, or {STDOUT}, so that no old result can be read."
            )
            raise _fault(f'result is "{value.result}".', fix)
        words, scripts = _command_line(study, value.run, placed)
        texts = [*words, *(read_template(path) for path in templates)]
        (scratch := study.dir / ".adda_command").mkdir(exist_ok=True)
        settings = {
            "run": words,
            "templates": list(map(str, templates)),
            "copies": list(map(str, copies)),
            "result": value.result,
            "outputs": outputs,
            "scratch": str(scratch),
            "inputs": sorted({found[1] for text in texts for found in PLACEHOLDER.finditer(text)}),
            "labels": bool(study.config.design_space),
        }
        files, label = [*templates, *copies, *scripts], json.dumps([value.run, value.result])
        return Description(outputs, revision_of(study, label, files), settings, [*files, scratch])


def _fault(problem: str, fix: str) -> StudyError:
    return StudyError(Finding(f"config.yaml: evaluator.command.{problem}", fix))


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
