"""What runs in the worker. Standard library only, of Python 3.8 and later."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from typing import Any, Callable  # noqa: UP035


def load_function(settings: dict[str, Any]) -> Callable[..., object]:
    """Import the file as running it would: the modules beside it, and those in the study's root, can be imported."""
    path, study = Path(settings["path"]), Path(settings["study"])
    top = path.parent
    while (top / "__init__.py").exists() and study in top.parents:
        top = top.parent
    sys.path[:0] = dict.fromkeys(map(str, (path.parent, top, study)))
    name = ".".join(path.relative_to(top).with_suffix("").parts)
    if top != path.parent:
        found: Any = importlib.import_module(name)
    else:
        # Under its own name if that is free, so that multiprocessing's children can import it too.
        name = f"adda_evaluator_{name}" if name in sys.modules else name
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        assert spec.loader is not None
        found = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(found)
    for part in settings["function"].split("."):
        if not hasattr(found, part):
            defined = [key for key, value in vars(found).items() if getattr(value, "__module__", None) == name]
            raise AttributeError(f'{path.name} has no "{part}"; it defines {", ".join(defined) or "no function"}')
        found = getattr(found, part)
    if not callable(found) or inspect.iscoroutinefunction(found):
        raise TypeError(f"{settings['function']} in {path.name} is not a plain function")
    function: Callable[..., object] = found
    return function


def load_from_snapshot(settings: dict[str, Any]) -> Callable[..., object]:
    return load_function({**settings, "path": Path(settings["folder"], settings["path"]), "study": settings["folder"]})
