"""A script: a long-lived process that loads an evaluator once, then scores one design for each line it is sent.

It may run in the solver's own environment, so it uses only the standard library, of Python 3.8 and later.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import errno
import fcntl
import importlib
import importlib.util
import inspect
import json
import math
import numbers
import os
import reprlib
import select
import signal
import sys
import time
import traceback
from collections.abc import Mapping
from typing import Any, Callable  # noqa: UP035

MAX_LABEL = 2000
WORTH_A_SYNC_SECONDS = 0.5
# Half of the time that the keeper leaves between SIGTERM and SIGKILL.
CHILDREN_END_SECONDS = 1.0
TERMINATED = 128 + signal.SIGTERM
APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
libc = ctypes.CDLL(None)


class WrongShape(Exception):
    """The evaluator returned something other than its outputs."""


class Terminated(BaseException):
    """The worker was told to end. It unwinds the evaluator, so that `finally` and `atexit` run."""


def plain(value: Any) -> float | int | str:
    """One output as a plain value."""
    if hasattr(value, "tolist"):
        value = value.tolist()
        while isinstance(value, list) and len(value) == 1:
            value = value[0]
    if isinstance(value, str):
        return str(value)[:MAX_LABEL]
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    try:
        return float(value.__float__())
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise WrongShape from None


def normalise(returned: Any, names: list[str], numeric: list[str], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever an evaluator returned, as plain outputs. Raises WrongShape where it would have to guess."""
    came = returned
    if hasattr(came, "_asdict") and set(names) & set(came._fields):
        came = came._asdict()
    elif hasattr(came, "__dataclass_fields__"):
        came = {name: getattr(came, name) for name in came.__dataclass_fields__}
    elif hasattr(came, "to_dict") and set(names) & set(came.to_dict()):
        came = came.to_dict()
    elif hasattr(came, "tolist"):
        came = (came.squeeze() if hasattr(came, "squeeze") else came).tolist()
    expected = f"expected {len(names)} {'value' if len(names) == 1 else 'values'} ({', '.join(names)})"
    if not isinstance(came, Mapping):
        ordered = came if isinstance(came, (list, tuple)) else [came]
        if came is None or isinstance(came, str) or len(ordered) != len(names):
            count = f"{len(ordered)} values: " if ordered is came else ""
            raise WrongShape(f"{expected}, but got {count}{reprlib.repr(returned)}")
        came = {name: ordered[place] for place, name in enumerate(names)}
    outputs = {}
    for name in names:
        if name not in came:
            raise WrongShape(f"{expected}, but got no {name} among the keys {reprlib.repr(list(came))}")
        try:
            outputs[name] = plain(came[name])
            if name in numeric and isinstance(outputs[name], str):
                raise WrongShape
        except WrongShape:
            raise WrongShape(f"expected a number for {name}, but got {reprlib.repr(came[name])}") from None
    for name, value in came.items():
        if isinstance(name, str) and name not in outputs and name not in inputs and not name.startswith("_"):
            with contextlib.suppress(WrongShape):
                outputs[name] = plain(value)
    return outputs


def log_error(error: BaseException) -> str:
    """The error in a line. Its trace goes to the log without the source, which agents may not read."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames]
    text = f"{type(error).__name__}: {error}"[:MAX_LABEL]
    with contextlib.suppress(OSError, ValueError):
        print(*lines, text, sep="\n", file=sys.stderr)
    return text


def succeeded(outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Plain outputs as the record holds them. JSON has no NaN or infinity."""
    odd = {name: str(v) for name, v in outputs.items() if isinstance(v, float) and not math.isfinite(v)}
    return {"state": "ok", "outputs": {**outputs, **dict.fromkeys(odd)}, **({"nonfinite": odd} if odd else {})}


