"""The form of what agents are told."""

import re

MAX_RESULT_CHARACTERS = 12_000


def clip(text: str, limit: int = MAX_RESULT_CHARACTERS) -> str:
    """Keep the start and the end, where commands and errors are."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit:,} characters cut ...]\n{text[-(limit // 2) :]}"


def inert(text: str, *tags: str) -> str:
    """Text from agents or their code can neither pass for adda's own note nor close the tag that it stands in."""
    return re.sub(rf"<(?=\s*/?\s*(?:{'|'.join(('adda-note', *tags))})\b)", "&lt;", text, flags=re.IGNORECASE)


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{inert(text, tag)}\n</{tag}>"


def note(text: str) -> str:
    return f"<adda-note>{inert(clip(text, 4000))}</adda-note>"
