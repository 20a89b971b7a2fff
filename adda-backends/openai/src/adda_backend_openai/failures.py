"""What an error from the SDK means, and what the user can do about it."""

import re

import httpx2
import openai

from adda import Finding
from adda_backend_openai.services import WITHOUT_MODEL, Endpoint

# Only OpenAI has a code for this; the rest are known by their words.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|maximum (model|prompt) length|(prompt|input) (is )?too long", re.IGNORECASE
)
_NO_TOOLS = re.compile(r"support\w* tool|tool.choice|--jinja", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_not_active")
TRY_LATER = "Run again later. If it lasts, check `base_url`, and the server's log or the service's status."


def status_of(error: openai.APIError) -> int | None:
    """An error inside a stream has no HTTP status, but OpenRouter, vLLM and llama.cpp give one as its code."""
    if isinstance(error, openai.APIStatusError):
        return error.status_code
    return int(error.code) if error.code and str(error.code).isdecimal() else None


def is_overflow(error: openai.APIError) -> bool:
    status = status_of(error)
    return status == 413 or (status != 429 and bool(_OVERFLOW.search(f"{error.message} {error.code}")))


def is_passing(error: openai.APIError) -> bool:
    status = status_of(error)
    return status is None or status in (408, 429) or status >= 500


def is_unreachable(error: openai.APIError) -> bool:
    return isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)


def explain(error: openai.APIError, who: str, endpoint: Endpoint) -> Finding:
    url, said, status = error.request.url, words(error, endpoint), status_of(error)
    server = f"{url.scheme}://{url.netloc.decode()}"
    if isinstance(error, openai.APIConnectionError):
        fix = "Start the server, or correct `base_url`." if endpoint.private else "Check the network and any proxy."
        return Finding(f"{who} could not reach {server}: {said}.", fix)
    return Finding(
        f"{who} got {f'HTTP {status}' if status else 'an error'} from {server}: {said}.", _fix(error, endpoint)
    )


def _fix(error: openai.APIError, endpoint: Endpoint) -> str:
    status = status_of(error)
    if status == 401:
        only = ", the only key that is sent to this server" if endpoint.private else ""
        return f"Put a valid key in {endpoint.key_variable}{only}. {WITHOUT_MODEL}"
    if status == 402 or _NO_CREDIT.search(f"{error.code} {error.type}"):
        return "Add credit, or raise the spending limit, in the account that the key belongs to."
    if _NO_TOOLS.search(error.message):
        return (
            "adda needs tool calls. Choose a model that has them, and switch them on in the server "
            "(vLLM: --enable-auto-tool-choice and --tool-call-parser; llama.cpp: --jinja)."
        )
    match status:
        case 403:
            return f"Put a key that may call this model in {endpoint.key_variable}."
        case 404:
            return "Check that the server has this `model`, and that `base_url`, if there is one, ends in /v1."
        case 429:
            return "Wait for the rate limit to pass or have it raised, then run again."
    return TRY_LATER if is_passing(error) else "Check that `model` names one that takes tools through Chat Completions."


def words(error: openai.APIError, endpoint: Endpoint) -> str:
    """The error's own words, on one line, without the key that some servers quote back."""
    message = error.body.get("message") if isinstance(error.body, dict) else None
    said = str(message or str(error.__cause__ or "") or error.message)
    if endpoint.key:
        said = re.sub(rf"(?<!\w){re.escape(endpoint.key)}(?!\w)", "[key]", said)
    return " ".join(said.split())[:500].rstrip(".")
