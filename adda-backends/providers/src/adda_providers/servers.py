"""Where a model's requests go, which key may go with them, and what the server's errors mean."""

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import time
from urllib.parse import urlsplit

from adda import Finding, StudyError
from adda.backends import BackendError, BrokenReply, ContextOverflow, Seat, TryAgain, Usage

_KEY, _KEY_GOES_TO = "ADDA_SERVER_KEY", "ADDA_SERVER_URL"
_WITHOUT_MODEL = "To run with no model and no key, use `--backend autopilot`."
# Few services have codes for these, so they are known by their words.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|maximum (model|prompt) length|(prompt|input) (is )?too long", re.IGNORECASE
)
_NO_TOOLS = re.compile(r"support\w* tool|tool.choice|--jinja", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_(error|not_active)|credit balance|usage limit", re.IGNORECASE)


@dataclass(frozen=True)
class Service:
    """What a backend talks to by default. A hosted one has a `prefix`: PREFIX_API_KEY and PREFIX_BASE_URL."""

    name: str
    url: str
    prefix: str | None = None
    window_setting: str = "Ollama: OLLAMA_CONTEXT_LENGTH; vLLM: --max-model-len; llama.cpp: --ctx-size"

    def locate(self, base_url: str | None) -> "Server":
        """A key follows the user's own environment, but not a config, which may be someone else's.

        Raises `StudyError`.
        """
        chosen = os.environ.get(f"{self.prefix}_BASE_URL") if self.prefix else None
        url = (base_url or chosen or self.url).strip()
        if not _is_address(url):
            source = "`base_url`" if base_url else f"{self.prefix}_BASE_URL"
            problem = f'Backend "{self.name}": {source} is not a web address.'
            raise StudyError(Finding(problem, "Write it in full, as in http://localhost:8000/v1."))
        home = rf"https://([a-z0-9-]+\.)*{re.escape(urlsplit(self.url).netloc)}(/|$)"
        hosted = bool(self.prefix and (re.match(home, url) or (chosen and _bare(chosen) == _bare(url))))
        variable = f"{self.prefix}_API_KEY" if hosted else _KEY
        allowed = hosted or _bare(url) in map(_bare, os.environ.get(_KEY_GOES_TO, "").split(","))
        # A key that was pasted, or read from a file, often ends in a line break.
        key = os.environ.get(variable, "").strip() if allowed else ""
        if not (key.isascii() and key.isprintable()):
            problem = f"{variable} has a character that no key has, such as a curly quote."
            raise StudyError(Finding(problem, "Set it again."))
        return Server(self, url, hosted, key)

    def price(self, seat: Seat, usage: Usage) -> float | None:
        """From the list that genai-prices ships. Another server's model of the same name has no price."""
        import genai_prices

        if not self.prefix or not self.locate(seat.base_url).hosted:
            return None
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        try:
            found = genai_prices.calc_price(counts, seat.model, provider_id=self.prefix.lower())
        except LookupError:
            return None
        return float(found.total_price)


@dataclass(frozen=True)
class Server:
    """`hosted` means that this is the service itself, or the user's gateway to it, and may get its credentials."""

    service: Service
    url: str
    hosted: bool
    key: str = field(repr=False)

    @property
    def origin(self) -> str:
        """Safe to show: it has no password."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def key_fix(self) -> str:
        prefix = self.service.prefix
        if self.hosted:
            return f"Put a valid key in {prefix}_API_KEY. {_WITHOUT_MODEL}"
        gateway = f" If it is your gateway to the service, put its address in {prefix}_BASE_URL." if prefix else ""
        return (
            f"A config alone sends no key. If you trust this server, put a valid key in {_KEY} and the same address "
            f"as `base_url` in {_KEY_GOES_TO}.{gateway}"
        )

    def overflow(self, problem: str) -> ContextOverflow:
        if self.hosted:
            return ContextOverflow(f"{problem} Shorten the problem statement, or choose a model with a larger window.")
        setting = self.service.window_setting
        return ContextOverflow(f"{problem} Raise the server's context length to 32768 tokens or more ({setting}).")

    def unreachable(self, who: str, said: str) -> TryAgain:
        fix = "Check the network and any proxy." if self.hosted else "Start the server, or correct `base_url`."
        return TryAgain(f"{who} could not reach {self.origin}: {self._words(said)}. {fix}")

    def broken(self, who: str, said: str) -> BrokenReply:
        return BrokenReply(f"{who} gave no whole reply: {self._words(said)}.")

    def failure(self, who: str, status: int, said: str, headers: Mapping[str, str] | None = None) -> BackendError:
        """`headers` are those of the response, and None for an error inside a stream."""
        words = self._words(said)
        problem = f"{who} got HTTP {status} from {self.origin}: {words}."
        if status == 413 or (status != 429 and _OVERFLOW.search(said)):
            return self.overflow(f"The prompt does not fit {who}: {words}.")
        if status == 402 or _NO_CREDIT.search(said):
            fix = (
                "Add credit, or raise the spending limit, in the account that the key belongs to. Then resume the run."
            )
        elif status in (401, 403):
            fix = self.key_fix
        elif _NO_TOOLS.search(said):
            fix = (
                "adda needs tool calls. Choose a model that has them, and switch them on in the server "
                "(vLLM: --enable-auto-tool-choice and --tool-call-parser; llama.cpp: --jinja)."
            )
        elif status in (408, 409, 429) or status >= 500:
            return self.broken(who, said) if headers is None else TryAgain(problem, _pause_asked_for(headers))
        elif status == 404:
            fix = "Check that the server has this `model`, and that its address is right, with or without /v1."
        else:
            fix = "Check that `model` names a current model that can use tools."
        return BackendError(f"{problem} {fix}")

    def _words(self, said: str) -> str:
        """On one line, and without the key that some servers quote back."""
        if self.key:
            said = re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", said)
        return " ".join(said.split())[:500].rstrip(".")


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _bare(url: str) -> str:
    """The path counts, since gateways tell their customers apart by it."""
    return url.strip().rstrip("/").removesuffix("/v1")


def _pause_asked_for(headers: Mapping[str, str]) -> float | None:
    after = headers.get("retry-after", "")
    for text, unit in ((headers.get("retry-after-ms", ""), 0.001), (after, 1)):
        if re.fullmatch(r"[0-9]+\.?[0-9]*", text):
            return float(text) * unit
    with contextlib.suppress(ValueError):
        return max(0, parsedate_to_datetime(after).timestamp() - time())
    return None
