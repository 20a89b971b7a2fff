"""What chooses the next design of a search."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adda.problem import Design, Outputs, Problem


@dataclass(frozen=True)
class Setup:
    """What an optimiser is made with. The problem always has a space and a goal.

    Where the evaluator is a table, only its `candidates` can be evaluated. `prior` holds the inputs and outputs of
    earlier work, which may guide the search and may be wrong.
    """

    problem: Problem
    seed: int = 0
    candidates: Sequence[Design] | None = None
    prior: Sequence[tuple[Design, Outputs]] = ()


@dataclass(frozen=True)
class Request:
    """A search's request for one design. It has had `asked` so far, and wants `remaining` more, this one included.

    `pending` holds every design of the store that is queued or running, whoever asked for it. With `explore`, the
    search wants other basins tried.
    """

    remaining: int
    asked: int = 0
    pending: Sequence[Design] = ()
    explore: bool = False


class Optimiser(ABC):
    """Chooses designs for one store. Its methods are called one at a time, on a thread, so they may take long."""

    @abstractmethod
    def ask(self, request: Request) -> Design | None:
        """A design of the space that is not pending, in plain Python values; None if there is none left."""

    @abstractmethod
    def tell(self, design: Design, outputs: Outputs | None) -> None:
        """One result, whoever asked for it; None if the design failed. It lies in the space, and may be a repeat."""

    def recommend(self) -> Sequence[Design]:
        """Under noise: evaluated designs that are likely the best, and `MARGIN` deviations inside each noisy limit."""
        return ()

    def report(self) -> Sequence[str]:
        """Sentences for the agent on what the search has learnt."""
        return ()


@dataclass(frozen=True)
class OptimiserFactory:
    """A named way to make an `Optimiser`. `create` may be the class itself. `purpose` is for `adda plugins`."""

    name: str
    create: Callable[[Setup], Optimiser]
    purpose: str = ""
