"""The fold of what evaluations have cost, for the run and for each delegation's allowance."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from adda.events import DelegationStarted, Event, RunResumed, RunStarted


class Budget:
    """A trial reserves its cost when it starts and settles it when it ends, so `spent` includes running ones.

    `eval_budget` is what the user means to spend, and `eval_limit` is never passed. Nor is a delegation's allowance,
    which also covers the delegations that it makes.
    """

    def __init__(self) -> None:
        self.eval_budget: int | None = None
        self.eval_limit: int | None = None
        self.spent: float = 0
        self._allowances: dict[str, int] = {}
        self._used: dict[str, float] = {}
        # For each delegation, those whose allowance it spends: itself and those above it.
        self._payers: dict[str | None, tuple[str, ...]] = {None: ()}

    def apply(self, event: Event) -> None:
        """Takes the caps from the events that set them. The fold of trials calls `charge`, so rows are read once."""
        match event.kind:
            case DelegationStarted.kind:
                new = DelegationStarted.of(event)
                self._payers[new.id] = self._payers[new.parent]
                if new.allowance is not None:
                    self._allowances[new.id], self._used[new.id] = new.allowance, 0
                    self._payers[new.id] += (new.id,)
            case RunStarted.kind | RunResumed.kind:
                settings = RunStarted.of(event)
                self.eval_budget, self.eval_limit = settings.eval_budget, settings.eval_limit

    def charge(self, delegation: str | None, cost: float) -> None:
        """Reserve a trial's cost or, with the difference from that, settle it."""
        self.spent += cost
        for payer in self._payers[delegation]:
            self._used[payer] += cost

    @property
    def total(self) -> int | None:
        """What the run may plan to spend in all; None if nothing limits it."""
        return min((cap for cap in (self.eval_budget, self.eval_limit) if cap is not None), default=None)

    @property
    def is_spent(self) -> bool:
        """Whether `eval_budget` has been reached."""
        return self.eval_budget is not None and self.spent >= self.eval_budget

    @property
    def is_overspent(self) -> bool:
        """Whether `eval_budget` has been passed."""
        return self.eval_budget is not None and self.spent > self.eval_budget

    def left(self, delegation: str | None = None, *, keeping: int = 0) -> int | None:
        """How many more evaluations that delegation, or the run, may plan on; None if nothing limits them.

        `keeping` is how many of the run's own are kept back.
        """
        rooms = [room for room, _ in self._caps(delegation, True, keeping)]
        return max(0, math.floor(min(rooms))) if rooms else None

    def refusal(self, delegation: str | None, *, within_budget: bool = False, keeping: int = 0) -> str | None:
        """Why that delegation may start no further evaluation. With `within_budget`, `eval_budget` is a cap too."""
        for room, sentence in self._caps(delegation, within_budget, keeping):
            if room < 1:
                return f"{sentence()} Work with those on the record."
        return None

    def _caps(self, delegation: str | None, within: bool, keeping: int) -> Iterator[tuple[float, Callable[[], str]]]:
        """The room under each cap, and what an agent is told once there is none."""
        but = f", but for {keeping} kept to confirm the answer." if keeping else "."
        if (limit := self.eval_limit) is not None:
            yield limit - keeping - self.spent, lambda: f"The hard limit of {limit} (eval_limit) is reached{but}"
        if within and (budget := self.eval_budget) is not None:
            yield budget - keeping - self.spent, lambda: f"The budget of {budget} evaluations is spent{but}"
        for payer in self._payers[delegation]:
            allowed = self._allowances[payer]
            yield (
                allowed - self._used[payer],
                partial("The allowance of {}, {} in all, is spent.".format, payer, allowed),
            )
