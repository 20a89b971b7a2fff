"""The entry point."""

from adda import Backend, hookimpl
from adda_backend_claude.backend import Claude


@hookimpl
def adda_backends() -> list[Backend]:
    return [Claude()]
