"""Keeps a search from paying again for one design, where the evaluator rounds many proposals to it."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from random import Random

from adda.api.evaluator import Rounding
from adda.problem import Design, Space, design_key

# A proposal within this share of each range from an evaluated design is a test for noise, and means to repeat it.
_TWIN = 1e-6
# The reach of each try for a free design, as a share of the space. It grows slowly, so that a near one comes first.
_FIRST_REACH, _GROWTH = 1e-4, 1.05
# Enough to find the last free design among a few hundred.
_TRIES = 2000


class RoundedDesigns:
    """The designs of one space as an evaluator receives them, and how often each has been evaluated."""

    def __init__(self, rounding: Rounding, space: Space, seed: int) -> None:
        self._rounding, self._space, self._seed = rounding, space, seed
        self._evaluated = Counter[Hashable]()

    def round(self, design: Design) -> Design:
        """Raises ValueError, with the fix, if the evaluator can receive nothing like it."""
        return self._rounding(design, self._space)

    def note_result(self, design: Design) -> None:
        self._evaluated[design_key(design)] += 1

    def in_place_of(self, proposal: Design, pending: Sequence[Design]) -> Design | None:
        """The proposal, rounded. If that makes it a repeat, a free design near it; None if none is found."""
        rounded, under_way = self.round(proposal), set(map(design_key, pending))
        if rounded == proposal:
            return rounded
        key = design_key(rounded)
        if key not in under_way and self._evaluated[key] <= (1 if self._is_twin(proposal, rounded) else 0):
            return rounded
        random = Random(f"{self._seed} {self._evaluated.total() + len(pending)}")
        for near in self._around(proposal, random):
            if (key := design_key(near)) not in under_way and not self._evaluated[key]:
                return near
        return None

    def _is_twin(self, proposal: Design, rounded: Design) -> bool:
        moved = ((name, self._space[name].bounds) for name in proposal if proposal[name] != rounded[name])
        return all(abs(float(proposal[n]) - float(rounded[n])) <= _TWIN * (high - low) for n, (low, high) in moved)

    def _around(self, centre: Design, random: Random) -> Iterator[Design]:
        """Rounded designs ever farther from the centre, and at last anywhere in the space."""
        reach = _FIRST_REACH
        for _ in range(_TRIES):
            near = self._space.sample(random)
            for name, variable in self._space.items():
                if not variable.levels:
                    near[name] = float(centre[name]) + reach * (float(near[name]) - float(centre[name]))
                elif random.random() > reach:
                    near[name] = centre[name]
            with suppress(ValueError):
                yield self.round(self._space.admit(near))
            reach = min(1, reach * _GROWTH)
