"""The verb `evaluate`. It runs in the worker, in the evaluation's own fresh folder."""

from __future__ import annotations

import json
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from adda_adapter.core import InfrastructureError
from adda_adapter.environments import canonical, file_digest

REQUEST, RESULT = "adda-request.json", "adda-result.json"
# Marks a folder whose adapter was told to end before it had written its result.
CUT_SHORT = "adda-interrupted"


class DesignFailed(Exception):
    pass


def load_adapter(settings: dict[str, Any]) -> Callable[..., dict[str, Any]]:
    def evaluate_here(**design: Any) -> dict[str, Any]:
        folder = Path.cwd()

        def on_sigterm(number: int, frame: Any) -> None:
            # The worker is signalled before the adapter, which may then write what it has so far.
            try:
                json.loads((folder / RESULT).read_bytes())
            except (OSError, ValueError):
                with suppress(OSError):
                    (folder / CUT_SHORT).touch()
            if callable(workers_own):
                workers_own(number, frame)

        workers_own = signal.getsignal(signal.SIGTERM)
        signal.signal(signal.SIGTERM, on_sigterm)
        try:
            return evaluate(settings, design, folder)
        finally:
            if signal.getsignal(signal.SIGTERM) is on_sigterm:
                signal.signal(signal.SIGTERM, workers_own)

    return evaluate_here


def request_id(folder: Path) -> str:
    """The run's name and the evaluation's."""
    return f"{folder.parent.parent.name}-{folder.name}"


def evaluate(settings: dict[str, Any], design: dict[str, Any], folder: Path, **streams: Any) -> dict[str, Any]:
    request = {"schema_version": "adda.evaluate-request.v1", "request_id": request_id(folder), "design": design}
    (folder / REQUEST).write_bytes(canonical({**request, **{key: settings[key] for key in ("manifest", "outputs")}}))
    command = [*settings["command"], "--request", str(folder / REQUEST), "--result", str(folder / RESULT)]
    try:
        code = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, **streams).returncode
    except OSError as error:
        raise InfrastructureError(f"the adapter could not be started: {error}") from None
    if not (folder / RESULT).exists():
        raise InfrastructureError(f"the adapter exited with code {code} and wrote no result")
    outputs = read_result(settings, folder)
    if code:
        raise InfrastructureError(f"the adapter wrote a result that says ok, but exited with code {code}")
    return outputs


def read_result(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A result that breaks the protocol says nothing about the design."""
    try:
        result = json.loads((folder / RESULT).read_bytes())
        if result["request_id"] != request_id(folder):
            raise ValueError("it answers another request")
        if result["state"] != "ok":
            raise {"failed": DesignFailed, "infrastructure": InfrastructureError}[result["state"]](result["reason"])
        given = {**dict.fromkeys(settings["outputs"]), **result["outputs"]}
        if lacking := [name for name, each in given.items() if not isinstance(each, dict)]:
            raise ValueError(f"{lacking[0]} has no value and unit")
        paths = {name: (folder / name).resolve() for name in result.get("artifacts", ())}
        if any(folder.resolve() not in path.parents for path in paths.values()):
            raise ValueError("an artifact lies outside the folder")
        details = {
            "_units": {name: str(each["unit"]) for name, each in given.items()},
            "_artifacts": {name: file_digest(path) for name, path in paths.items()},
        }
        return {**{name: each["value"] for name, each in given.items()}, **details}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InfrastructureError(f"the adapter's result breaks the protocol: {error!r}") from None
