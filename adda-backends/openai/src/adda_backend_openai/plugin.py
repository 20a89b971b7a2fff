"""The entry point."""

from adda import Backend, hookimpl
from adda_backend_openai.backend import ChatCompletions
from adda_backend_openai.services import SERVICES


@hookimpl
def adda_backends() -> list[Backend]:
    return [ChatCompletions(service) for service in SERVICES]