def result_of(returned: Any, setup: dict[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """A dict may also give `_units` by output, and `_artifacts`: the SHA-256 of files in its folder, by name."""
    result = succeeded(normalise(returned, setup["outputs"], setup["numeric"], inputs))
    for key in ("units", "artifacts") if isinstance(returned, dict) else ():
        if isinstance(given := returned.get(f"_{key}"), dict) and given:
            result[key] = {str(name): str(text) for name, text in given.items()}
    return result


def evaluate(function: Callable[..., Any], inputs: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
    began = time.monotonic()
    result: dict[str, Any]
    try:
        result = result_of(function(**inputs), setup, inputs)
    except WrongShape as error:
        result = {"state": "failed", "reason": str(error), "error": "WrongShape", "message": str(error)[:MAX_LABEL]}
    except (Exception, SystemExit) as error:  # noqa: BLE001
        blameless = any(kind.__name__ == "InfrastructureError" for kind in type(error).__mro__)
        blameless |= isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        result = {"state": "infrastructure" if blameless else "failed", "reason": log_error(error)}
        result.update(error=type(error).__name__, message=str(error)[:MAX_LABEL])
        if isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename or "/")):
            result["reason"] += ". Each evaluation starts in an empty folder: find data from Path(__file__).parent"
    return {**result, "seconds": round(time.monotonic() - began, 6)}


def load(setup: dict[str, Any]) -> Callable[..., Any]:
    """Import the loader's package from its own folder, without the rest of the host's packages."""
    top = setup["module"].partition(".")[0]
    name = "adda_loader" if top == "__main__" else top
    spec = importlib.util.spec_from_file_location(name, setup["origin"])
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    found: Any = importlib.import_module(name + setup["module"][len(top) :])
    for part in setup["function"].split("."):
        found = getattr(found, part)
    function: Callable[..., Any] = found(setup["settings"])
    return function


def parameters(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        every = list(inspect.signature(function).parameters.values())
    except ValueError:
        return {"required": [], "optional": [], "open": True}
    named = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    return {
        "required": [p.name for p in named if p.default is p.empty],
        "optional": [p.name for p in named if p.default is not p.empty],
        "open": any(p.kind is p.VAR_KEYWORD for p in every),
    }


def print_to(handle: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    libc.fflush(None)
    os.dup2(handle, 1)
    os.dup2(handle, 2)


def open_journal(path: str) -> int:
    """Locked for as long as this process lives, so that a new host can wait for its last result."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    journal = os.open(path, APPEND, 0o666)
    with contextlib.suppress(OSError):
        fcntl.flock(journal, fcntl.LOCK_EX)
    return journal


def save(journal: int, entry: list[Any]) -> None:
    """For a new host, should this one die before it has recorded the result. If this fails, the reply still goes."""
    with contextlib.suppress(OSError):
        os.write(journal, json.dumps(entry).encode() + b"\n")
        if entry[-1]["seconds"] > WORTH_A_SYNC_SECONDS:
            os.fsync(journal)


def start_audit(setup: dict[str, Any]) -> Any:
    """The `Audit` of the files that the evaluator opens, if the host asks for one."""
    if not setup.get("audit"):
        return None
    spec = importlib.util.spec_from_file_location("adda_audit", os.path.join(os.path.dirname(__file__), "audit.py"))
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Audit(**setup["audit"])


def on_sigterm(_number: int, _frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A solver gets time to tidy up, since subprocess.run would kill it on an exception.
    deadline = time.monotonic() + CHILDREN_END_SECONDS
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            os.waitpid(-1, os.WNOHANG)
            time.sleep(0.005)
    raise Terminated


def watch_for_the_end(requests: int) -> Callable[[], bool]:
    """Gives a test of whether this worker has been told to end, whatever handlers the evaluator sets.

    The keeper ends `requests` just before it signals a worker. A scheduler's SIGTERM is seen on the wakeup pipe.
    """
    caught, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    signal.signal(signal.SIGTERM, on_sigterm)

    def leave_to_the_parent() -> None:
        signal.set_wakeup_fd(-1)
        if signal.getsignal(signal.SIGTERM) is on_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    # multiprocessing ends its own children with SIGTERM.
    os.register_at_fork(after_in_child=leave_to_the_parent)

    def told_to_end() -> bool:
        ready = select.select([requests, caught], [], [], 0)[0]
        return requests in ready or (caught in ready and signal.SIGTERM in os.read(caught, 1 << 16))

    return told_to_end


def serve() -> None:
    # The protocol moves off the standard streams, which then belong to the evaluator.
    requests, replies, idle_log = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    print_to(idle_log)
    me, told_to_end = os.getpid(), watch_for_the_end(requests.fileno())

    def reply(message: dict[str, Any]) -> None:
        replies.write(json.dumps({**message, **audit.report()} if audit else message).encode() + b"\n")
        replies.flush()

    setup = json.loads(requests.readline())
    audit = start_audit(setup)
    try:
        function = load(setup)
    except (Exception, SystemExit) as error:  # noqa: BLE001
        return reply({"error": log_error(error)})
    reply(parameters(function))
    journal = None
    for line in requests:
        request = json.loads(line)
        if "exit" in request:
            break
        try:
            journal = journal or open_journal(request["journal"])
            with contextlib.suppress(FileExistsError):
                os.mkdir(request["folder"])
            os.chdir(request["folder"])
            log = os.open(f"{request['folder']}.log", APPEND, 0o666)
        except OSError as error:
            reply({"state": "infrastructure", "reason": f"its folder could not be made: {error}"})
            continue
        print_to(log)
        if audit:
            audit.begin(log, request["notes"])
        attached = {"_attached": request["attached"]} if "attached" in request else {}
        result = evaluate(function, {**request["inputs"], **attached}, setup)
        if os.getpid() != me:
            os._exit(0)
        if told_to_end():
            # The evaluator may have returned early, with a value that looks like any other.
            raise Terminated
        save(journal, [request["id"], request["inputs"], result])
        print_to(idle_log)
        os.close(log)
        reply(result)
    return None


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(os.path.realpath(__file__))]
    # Python's and C's output is unbuffered by -u. This does the same for Fortran's, so that a crash loses none.
    os.environ.setdefault("GFORTRAN_UNBUFFERED_PRECONNECTED", "y")
    first_folder = os.getcwd()
    try:
        serve()
    except (Terminated, BrokenPipeError):
        sys.exit(TERMINATED)
    finally:
        # Registered last, so it runs first: the evaluator's own exit functions are then not interrupted.
        atexit.register(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        # The last evaluation's folder may be gone.
        with contextlib.suppress(OSError):
            os.chdir(first_folder)
