"""For programs that read runs: the parts of a `Record`, and ways to find and follow runs."""

from adda.record.breakdown import why_broken
from adda.record.budget import Budget
from adda.record.closes import Close
from adda.record.confirmation import left_to_search, reserve
from adda.record.delegations import Delegation
from adda.record.evaluations import Evaluations
from adda.record.outcome import Outcome
from adda.record.trials import Prior, Result, Store, Trial, Where
from adda.run.folder import find_runs
from adda.run.stored import Follower

__all__ = [
    "Budget",
    "Close",
    "Delegation",
    "Evaluations",
    "Follower",
    "Outcome",
    "Prior",
    "Result",
    "Store",
    "Trial",
    "Where",
    "find_runs",
    "left_to_search",
    "reserve",
    "why_broken",
]
