"""What it takes to confirm a design, and which designs are worth the attempt."""

import math

from adda.problem.confidence import allowed_risk, estimates, evaluations_to_settle, risk
from adda.problem.repeats import Repeats
from adda.problem.scoreboard import Scoreboard

# How many standard deviations inside a noisy limit a design should lie. Nine in ten then pass their first test.
MARGIN = 1.5
# The fresh evaluations of a noisy design: the fewest that give a useful interval, and a first test of noisy limits.
FEWEST_FRESH, FIRST_TEST = 4, 7
# Where noise moves no output by more than this share of it, neither can the luck of the choice.
_NEGLIGIBLE = 1e-3
# Two results that agree beside a glitch might still be chance, if an output takes only a few values.
_AGREEING_BESIDE_A_GLITCH = 3


def fresh_results(repeats: Repeats) -> int:
    """How many of the design's results came after it was chosen."""
    return sum(sample.fresh for sample in repeats.kept)


def still_needed(board: Scoreboard, repeats: Repeats, earlier_tests: int) -> int | None:
    """How many more evaluations should confirm this design: 0 if it is confirmed, and None if none would."""
    problem = board.problem
    if repeats.violations and not (repeats.noisy and fresh_results(repeats) < FEWEST_FRESH):
        return None
    if not repeats.noisy and (not board.noisy or repeats.n >= FEWEST_FRESH):
        # Readings with few digits may agree by chance, so the noise of other designs counts.
        if board.noisy and _shortfall(board, repeats, board.noise(), MARGIN):
            return None
        return max(0, (_AGREEING_BESIDE_A_GLITCH if repeats.set_aside else 2) - repeats.n)
    known = estimates(repeats, problem.columns or repeats.means)
    negligible = all(
        it.interval[1] - it.mean <= _NEGLIGIBLE * (abs(it.mean) + _NEGLIGIBLE * board.usual_size(column))
        for column, it in known.items()
    )
    if known and negligible and not repeats.violations and risk(problem, known) <= allowed_risk(earlier_tests):
        return 0
    if repeats is board.disputed:
        return 1
    if repeats.violations:
        return None
    if (fresh := fresh_results(repeats)) < FEWEST_FRESH:
        return (FIRST_TEST if has_noisy_limits(board) else FEWEST_FRESH) - fresh
    if risk(problem, known) <= allowed_risk(earlier_tests):
        return 0
    # Just enough would fail half of the time, and each further test is allowed less risk.
    more = evaluations_to_settle(problem, known, allowed_risk(earlier_tests + 1))
    return None if more is None else math.ceil(1.5 * more)


def has_noisy_limits(board: Scoreboard) -> bool:
    noise = board.noise()
    return any(limit.column in noise for limit in board.problem.limits)


def kept_back(board: Scoreboard, budget: int) -> int:
    """How many evaluations of a budget a search should leave for confirming its answer."""
    if not board.noisy:
        # Where one result has failed to repeat, the answer's may too.
        glitched = any(each.set_aside or each.noisy for each in board.repeated)
        return 1 + _AGREEING_BESIDE_A_GLITCH if glitched else 1
    if not has_noisy_limits(board):
        return FEWEST_FRESH + 1
    # Enough for a second design, should the first fail its test.
    return min(max(FIRST_TEST + 1, budget // 3), 3 * FIRST_TEST)


def worth_confirming(board: Scoreboard) -> list[Repeats]:
    """Feasible designs: first the best of those that seem far enough inside the noisy limits, and then the safest."""
    noise = board.noise() if board.noisy else {}
    # So few results may have been lucky, so they must show more of a margin.
    return sorted(board.feasible(), key=lambda each: _shortfall(board, each, noise, MARGIN + 1 / math.sqrt(each.n)))


def _shortfall(board: Scoreboard, repeats: Repeats, noise: dict[str, float], margin: float) -> float:
    """By how many standard deviations a design lacks this margin from the noisy limits."""
    limits = (limit for limit in board.problem.limits if limit.column in noise)
    return max([0, *(margin - it.slack(float(repeats.means[it.column])) / noise[it.column] for it in limits)])
