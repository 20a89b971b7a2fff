"""The numbers in a summary that match nothing in the record, the brief or what features computed."""

import json
import re
from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

from adda.agents.context import LiveContext
from adda.problem.values import is_finite
from adda.record.describe import describe_record, describe_repeats
from adda.record.record import Record
from adda.record.trials import Result
from adda.record.views import ranges
from adda.tools.numerals import Numeral, numerals

_MOST_SHOWN = 12
# A reader can keep this many rows in mind. Among more, a match with an uncited row must be unlikely by chance.
_FEW_ROWS = 100
# Chance is judged over this many times a number's rounding. With the count below, it is about one in ten.
_NEIGHBOURHOOD, _MOST_NEIGHBOURS = 21, 2
# Failures and delegations can run to thousands, and all their numbers together would match anything.
_MOST_OF_A_KIND = 30
# The record does not count such things as "3 searches" or "2 other basins".
_SMALL_COUNT = 10
_THINGS = re.compile(r" (?:of\b|(?:(?:more|other|further|different|distinct|separate) )?[a-z]{3,}s\b)")
_PERCENT = re.compile(r" ?(?:%|per ?cent)")
_CONFIDENCE = re.compile(r" ?% (?:confiden|interval|CI\b|credib)")
_TIMES = re.compile(r" ?(?:x\b|times\b|-?fold\b)")
_SI_UNIT = re.compile(r" ?((?:[GMkmµu]?(?:g|m|N|Pa|Hz|W|V|A|s|J|F))|t|tonnes?)\b")


def doubts_about_numbers(ctx: LiveContext) -> list[str]:
    """One sentence for the lead and the reviewer, or none."""
    record = ctx.record
    quotable = (feature.quotable(record) for feature in ctx.host.plan.team.features if feature.quotable)
    if not (unmatched := unmatched_numbers(record.outcome.summary or "", record, quotable)):
        return []
    more = f"; and {len(unmatched) - _MOST_SHOWN} more" if len(unmatched) > _MOST_SHOWN else ""
    return [
        "These numbers in the summary match nothing in the record, the problem statement or what was computed from "
        f"them: {'; '.join(unmatched[:_MOST_SHOWN])}{more}. Each should be corrected, or come with its evaluation's "
        "id or with how it was worked out."
    ]


def unmatched_numbers(summary: str, record: Record, quotable: Iterable[str] = ()) -> list[str]:
    """Each as it was written. The numbers in `quotable` count as known."""
    if not (claims := [claim for claim in numerals(summary) if not _is_beside_the_point(claim)]):
        return []
    known = _KnownNumbers(summary, record, quotable)
    return list(dict.fromkeys(claim.text[:40] for claim in claims if not known.explain(claim)))


def _is_beside_the_point(claim: Numeral) -> bool:
    small_count = claim.text.isdecimal() and claim.value <= _SMALL_COUNT and _THINGS.match(claim.after)
    return bool(small_count or _CONFIDENCE.match(claim.after))


