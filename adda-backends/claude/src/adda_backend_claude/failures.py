"""What an error from the SDK means, and what the user can do about it."""

import re

import anthropic
import httpx2

from adda import Finding

_WITHOUT_MODEL = "To run with no model and no key, use `--backend autopilot`."
_OVERFLOW = re.compile(r"prompt is too long|exceed\w* .{0,30}context|context (length|size|window)", re.IGNORECASE)
_BILLING = "Add credit, or raise the spending limit, in the account that the key belongs to."
_FIXES = {
    401: f"Put a valid key in ANTHROPIC_API_KEY, or log in again with `ant auth login`. {_WITHOUT_MODEL}",
    402: _BILLING,
    403: "Use a key that may call this model.",
    404: "Check `model`, and that `base_url`, if there is one, does not end in /v1.",
    429: "Wait for the rate limit to pass or have it raised, then run again.",
}
TRY_LATER = "Run again later. If it lasts, check `base_url` and the service's status."


def no_credentials(why: str = "none were found") -> Finding:
    fix = f"Set ANTHROPIC_API_KEY, or log in with `ant auth login`. {_WITHOUT_MODEL}"
    return Finding(f'Backend "claude" has no usable credentials: {why.rstrip(".")}.', fix)


def is_overflow(error: anthropic.APIError) -> bool:
    if not isinstance(error, anthropic.APIStatusError) or error.status_code == 429:
        return False
    return error.status_code == 413 or bool(_OVERFLOW.search(error.message))


def is_passing(error: anthropic.APIError) -> bool:
    """For an error inside a stream, whose HTTP status is 200 whatever went wrong."""
    if not isinstance(error, anthropic.APIStatusError):
        return True
    return error.type in (None, "overloaded_error", "api_error", "timeout_error", "rate_limit_error")


def is_unreachable(error: anthropic.APIError) -> bool:
    return isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)


def explain(error: anthropic.APIError, who: str) -> Finding:
    url, said = error.request.url, words(error)
    server = f"{url.scheme}://{url.netloc.decode()}"
    if not isinstance(error, anthropic.APIStatusError):
        fix = "Check the network, any proxy, and `base_url` or ANTHROPIC_BASE_URL."
        return Finding(f"{who} could not reach {server}: {said}.", fix)
    status = error.status_code
    otherwise = TRY_LATER if status >= 500 else "Check that `model` names a current model that can use tools."
    fix = _BILLING if re.search("credit balance|usage limit", said) else _FIXES.get(status, otherwise)
    return Finding(f"{who} got {f'HTTP {status}' if status >= 400 else 'an error'} from {server}: {said}.", fix)


def words(error: anthropic.APIError) -> str:
    """The error's own words, on one line, without the key that some servers quote back."""
    said = str(getattr(error, "api_message", None) or str(error.__cause__ or "") or error.message)
    for header in ("authorization", "x-api-key"):
        if secret := error.request.headers.get(header, "").removeprefix("Bearer "):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", said)
    return " ".join(said.split())[:500].rstrip(".")
