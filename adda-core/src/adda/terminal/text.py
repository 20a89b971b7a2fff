"""Text from models and users, made safe for a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without the control characters that would act on a terminal."""
    return _CONTROLS.sub("", text)


def one_line(text: str, width: int = 110) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else f"{line[: width - 3]}..."
