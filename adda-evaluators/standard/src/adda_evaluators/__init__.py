"""adda's standard evaluators.

These names are for plugins that add a kind. They load on first use, since a worker imports this package without adda.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adda_evaluators.sources import declared_files, output_names, revision_of, with_local_imports

__all__ = ["declared_files", "output_names", "revision_of", "with_local_imports"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("adda_evaluators.sources"), name)
