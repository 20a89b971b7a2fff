"""What the record holds of evaluations: trials, the stores that they belong to, and the designs that they score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from adda.problem import Bound, Scalar, Space, Value

LOOKUP, AGENT_WRITTEN, SELF_REPORTED = "lookup", "agent-written", "self-reported"
# The class of the error that a worker reports when an evaluator returns something other than its outputs.
WRONG_SHAPE = "WrongShape"
_DOUBT = {AGENT_WRITTEN: 1, SELF_REPORTED: 2}
Where = dict[str, Bound | Scalar]


@dataclass(slots=True)
class Trial:
    """One design on its way to a result: a row of the record, from the moment that it leaves the meter's queue.

    It began at `seq` on the record, and `state` is "running" until `ended`. `origin` is the tool that asked for it.
    `repeats` is the id of an earlier `ok` trial of the same design. The rest is as in its two events.
    """

    id: str
    seq: int
    store: str
    revision: str
    delegation: str | None
    origin: str | None
    cost: float
    inputs: dict[str, Value]
    replicate: bool
    query: dict[str, Value] | None
    distance: float | None
    state: str = "running"
    ended: int | None = None
    outputs: dict[str, Value] = field(default_factory=dict)
    repeats: str | None = None
    reason: str | None = None
    error: str | None = None
    seconds: float | None = None
    measured: dict[str, dict[str, Any]] | None = None

    @property
    def has_failed(self) -> bool:
        """Whether the design itself gave no outputs. An interruption or an outage says nothing of the design."""
        return self.state in ("failed", "timeout")

    def get(self, column: str) -> Value | None:
        """The value of an output or an input."""
        return self.outputs.get(column, self.inputs.get(column))

    def matches(self, where: Mapping[str, Bound | Value]) -> bool:
        """Whether each named column lies in its bound, or equals its value."""
        return all(
            wanted.holds(self.get(column)) if isinstance(wanted, Bound) else self.get(column) == wanted
            for column, wanted in where.items()
        )


@dataclass(frozen=True)
class Result:
    """A design, judged by the mean of its `n` evaluations. `spread` is the standard deviation of its `value`.

    `noisy` is whether they differed in any output that the problem reads. Once the host has confirmed such a design,
    only its own fresh evaluations count, and `intervals` has the 95% interval of each noisy output. For a table's
    design these are of its rows, and `measured` has the `n` and `spread` of each output that several of them give.
    """

    id: str
    store: str
    evidence: str
    value: float | None
    n: int
    spread: float | None
    inputs: dict[str, Value]
    outputs: dict[str, Value]
    noisy: bool = False
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    measured: dict[str, dict[str, Any]] | None = None


@dataclass(frozen=True)
class Store:
    """The trials of one evaluator, and that evaluator as it now stands. Agents know a store as a namespace.

    A table has a `size` and the `space` that it spans. An agent's evaluator has the `loader` that starts it again.
    """

    name: str
    evidence: str
    revision: str
    inputs: list[str]
    outputs: list[str]
    size: int | None
    space: Space
    loader: dict[str, Any] | None

    @property
    def doubt(self) -> int:
        """0 for the user's evaluator, 1 for an agent's, and 2 for an agent's word."""
        return _DOUBT.get(self.evidence, 0)

    @property
    def is_users(self) -> bool:
        """Whether the user supplied its evaluator."""
        return not self.doubt


@dataclass(frozen=True)
class Prior:
    """A row from an earlier table or run. It may guide a search, and is never evidence."""

    source: str
    inputs: dict[str, Value]
    outputs: dict[str, Value]
