"""`evaluator.grader`: the design is a commit, and a grader in its own environment scores it."""

import fcntl
import json
import os
import shutil
import subprocess
import venv
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from adda import Description, Evaluator, Finding, Study, StudyError
from adda_evaluators import revision_of, with_local_imports
from adda_swarm.grader.loading import load_grader

STATE = ".adda_swarm"
_NEVER_SEEDED = {"__pycache__", "node_modules"}


class Grading(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    entrypoint: str = Field(description="`module.path:ClassName`.")
    folder: str = Field(".", description="Where the grader's paths start from.")
    setup: list[str] = Field([], description="Shell commands that fill the grader's environment.")
    args: dict[str, Any] = Field({}, description="The grader's arguments.")
    private: list[str] = Field([], description="Files that only the grader may read.")
    seed: list[str] = Field([], description="The files, or the contents of folders, that each worker starts with.")
    task: dict[str, Any] = Field({}, description="The fields of the `Task` that the grader is given.")


class Grader(Evaluator):
    """A grader of code, for the swarm. `adda launch` writes this block from a task file."""

    name = "grader"
    config = Grading
    load = staticmethod(load_grader)

    def describe(self, study: Study, value: Grading) -> Description:
        folder, state = study.path(value.folder).resolve(), study.dir / STATE / "private"
        secrets = _secrets(study, value)
        # pip leaves a copy of the source in build/lib, which is secret but no change.
        label = json.dumps([value.entrypoint, value.setup, value.args], sort_keys=True)
        revision = revision_of(study, label, [path for path in secrets if "/build/lib" not in str(path)])
        seed_files(study, value)
        state.mkdir(parents=True, exist_ok=True)
        with (state / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _build(state / "grader_venv", value.setup, folder, revision)
            _copy_private(state / revision, folder, value.private)
        task = {"id": study.dir.name, "name": study.dir.name, "description": study.brief} | value.task
        settings = {**value.model_dump(), "folder": str(folder), "private_dir": str(state / revision), "task": task}
        return Description(
            ["score"], revision, settings, [*secrets, state], python=str(state / "grader_venv/bin/python")
        )


def _existing(folder: Path, written: str, key: str) -> Path:
    if not (path := (folder / os.path.expanduser(written)).resolve()).exists():
        raise StudyError(Finding(f"{key} lists {written}, but there is no {path}.", f"Give a path from {folder}."))
    return path


def _secrets(study: Study, value: Grading) -> list[Path]:
    """The private files, and the grader's source wherever in its folder that lies."""
    folder, module = study.path(value.folder).resolve(), value.entrypoint.partition(":")[0].replace(".", "/")
    home = Study(folder, study.brief, study.config)
    endings = f"/{module}.py", f"/{module}/__init__.py"
    own = [path for path in home.contents() if str(path).endswith(endings)]
    seeds = {_existing(folder, written, "task.seed") for written in value.seed} - {folder}
    sources = {file for path in own for file in with_local_imports(path, home)}
    # A module that lies among the seed is shared with the candidate on purpose.
    sources = {file for file in sources if file in own or seeds.isdisjoint((file, *file.parents))}
    return [*(_existing(folder, written, "grader.private") for written in value.private), *sorted(sources)]


def seed_files(study: Study, value: Grading) -> dict[str, Path]:
    """By their name in a worker's folder. Nothing secret is among them, nor any dot-file or history."""
    folder, found = study.path(value.folder).resolve(), {}
    apart = {
        *_secrets(study, value),
        *(study.path(path).resolve() for path in study.config.sandbox.hide),
        study.dir / "runs",
    }
    apart |= {study.dir} - {folder}
    for top in (_existing(folder, written, "task.seed") for written in value.seed):
        inside = Study(top, "", study.config).contents() if top.is_dir() else [top]
        for path in inside:
            name, real = path.relative_to(top) if top.is_dir() else Path(top.name), path.resolve()
            hidden = any(part.startswith(".") or part in _NEVER_SEEDED for part in name.parts)
            if path.is_file() and not hidden and apart.isdisjoint((real, *real.parents)):
                found[str(name)] = path
    return found


def _build(home: Path, setup: list[str], folder: Path, revision: str) -> None:
    """Once, and again only if the grader changes."""
    built = home / "revision"
    if built.exists() and built.read_text() == revision and (home / "bin/python").exists():
        return
    venv.create(home, clear=True, symlinks=True, with_pip=bool(setup))
    env = {**os.environ, "VIRTUAL_ENV": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}"}
    for command in setup:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        ended = subprocess.run(command, shell=True, cwd=folder, env=env, errors="replace", **streams)
        if ended.returncode:
            problem = f"grader.setup: `{command}` exited with code {ended.returncode}: {ended.stdout.strip()[-800:]}"
            raise StudyError(Finding(problem, f"Fix the command. It runs in {folder}."))
    built.write_text(revision)


def _copy_private(target: Path, folder: Path, private: list[str]) -> None:
    if target.exists():
        return
    (draft := target.with_suffix(".draft")).mkdir(exist_ok=True)
    for path in (_existing(folder, written, "grader.private") for written in private):
        if path.is_dir():
            shutil.copytree(path, draft / path.name, dirs_exist_ok=True)
        else:
            shutil.copy(path, draft)
    draft.rename(target)
