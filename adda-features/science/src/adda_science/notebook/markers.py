"""The lines `REPRODUCED: <number>` and `CLAIMED_HEADLINE: <number>`, and whether they agree."""

import re
from collections.abc import Mapping
from decimal import Decimal

from adda import Record
from adda.formatting import number

_MARKER = re.compile(r"\b(REPRODUCED|CLAIMED_HEADLINE)[ \t]*:[ \t*`]*(.*)")
_NUMBER = re.compile(r"(?:np\.\w+\()?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)(?![\d,]?\d)")


def agrees(claim: Decimal, truth: Decimal) -> bool:
    """Within 0.1%, or within the claim's own rounding if that is no more than 5%."""
    rounding = Decimal(10) ** int(claim.as_tuple().exponent) / 2
    return abs(claim - truth) <= max(abs(truth) / 1000, min(rounding, abs(truth) / 20))


def contradiction(texts: Mapping[str, str], record: Record) -> str | None:
    """`texts` holds what each cell shows, by name."""
    found = []
    for cell, text in texts.items():
        for marker, rest in _MARKER.findall(text):
            if not (figure := _NUMBER.match(rest.replace("\u2212", "-"))):
                return f'cell "{cell}" shows "{marker}: {rest[:40]}". A plain number must follow the colon.'
            found.append((marker, Decimal(figure[1]), f'cell "{cell}" shows {marker}: {figure[1]}'))
    objective, headline = record.problem.objective, record.headline
    for marker, shown, said in found:
        if objective and not headline:
            return f"{said}, but no design counts, so there is no headline. Remove that line."
        if headline and headline.value is not None and not agrees(shown, Decimal(headline.value)):
            return f"{said}, but the headline, {headline.id}, has {number(headline.value)}. Compute it from the record."
        for other, computed, also_said in found if marker == "CLAIMED_HEADLINE" and not objective else ():
            if other == "REPRODUCED" and not agrees(shown, computed):
                return f"{said}, but {also_said}. Make the claim match what is computed."
    return None
