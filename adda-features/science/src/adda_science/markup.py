"""Putting text from users and models into Markdown."""

import re
from collections.abc import Iterable, Sequence


def literal(text: object) -> str:
    """One line that is shown as it was written, whatever it holds."""
    line = " ".join(str(text).split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    line = re.sub(r"[\\`*\[\]|~]|^[#+=-](?!\d)|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", lambda m: f"&#{ord(m[0])};", line)
    # MathJax reads the page after Markdown has, and pairs dollars unless each has an element of its own.
    return line.replace("$", "<span>&#36;</span>")


def prose(markdown: str) -> str:
    """Markdown that cannot hold HTML, fetch an image, or link to a script."""
    text = re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown).replace("![", "! [")
    return re.sub(r"\]([(:])(?!\s*(?:https?://|#))", "]\u200b\\1", text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, [":--"] * len(header), *([literal(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
