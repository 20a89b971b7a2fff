"""A task file as a study, and the sessions that it can run in."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from adda import AgenticRun, Finding, StudyError
from adda.formatting import dump_yaml
from adda.system import replace_file
from adda_swarm.config import AgentConfig, SwarmConfig

_WRITTEN = "# adda launch wrote this from the task file, and will write it again.\n"
_CREDENTIALS = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "ADDA_SERVER_")


def launch(path: Path, overrides: list[str], resume: bool) -> int:
    config, folder = SwarmConfig.from_yaml(path, *overrides), path.resolve().parent
    name = re.sub(r"[^\w-]+", "-", config.task.name).strip("-") or "task"
    study = (folder / os.path.expanduser(config.workspace.results_dir) / name).resolve()
    again = ["launch", "-c", str(path.resolve()), *overrides, "run.session=local", *(["--resume"] if resume else [])]
    if config.run.session == "docker":
        return _in_docker(config, folder, study, again)
    write_study(config, path.resolve(), study)
    run = AgenticRun(study, resume_from=resume)
    if config.run.session == "tmux":
        run.check()
        return _in_tmux(f"adda-{name}", again)
    with ExitStack() as stack:
        if config.run.ui:
            viewer = stack.enter_context(subprocess.Popen([sys.executable, "-P", "-m", "adda", "view", study]))
            stack.callback(viewer.terminate)
        return run.execute().exit_code


def write_study(config: SwarmConfig, task_file: Path, study: Path) -> None:
    task, grader, agents, folder = config.task, config.grader, config.agents, task_file.parent
    if (study / "config.yaml").exists() and not (study / "config.yaml").read_text("utf-8").startswith(_WRITTEN):
        raise StudyError(Finding(f"{study} holds another study.", "Change task.name or workspace.results_dir."))
    own_repo = config.workspace.repo_path != "."
    about = {"id": task.name, "name": task.name, "description": task.description, "metadata": {"files": task.files}}
    grading = {key: getattr(grader, key) for key in ("entrypoint", "setup", "args", "private")}
    seed = [*([config.workspace.repo_path] if own_repo or not task.seed else []), *task.seed]
    swarm: dict[str, Any] = {key: asdict(getattr(config, key)) for key in ("agents", "coordination", "labs")}
    if isinstance(items := config.coordination.seed, str) and items:
        swarm["coordination"]["seed"] = str(folder / items)
    settings: dict[str, Any] = {
        "graph": "swarm",
        "backend": agents.runtime,
        # The default names a model only to Claude Code.
        "model": None if agents.model == AgentConfig.model and agents.runtime != AgentConfig.runtime else agents.model,
        "eval_budget": config.run.stop.max_real_attempts,
        "objective": {"column": "score", "direction": grader.direction[:3]},
        "evaluator": {
            "grader": {**grading, "folder": os.path.relpath(folder, study), "seed": seed, "task": about},
            "timeout": grader.timeout,
            "workers": min(agents.count, os.cpu_count() or 1),
        },
        "swarm": swarm | {"stop": asdict(config.run.stop), "verbose": config.run.verbose},
        "runtime": asdict(config.sharing),
        "sandbox": {},
    }
    for key, value in config.adda.items():
        settings[key] = (
            settings[key] | value if isinstance(settings.get(key), dict) and isinstance(value, dict) else value
        )
    # It holds the grader's arguments.
    hidden = settings["sandbox"].get("hide", [])
    settings["sandbox"]["hide"] = ["config.yaml", str(task_file), *([hidden] if isinstance(hidden, str) else hidden)]
    brief = [f"# {task.name}", task.description, task.files and f"Key files: {', '.join(task.files)}.", task.tips]
    try:
        replace_file(study / "PROBLEM_STATEMENT.md", "\n\n".join(filter(None, brief)) + "\n")  # type: ignore[arg-type]
        replace_file(study / "config.yaml", _WRITTEN + dump_yaml(settings))
    except OSError as error:
        raise StudyError(
            Finding(f"{study} cannot be written: {error.strerror}.", "Change workspace.results_dir.")
        ) from None


def _needs(program: str) -> str:
    if not shutil.which(program):
        raise StudyError(Finding(f"run.session is {program}, which is not installed.", "Install it, or use local."))
    return program


def _in_tmux(session: str, words: list[str]) -> int:
    """On a server of its own, since one that is already running would not pass on this environment."""
    tmux = [_needs("tmux"), "-L", session]
    if subprocess.run(
        [*tmux, "new-session", "-d", "-s", session, sys.executable, "-P", "-m", "adda", *words]
    ).returncode:
        raise StudyError(Finding(f"tmux could not start the session {session}.", "End the one that is running."))
    print(f"Started. To watch it: {' '.join(tmux)} attach")
    return 0


def _in_docker(config: SwarmConfig, folder: Path, study: Path, words: list[str]) -> int:
    """Credentials are passed by name, so that they are not on the command line."""
    if not (image := config.run.docker_image) or image.startswith("-"):
        raise StudyError(
            Finding("run.session is docker, but run.docker_image names none.", "Name an image that has adda.")
        )
    docker = _needs("docker")
    study.mkdir(parents=True, exist_ok=True)
    mounts = dict.fromkeys([folder, (folder / config.workspace.repo_path).resolve(), study])
    command = [docker, "run", "--rm", "--init", f"--user={os.getuid()}:{os.getgid()}", f"--workdir={folder}"]
    command += ["--env=HOME=/tmp/home", *(f"--env={name}" for name in os.environ if name.startswith(_CREDENTIALS))]
    return subprocess.run([*command, *(f"--volume={path}:{path}" for path in mounts), image, "adda", *words]).returncode
