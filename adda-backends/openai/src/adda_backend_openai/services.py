"""Where each backend's requests go, and which key may go with them."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from adda import Finding, StudyError

SERVER_KEY = "ADDA_SERVER_KEY"
WITHOUT_MODEL = "To run with no model and no key, use `--backend autopilot`."
_OLLAMA_WINDOW = "OLLAMA_CONTEXT_LENGTH, or num_ctx in the Modelfile"


@dataclass(frozen=True)
class Service:
    """A hosted one has a `prefix`, and reads PREFIX_API_KEY and PREFIX_BASE_URL. `probe` is a free GET."""

    name: str
    url: str
    prefix: str | None = None
    probe: str = "/models"
    window_setting: str = f"Ollama: {_OLLAMA_WINDOW}; vLLM: --max-model-len; llama.cpp: --ctx-size"


SERVICES = (
    Service("openai", "https://api.openai.com/v1", "OPENAI"),
    # Its list of models is public, so that would not try the key.
    Service("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER", probe="/key"),
    Service("ollama", "http://localhost:11434/v1", window_setting=_OLLAMA_WINDOW),
    Service("vllm", "http://localhost:8000/v1", window_setting="--max-model-len"),
)


@dataclass(frozen=True)
class Endpoint:
    service: Service
    url: str
    key_variable: str
    key: str = field(repr=False)

    @property
    def private(self) -> bool:
        return self.key_variable == SERVER_KEY

    @property
    def is_openai(self) -> bool:
        return self.key_variable == "OPENAI_API_KEY"

    @property
    def larger_window(self) -> str:
        """The fix for a prompt that does not fit."""
        if self.private:
            return f"Raise the server's context length to 32768 tokens or more ({self.service.window_setting})."
        return "Shorten the problem statement, or choose a model with a larger window."


def locate(service: Service, base_url: str | None) -> Endpoint:
    """A service's key follows the user's own environment, but not a config, which may be someone else's.

    Raises `StudyError`.
    """
    url = (base_url or (service.prefix and os.environ.get(f"{service.prefix}_BASE_URL")) or service.url).strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        source = "`base_url`" if base_url else f"{service.prefix}_BASE_URL"
        problem = f'Backend "{service.name}": {source} is not a web address.'
        raise StudyError(Finding(problem, "Write it in full, as in http://localhost:8000/v1."))
    if not service.prefix and not parts.path.strip("/"):
        url = parts._replace(path="/v1").geturl()
    at_home = parts.scheme == "https" and f".{parts.hostname}".endswith(f".{urlsplit(service.url).hostname}")
    variable = f"{service.prefix}_API_KEY" if service.prefix and (at_home or not base_url) else SERVER_KEY
    key = os.environ.get(variable, "").strip()
    if not key and variable != SERVER_KEY:
        fix = f"Set {variable}, or give the `base_url` of a server of your own. {WITHOUT_MODEL}"
        raise StudyError(Finding(f'Backend "{service.name}" has no credentials.', fix))
    if not (key.isascii() and key.isprintable()):
        raise StudyError(
            Finding(f"{variable} has a character that no key has, such as a curly quote.", "Set it again.")
        )
    return Endpoint(service, url, variable, key)
