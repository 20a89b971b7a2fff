"""The entry point."""

from adda import hookimpl
from adda.backends import Backend
from adda_backend_claude.backend import Claude


@hookimpl
def adda_backends() -> list[Backend]:
    return [Claude()]
