"""Tells from token counts that a server dropped part of the prompt and answered all the same.

Counts may also be rough, constant, or only of what was not cached. None of those may be taken for truncation, so a
low count alone proves nothing.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

# Real tokenizers take three to five characters of English, code or JSON to the token, and fewer of anything else.
_MOST_CHARACTERS_PER_TOKEN = 6
_FALL = 0.75
# Ollama reports its window, or half of it, to within a few tokens.
_WINDOWS = frozenset(2**power + offset for power in range(9, 21) for offset in range(-1, 4))


class Count(NamedTuple):
    """A prompt's size, and the tokens that the server said it had."""

    characters: int
    tokens: int

    @property
    def is_plausible(self) -> bool:
        return self.characters <= _MOST_CHARACTERS_PER_TOKEN * self.tokens


def characters(prompt: object) -> int:
    """Padding and rules are left out, since one token can hold dozens of their characters."""
    return len(re.sub(r"(\\n|.)\1{3,}", r"\1", json.dumps(prompt, ensure_ascii=False, separators=(",", ":"))))


def is_truncated(now: Count, earlier: Sequence[Count]) -> bool:
    """`earlier` are this conversation's counts so far. Its prompt only grows."""
    if len(earlier) >= 2 and earlier[0].tokens < earlier[1].tokens and all(c.is_plausible for c in earlier[:2]):
        # This server counts whole prompts, so its count has no reason to fall, or to stall while the prompt grows.
        peak, first = max(count.tokens for count in earlier), earlier[0]
        expected = first.tokens * now.characters / first.characters
        return now.tokens <= peak and now.tokens < _FALL * max(peak, expected)
    return now.tokens in _WINDOWS and not now.is_plausible and all(count.is_plausible for count in earlier)
