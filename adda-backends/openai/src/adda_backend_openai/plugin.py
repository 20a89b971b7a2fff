"""The entry point."""

from adda import hookimpl
from adda.backends import Backend
from adda_backend_openai.backend import OpenAICompatible
from adda_providers import Service

_SERVICES = (
    Service("openai", "https://api.openai.com/v1", "OPENAI"),
    Service("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER"),
    Service("ollama", "http://localhost:11434/v1", window_setting="OLLAMA_CONTEXT_LENGTH, or num_ctx in the Modelfile"),
    Service("vllm", "http://localhost:8000/v1", window_setting="--max-model-len"),
)


@hookimpl
def adda_backends() -> list[Backend]:
    return [OpenAICompatible(service) for service in _SERVICES]
