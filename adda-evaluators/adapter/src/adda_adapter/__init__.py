"""Evaluators that are executables: a solver's command line, or an adapter.

`core` and `environments` are for adapters' authors. They, and what runs in a worker, use only the standard library.
"""

from adda_adapter.core import consume_adapter_invocation
from adda_adapter.environments import (
    build_profile_input,
    coordinate,
    local_artifact,
    qualification_check,
    write_probe_run,
    write_profile_input,
)

__all__ = [
    "build_profile_input",
    "consume_adapter_invocation",
    "coordinate",
    "local_artifact",
    "qualification_check",
    "write_probe_run",
    "write_profile_input",
]
