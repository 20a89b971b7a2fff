"""Finds the numbers that a text states, and how precisely it states each."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

# "3,000" may be 2,899 rounded, but "100" is not 60.
_MOST_LOST_IN_ZEROS = 0.05
_PLAIN = str.maketrans("\u2212\u00a0\u2009\u202f\u00d7\u00b7", "-   xx")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_POWERS = {"k": 3, "thousand": 3, "million": 6, "billion": 9}
_NUMERAL = re.compile(
    r"""
    (?: # These have digits, and state no quantity: a date, a version, an address, a list's marker, a reference, a name.
        \d{4}-\d\d-\d\d | \d+(?:\.\d+){2,} | https?://\S+ | ^[ \t]*\d{1,2}[.)][ ] | \[\d+\]
      | (?:§|\#|\b(?:[Ff]igure|[Tt]able|[Ss]ection|[Ss]tep|[Pp]age)[ ])\d+(?:\.\d+)?
      | \d+(?:st|nd|rd|th|-?D)\b | \d+-[A-Z]+\d\w*
      | [A-Za-z_\u0370-\u03ff][A-Za-z0-9_]*(?:\^-?\d+|-\d+[A-Z]\w*)*
    )
    | (?P<whole>[1-9]\d{0,2}(?:[,' ]\d{3})+(?!\d) | \d+ | (?=\.\d)) (?:\.(?P<decimals>\d+))?
      (?: (?:[eE] | [ ]?[x*][ ]?10\^)(?P<exponent>[-+]?\d{1,3})
        | (?<=\b10)\^(?P<power>[-+]?\d{1,3})
        | (?P<word>k\b | [ ](?:thousand|million|billion)\b)
      )?
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Numeral:
    """A number as it was written, without its sign. `after` is the text that follows it.

    `rounding` is half of its last digit's place. `slack` is more if the zeros that it ends in may be rounding too.
    """

    text: str
    value: float
    rounding: float
    slack: float
    after: str

    def rounds(self, value: float) -> bool:
        """Whether it is that value, honestly rounded. The sign is ignored, since prose often puts it in words."""
        # The factor lets an exact half round either way in floating point.
        return math.isfinite(self.value) and abs(abs(value) - self.value) <= self.slack * (1 + 1e-6)


def numerals(text: str) -> Iterator[Numeral]:
    """In order. Digits that are part of a name, such as E17 or x1, are no number."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda raised: f"^{raised[0].translate(_RAISED)}", text.translate(_PLAIN))
    for found in _NUMERAL.finditer(text):
        if found["whole"] is None:
            continue
        whole, decimals = re.sub(r"\D", "", found["whole"]), found["decimals"] or ""
        exponent = int(found["exponent"] or _POWERS.get((found["word"] or "").strip(), 0))
        if found["power"]:
            whole, exponent = "1", int(found["power"])
        place = exponent - len(decimals)
        value, rounding = float(f"{whole}{decimals}e{place}"), float(f"0.5e{place}")
        zeros = 0 if decimals else len(whole) - len(whole.rstrip("0"))
        slack = max(rounding, min(float(f"0.5e{place + zeros}"), _MOST_LOST_IN_ZEROS * value))
        yield Numeral(found[0], value, rounding, slack, text[found.end() : found.end() + 40])