class _KnownNumbers:
    """What a summary may honestly state. Its subjects are the headline, each store's best and the rows it cites."""

    def __init__(self, summary: str, record: Record, quotable: Iterable[str]) -> None:
        self._record, evaluations, outcome = record, record.evaluations, record.outcome
        named = (evaluations.by_id.get(name) for name in dict.fromkeys(re.findall(r"\bE\d+\b", summary)))
        cited = [row for row in named if row]
        bests = (evaluations.best([store]) for store in evaluations.stores.values())
        subjects = [record.headline, *bests, *(evaluations.result(row.id) for row in cited if row.state == "ok")]
        self._subjects: list[Result] = [result for result in subjects if result]
        if record.headline:
            cited += evaluations.repeats_of(record.headline.id)[:_MOST_OF_A_KIND]
        problem = json.dumps(record.problem.as_config(), ensure_ascii=False)
        self._given = "\n".join([outcome.start.brief, *(said for _, said in outcome.clarifications), problem])
        reasons = list(dict.fromkeys(row.reason for row in evaluations.rows if row.reason))[:_MOST_OF_A_KIND]
        texts = [self._given, describe_record(record), *map(describe_repeats, self._subjects), *reasons, *quotable]
        # Printed side by side, "3 250" is two numbers and not one.
        texts += [text.replace(" ", "  ") for text in texts]
        self._facts = list(
            _numbers_in(
                [
                    [asdict(result) for result in self._subjects],
                    [[row.inputs, row.outputs] for row in cited],
                    [close.kept.headline for close in outcome.earlier if close.kept],
                    [numeral.value for text in texts for numeral in numerals(text)],
                    ranges(record),
                    self._leading_values(),
                ]
            )
        )

    def explain(self, claim: Numeral) -> bool:
        """The dearer tests come last."""
        if _PERCENT.match(claim.after):
            derived = [100 * share for share in (*self._shares(), *self._facts)]
        elif _TIMES.match(claim.after):
            derived = [ratio for a, b in self._comparisons if a and b for ratio in (a / b, b / a)]
        else:
            derived = [*(a - b for a, b in self._comparisons), *self._in_other_units(claim)]
        return (
            any(map(claim.rounds, (*self._facts, *derived)))
            or claim.value in self._counts
            or (claim.value > _FEW_ROWS and claim.slack > claim.rounding and claim.rounds(self._record.budget.spent))
            or self._is_some_rows(claim)
        )

    def _leading_values(self) -> list[float | None]:
        """The best value as it stood after each delegation."""
        evaluations = self._record.evaluations
        steps = evaluations.progress()
        ends = [max(row.ended or 0 for row in rows) for rows in evaluations.by_delegation.values() if rows]
        places = (bisect(steps, end, key=lambda step: step.seq) for end in ends[-_MOST_OF_A_KIND:])
        return [steps[place - 1].value for place in places if place]

    @cached_property
    def _counts(self) -> set[float]:
        record, evaluations = self._record, self._record.evaluations
        rows, states, budget = evaluations.rows, evaluations.states, record.budget
        feasible = sum(not evaluations.why_not_headline(row.id) for row in rows)
        repeats = sum(bool(row.repeats) for row in rows)
        counts = [len(rows), *states.values(), states["failed"] + states["timeout"], len(rows) - states["ok"]]
        counts += [feasible, states["ok"] - feasible, len(rows) - feasible, repeats, states["ok"] - repeats]
        counts += [len(made) for made in list(evaluations.by_delegation.values())[-_MOST_OF_A_KIND:] if made]
        counts += [sum(row.store == name for row in rows) for name in evaluations.stores]
        sizes = [store.size for store in evaluations.stores.values()]
        others = [len(evaluations.prior), len(record.delegations), budget.eval_limit, budget.left(), *sizes]
        return {count for count in (*counts, *others) if count}

    @cached_property
    def _comparisons(self) -> list[tuple[float, float]]:
        """Each output of the headline, paired with what a summary may compare it with."""
        if not (headline := self._record.headline):
            return []
        problem, rows = self._record.problem, self._record.evaluations.rows
        others = [*(result.outputs for result in self._subjects), rows[0].outputs]
        others += [{limit.column: limit.end} for limit in problem.limits]
        others += [it.kept.headline["outputs"] for it in self._record.outcome.earlier if it.kept and it.kept.headline]
        if problem.goal and (value := headline.value):
            # A figure of the brief may be today's design, if it is of the same order.
            given = (numeral.value for numeral in numerals(self._record.outcome.start.brief))
            others += [{problem.goal.column: each} for each in given if each / 3 < abs(value) < each * 3]
        pairs = ((own, other.get(name)) for name, own in headline.outputs.items() for other in others)
        return [(own, other) for own, other in pairs if is_finite(own) and is_finite(other) and own != other]

    def _shares(self) -> Iterator[float]:
        """Changes, fractions of a limit, scatter, and counts as parts of all the evaluations."""
        for own, other in self._comparisons:
            yield from ((own - other) / other, own / other) if other else ()
            yield from ((own - other) / own,) if own else ()
        yield from (result.spread / result.value for result in self._subjects if result.spread and result.value)
        if total := len(self._record.evaluations.rows):
            yield from (count / total for count in self._counts)

    def _in_other_units(self, claim: Numeral) -> list[float]:
        """2.9 kg for 2,899 g. A unit that the study itself uses is taken to be the record's."""
        unit = _SI_UNIT.match(claim.after)
        if not unit or re.search(rf"(?<![A-Za-z]){unit[1]}(?![A-Za-z])", self._given):
            return []
        own = _numbers_in([[result.inputs, result.outputs] for result in self._subjects])
        return [value * scale for value in own for scale in (1e-6, 1e-3, 1e3, 1e6) if claim.value]

    @cached_property
    def _every_value(self) -> list[float]:
        evaluations = self._record.evaluations
        parts = (
            part for rows in (evaluations.rows, evaluations.prior) for it in rows for part in (it.inputs, it.outputs)
        )
        return sorted({abs(value) for part in parts for value in part.values() if is_finite(value)})

    def _is_some_rows(self, claim: Numeral) -> bool:
        """Whether it is a value of a row that the summary does not cite."""
        evaluations, values = self._record.evaluations, self._every_value
        if len(evaluations.rows) + len(evaluations.prior) <= _FEW_ROWS:
            return any(map(claim.rounds, values))

        def within(reach: float) -> int:
            return bisect(values, claim.value + reach) - bisect_left(values, claim.value - reach)

        hits = within(claim.rounding)
        return hits > 0 and within(_NEIGHBOURHOOD * claim.rounding) - hits <= _MOST_NEIGHBOURS


def _numbers_in(data: Any) -> Iterator[float]:
    """The finite numbers in nested dicts and lists."""
    if isinstance(data, dict | list | tuple):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _numbers_in(inner)
    elif is_finite(data):
        yield data
