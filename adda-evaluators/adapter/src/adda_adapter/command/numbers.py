"""Reads one number from a solver's text: all of it, or not at all."""

from __future__ import annotations

import re

# Fortran writes 1.5D+03, and drops the letter from an exponent of three digits, as in 0.5771964-104.
_NO_LETTER = r"\d?\.\d+[-+][1-9]\d\d(?![\d.])"
_NUMBER = re.compile(rf"[-+]?(?:{_NO_LETTER}|(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE)
# What follows a number that goes on after a gap: "E+03", "x 10^3".
_EXPONENT = re.compile(r"\s*(?:[ed]\s*[-+\u2212]|[ed]\s*\d|[x*\u00d7\u00b7]\s*10)", re.IGNORECASE)
# A second number, perhaps after a separator or an operator. The unit "1/s" is none.
_ANOTHER = re.compile(r"\s*(?:\*\*|[-+\u2212*/^,.:='\u2019])?\s*(?!1/[^\W\d])[-+]?\.?\d")
# What follows the first digits of "1,5" or of "1 234.5".
_MORE_DIGITS = re.compile(r"[,'\u2019]\d|[ \u00a0\u2009\u202f]\d{3}(?!\d)")
_MINUS = ("-", "\u2212")


def whole_number(text: str) -> float | None:
    """The number that the text begins with, if only a unit or a remark follows it."""
    found = _NUMBER.match(text)
    if not found:
        return None
    rest = text[found.end() :]
    is_apart = not rest.lstrip(",;")[:1].strip()
    return _value(found[0]) if is_apart and not _EXPONENT.match(rest) and not _ANOTHER.match(rest) else None


def captured_number(match: re.Match[str], group: int) -> float | None:
    """The number in a group of a user's pattern, unless the line shows that it is only a part of one.

    Other numbers may stand beside it, as in a table, and may even touch it if they begin with a sign.
    """
    line, text = match.string, match[group].strip()
    start = line.index(text, match.start(group))
    end = start + len(text)
    found = _NUMBER.match(line, start)
    if not found or found.end() != end or _EXPONENT.match(line, end) or re.match(r"\.\d", line[end : end + 2]):
        return None
    if end == match.end() and text.lstrip("+-").isdigit() and _MORE_DIGITS.match(line, end):
        return None
    before = line[max(0, start - 3) : start]
    if text[0] in "+-":
        is_exponent = re.search(r"[\d.][eEdD]$", before) or (before[-1:].isdigit() and text[1:].isdigit())
        return None if is_exponent else _value(text)
    return None if before.endswith(_MINUS) or re.search(r"[\d.]([eEdD]?\+?)$", before) else _value(text)


def _value(number: str) -> float:
    return float(re.sub(r"d|(?<=\d)(?=[-+])", "e", number.lower()))
