"""Which values the placeholders of a command can write exactly. This runs in the host."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context, Decimal

from adda.problem import Design, Space, Value, Variable
from adda_adapter.command.solver import PLACEHOLDER

# CalculiX reads this many characters of a number, and drops the rest without a word.
DEFAULT_WIDTH = 20
# A format resolves a range if no value moves by more than this share of it. That takes six values or so.
_LARGEST_MOVE = 0.1
# How many steps of a range are tried. It is prime, so that they do not all fall on round numbers.
_PROBES = 23
# Python's format specification: [[fill]align][sign][z][#][0][width][grouping][.precision][type].
_SPEC = re.compile(r"(?:.?[<>=^])?[-+ ]?z?#?0?(?P<width>\d*)[,_]?(?P<precision>\.\d+)?(?P<type>.?)", re.DOTALL)
_EXPONENT = re.compile(r"[eEdD][-+]?\d+")
_DECIMALS = Context(prec=400)


@dataclass(frozen=True)
class Placeholder:
    """One `{{name:spec}}`. `beside` counts the characters that join its number, such as the sign in `-{{load}}`."""

    name: str
    spec: str
    beside: int

    def __str__(self) -> str:
        return "{{" + self.name + (f":{self.spec}" if self.spec else "") + "}}"

    def _part(self, name: str) -> str:
        found = _SPEC.fullmatch(self.spec)
        return (found[name] or "") if found else ""

    def text(self, value: Value) -> str:
        try:
            return format(value, self.spec)
        except (ValueError, TypeError, OverflowError):
            raise ValueError(f"{self} is no Python format for {value!r}. Write one such as 10.3e, or none.") from None

    def width(self, value: Value) -> float:
        """The most characters that it may write. A format that gives a precision and no width has no limit."""
        if width := self._part("width"):
            return int(width)
        return math.inf if self._part("precision") or isinstance(value, str) else DEFAULT_WIDTH - self.beside

    def fits(self, value: Value) -> bool:
        return len(self.text(value)) <= self.width(value)

    @property
    def has_fixed_digits(self) -> bool:
        """Whether a rounder value is written no shorter."""
        return self._part("type").lower() in ("d", "e", "f", "%")

    def is_exact(self, value: Value) -> bool:
        """Whether what it writes, read again, is this value."""
        text, kind = self.text(value), self._part("type")
        if isinstance(value, str):
            return value in text
        if isinstance(value, int) and kind.lower() not in ("e", "f", "g", "%"):
            return True
        digits = format(value, self._part("precision") + kind.replace("n", "g"))
        return float(Decimal(digits[:-1]).scaleb(-2) if kind == "%" else digits) == value


class Placeholders:
    """All the placeholders in a command's templates and words. One input may have several."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_name: dict[str, list[Placeholder]] = {}
        for placeholder in dict.fromkeys(each for text in texts for each in _placeholders_in(text)):
            self._by_name.setdefault(placeholder.name, []).append(placeholder)

    @property
    def names(self) -> list[str]:
        return sorted(self._by_name)

    def round_design(self, design: Design, space: Space) -> Design:
        """The nearest design of the space that is written exactly. Raises ValueError, with the fix."""
        return {name: _written(value, self._by_name.get(name, []), space.get(name)) for name, value in design.items()}

    def check(self, space: Mapping[str, Variable]) -> None:
        """Raises ValueError, with the fix, if a format cannot hold or resolve its variable's values."""
        for name, variable in space.items():
            placeholders = self._by_name.get(name, [])
            for value in variable.choices or _across(variable):
                written = _written(value, placeholders, variable)
                if written != value and abs(_share(variable, written) - _share(variable, value)) > _LARGEST_MOVE:
                    raise _too_coarse(value, placeholders, variable)


def _placeholders_in(text: str) -> Iterator[Placeholder]:
    for found in PLACEHOLDER.finditer(text):
        sign = 1 if text.endswith(("-", "+"), 0, found.start()) else 0
        exponent = _EXPONENT.match(text, found.end())
        yield Placeholder(found[1], found[2] or "", sign + (len(exponent[0]) if exponent else 0))


def _written(value: Value, placeholders: Sequence[Placeholder], variable: Variable | None) -> Value:
    """The nearest value of the variable that every placeholder writes exactly."""
    for candidate, may_shorten in _roundings(value):
        if variable and variable.admit(candidate) is None:
            continue
        if not all(each.is_exact(candidate) for each in placeholders):
            continue
        too_wide = [each for each in placeholders if not each.fits(candidate)]
        if not too_wide:
            if variable and variable.choices and candidate != value:
                break
            return candidate
        if not may_shorten or any(each.has_fixed_digits for each in too_wide):
            raise _too_wide(candidate if too_wide[0].fits(value) else value, too_wide[0])
    if too_wide := [each for each in placeholders if not each.fits(value)]:
        raise _too_wide(value, too_wide[0])
    raise _too_coarse(value, placeholders, variable)


def _roundings(value: Value) -> Iterator[tuple[Value, bool]]:
    """The value, then its two neighbours at each coarser decimal place, the nearer first.

    With each comes whether it may lose another digit to fit a field. A float may, down to its first.
    """
    yield value, isinstance(value, float)
    if isinstance(value, str | bool):
        return
    exact = Decimal(repr(value))
    last_place = int(exact.as_tuple().exponent)
    for place in range(last_place + 1, max(exact.adjusted() + 1, 0) + 1):
        step, ways = Decimal(1).scaleb(place), (ROUND_HALF_EVEN, ROUND_DOWN, ROUND_UP)
        for near in dict.fromkeys(exact.quantize(step, way, _DECIMALS) for way in ways):
            if math.isfinite(near):
                # Adding zero turns -0.0 into 0.0.
                yield type(value)(near) + 0, isinstance(value, float) and place < exact.adjusted()


def _too_wide(value: Value, placeholder: Placeholder) -> ValueError:
    width = placeholder.width(value)
    fitting = Placeholder(placeholder.name, f"{width}", 0)
    fix = f"Write {fitting}, which keeps as many digits as fit, or give" if placeholder.has_fixed_digits else "Give"
    wrote = f'{placeholder} writes {value!r} as "{placeholder.text(value)}", which is over {width} characters.'
    return ValueError(f"{wrote} {fix} it a wider field.")


def _too_coarse(value: Value, placeholders: Sequence[Placeholder], variable: Variable | None) -> ValueError:
    coarse = next((each for each in placeholders if not each.is_exact(value)), placeholders[0])
    shown = f"{value:.6g}" if isinstance(value, float) and not (variable and variable.choices) else repr(value)
    wrote = f'{coarse} writes {shown} as "{coarse.text(value).strip()}"'
    needed = f", which is too coarse for {variable}" if variable else ""
    return ValueError(f"{wrote}{needed}. Give it more digits, or list the values that you mean as choices.")


def _across(variable: Variable) -> Iterator[Value]:
    """The ends of a range, and values spread evenly between them on its own scale."""
    low, high = variable.bounds
    shares = (step / _PROBES for step in range(1, _PROBES))
    between = (low ** (1 - s) * high**s if variable.log else low * (1 - s) + high * s for s in shares)
    for value in (low, high, *between):
        inside = min(max(value, low), high)
        yield round(inside) if variable.type == "integer" else inside


def _share(variable: Variable, value: Value) -> float:
    """How far along its range a value lies, on the variable's own scale."""
    low, high, at = map(math.log if variable.log else float, (*variable.bounds, float(value)))
    return (at - low) / (high - low)
