"""What scores a design."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from adda.problem import Design, Space, Value
from adda.study.study import Study

Rounding = Callable[[Design, Space], Design]


@dataclass(frozen=True)
class Match:
    """A table's design, its outputs, and how far it lies from the design that was asked for.

    `measured` has the `n` and `spread` of each output that is the mean of several rows. None is unknown.
    """

    inputs: dict[str, Value]
    outputs: dict[str, Value]
    distance: float
    measured: dict[str, dict[str, Any]] | None = None


class Lookup(Protocol):
    """Designs that are already scored. `space` is what they span."""

    space: Space

    @property
    def designs(self) -> Sequence[Design]:
        """Each distinct design, without its outputs."""
        ...

    def nearest(self, design: Design) -> Match:
        """The nearest of them. Raises ValueError, with the fix, if no design can stand for this one."""
        ...


@dataclass(frozen=True)
class Description:
    """What the host must know of an evaluator without running it.

    `revision` changes whenever the same design could score differently. `hide` is kept from agents.
    `settings` is JSON, and is what `load` receives. With a `table`, the host answers from that and starts no worker.
    `python` is the interpreter that its workers need.

    `rounding(design, space)` is for an evaluator that cannot receive every value exactly. It gives the design of the
    space that will really be evaluated, which is the one that gates see and the record holds. It must leave its own
    results unchanged, and raises ValueError, with the fix, if there is no such design. The space may be empty.
    """

    outputs: Sequence[str]
    revision: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    hide: Sequence[Path] = ()
    evidence: str = "metered"
    table: Lookup | None = None
    python: str | None = None
    rounding: Rounding | None = None


class Evaluator(ABC):
    """A kind of evaluator. A study picks it with `evaluator: {<name>: <value>}`; `config` is that value's type."""

    name: str
    config: Any = str

    @abstractmethod
    def describe(self, study: Study, value: Any) -> Description:
        """Runs in the host. Raises `StudyError` if the study's settings are wrong."""

    def collect(self, settings: dict[str, Any], folder: Path) -> object:
        """For a resumed run: what an evaluation that was cut off would have returned, if its folder holds that."""
        return None

    @staticmethod
    def load(settings: dict[str, Any]) -> Callable[..., object]:
        """Runs once in each worker, and returns a function with one keyword argument for each input.

        The worker imports the module that defines this. To work under `evaluator.python`, where adda may not be
        installed, define it in a module that uses only the standard library.
        """
        raise NotImplementedError("this kind of evaluator has neither a load method nor a table")
