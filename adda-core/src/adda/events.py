"""The events of a run's record. Each class is one kind, and its fields are that event's data.

Runs that are already stored lack whatever is added later, so a new field must have a default.
"""

from dataclasses import MISSING, dataclass, field, fields
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple, Self, dataclass_transform

from adda.problem import Value

FORMAT = 2
DEFAULT_STORE = "default"
# The origins of the trials that the host makes itself: to confirm the answer, and to see if the evaluator still works.
CONFIRMATION, HEALTH_CHECK = "confirmation", "health check"
Status = Literal["RUNNING", "GATED", "UNGATED", "FAILED"]
Position = Literal["entry", "worker", "reviewer", "advisor"]
Effect = Literal["refuse", "hold", "note"]


class Event(NamedTuple):
    """One entry of the record. `seq` is its line, from 1, and `time` is in seconds since the epoch."""

    seq: int
    time: float
    kind: str
    data: dict[str, Any]


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class EventData:
    """The typed data of one kind of event, as in `class Noted(EventData, kind="my.noted")`, with fields for JSON."""

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        dataclass(cls, eq=False, repr=False)

    @classmethod
    def of(cls, event: Event) -> Self:
        """The data of an event of this kind. Fields that this class does not know are ignored."""
        try:
            return cls(**event.data)
        except TypeError:
            known = {each.name for each in fields(cls)}  # type: ignore[arg-type]
            return cls(**{name: value for name, value in event.data.items() if name in known})

    def as_dict(self) -> dict[str, Any]:
        """The data as the record holds it: without the optional fields that are None."""
        kind = type(self)
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None or getattr(kind, name, MISSING) is not None
        }

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class RunStarted(EventData, kind="run.started"):
    """The run began, with these settings. `overrides` pairs each one with what config.yaml said at the time."""

    format: int
    study: str
    brief: str
    graph: str
    entry: str
    reviewer: str | None
    edges: list[list[str]]
    players: dict[str, str]
    features: list[str]
    features_off: list[str]
    gates: list[str]
    closing_gates: list[list[str]]
    sandbox: str
    caveats: list[str]
    evaluator: str | None
    workers: int
    executor: str | None
    funnel: list[str]
    seed: int
    budget: float | None
    eval_budget: int | None
    eval_limit: int | None
    budget_usd: float | None
    overrides: dict[str, list[Any]]
    verifying_gates: list[str] = field(default_factory=list)
    optimisers: list[str] = field(default_factory=list)
    deterministic: bool = False


class RunResumed(RunStarted, kind="run.resumed"):
    """The run was taken up again. `changed` names the settings that differ from before."""

    changed: list[str] = field(default_factory=list)


class RunStopping(EventData, kind="run.stopping"):
    """`adda stop` was heard, and no further evaluation starts."""


class RunEnded(EventData, kind="run.ended"):
    """The run got its status."""

    status: Status
    reason: str


class ProblemDeclared(EventData, kind="problem.declared"):
    """From here on, every result is judged by this problem, which is shaped as in config.yaml."""

    by: str
    problem: dict[str, Any]


class StoreDeclared(EventData, kind="store"):
    """A store got its evaluator, or a new revision of it. A table has `size` and `space`, an agent's a `loader`."""

    name: str
    evidence: str
    revision: str
    inputs: list[str]
    outputs: list[str]
    size: int | None = None
    space: dict[str, dict[str, Any]] | None = None
    loader: dict[str, Any] | None = None


class SourcesNoted(EventData, kind="evaluator.sources"):
    """More is known of the files of the user's evaluator, by their names in the study.

    `label` is the digest of its settings. `listed` has the digests of its code and `evaluator.files`, and `read` those
    of other files that it was seen to read. What it has `written` is no part of it.
    """

    label: str | None = None
    listed: dict[str, str] | None = None
    read: dict[str, str] | None = None
    written: list[str] | None = None


class PriorRead(EventData, kind="prior"):
    """Rows of earlier work were read, each as its inputs and its outputs. They replace any from the same source."""

    source: str
    rows: list[Any]


class _Frequent:
    """For the kinds that make up nearly all of a large record. Their data is used as it is, and not copied."""

    @classmethod
    def of(cls, event: Event) -> Self:
        """An absent field falls back on the class's default, so none may need a factory."""
        data = object.__new__(cls)
        data.__dict__ = event.data
        return data


class EvaluationStarted(_Frequent, EventData, kind="evaluation.started"):
    """A trial began, and its `cost` was reserved. `origin` is the tool that asked for it.

    In a lookup, `inputs` is the table's own design, which lay at `distance` from the `query`.
    """

    id: str
    store: str
    revision: str
    delegation: str | None
    replicate: bool
    inputs: dict[str, Value]
    origin: str | None = None
    cost: float = 1
    query: dict[str, Value] | None = None
    distance: float | None = None


class EvaluationEnded(_Frequent, EventData, kind="evaluation.ended"):
    """A trial ended. `cost`, if given, replaces what was reserved. `nonfinite` holds the outputs that JSON cannot.

    Of a failure, `reason` is for people. `error` is the class of the exception, and `message` is its text alone.
    In a lookup, `measured` has the `n` and `spread` of each output that is the mean of several rows of the table.
    """

    id: str
    state: str
    outputs: dict[str, Any] | None = None
    nonfinite: dict[str, str] | None = None
    units: dict[str, str] | None = None
    artifacts: dict[str, str] | None = None
    seconds: float | None = None
    cost: float | None = None
    reason: str | None = None
    error: str | None = None
    message: str | None = None
    measured: dict[str, dict[str, Any]] | None = None


class DesignTested(EventData, kind="evaluation.confirmation"):
    """The host tried to confirm the design of this row. `needed` is how many more evaluations should settle it.

    A statistical test that failed `counts`: each later one is allowed less risk.
    """

    id: str
    confirmed: bool
    needed: int | None
    counts: bool = False


class DelegationStarted(EventData, kind="delegation.started"):
    """One agent gave another a task. `allowance` caps its evaluations, and `args` holds what gates added."""

    id: str
    parent: str | None
    source: str
    target: str
    intent: str
    args: dict[str, Any]
    store: str = DEFAULT_STORE
    allowance: int | None = None


class DelegationEnded(EventData, kind="delegation.ended"):
    """A delegation ended, with its report or the cause of its failure."""

    id: str
    state: Literal["finished", "failed", "cancelled"]
    summary: str


class SessionStarted(EventData, kind="session.started"):
    """An agent began a session, whose transcript has this `name`."""

    name: str
    agent: str
    position: Position


class SessionEnded(EventData, kind="session.ended"):
    """That session ended."""

    name: str


class ToolCalled(EventData, kind="tool"):
    """An agent called a tool, with valid arguments."""

    session: str
    name: str


class CodeRan(EventData, kind="code.ran"):
    """An agent's script ended. `exit_code` is None if it ran out of time."""

    delegation: str | None
    script: str
    exit_code: int | None


class ModelCalled(EventData, kind="usage"):
    """What one model call used. None is unknown."""

    agent: str
    model: str
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cache_write_tokens: int | None


class DollarsReserved(EventData, kind="usage.reserved"):
    """The most that the next model call could cost was set aside from `budget_usd`."""

    usd: float


class DollarsSettled(EventData, kind="usage.settled"):
    """That call's real cost replaced the reservation with this `seq`."""

    reservation: int
    usd: float


class GateRuled(EventData, kind="gate"):
    """A gate objected or, on the closing ladder, passed."""

    name: str
    on: str
    ruling: Effect | Literal["pass"]
    message: str | None


class Rung(StrEnum):
    """The steps of the closing ladder that come before the review, in order."""

    IN_FLIGHT = "in flight"
    INTERVIEW = "exit interview"
    REQUEST = "request"
    DONE_GATES = "Done gates"
    SECOND_CALL = "two-shot"
    CLOSE_GATES = "close gates"


class CloseRequested(EventData, kind="close.requested"):
    """The entry agent asked to close. `deliverables` has each file's SHA-256, and `args` what gates added to Done."""

    summary: str
    headline: str | None
    deliverables: dict[str, str]
    args: dict[str, Any]


class CloseDeclined(EventData, kind="close.declined"):
    """That rung of the closing ladder objected."""

    rung: Rung
    message: str


class CloseKept(EventData, kind="close.kept"):
    """Before a resume, the closed run was copied to `folder`. `files` has the SHA-256 of each file there.

    `headline` is as in its status, and `result` and `design` are that headline in words.
    """

    folder: str
    files: dict[str, str]
    headline: dict[str, Any] | None = None
    result: str | None = None
    design: str | None = None


class ReviewEnded(EventData, kind="review.ended"):
    """A closing review ended. `verdict` is None if the reviewer gave none that stands."""

    verdict: str | None
    findings: list[str]
    reviewed_by: str


class Retrospective(EventData, kind="retrospective"):
    """An agent's exit interview."""

    agent: str
    delegation: str | None
    least_sure: str | None
    friction: str | None


class Diagnostic(EventData, kind="diagnostic"):
    """A row of debug/diagnostics.jsonl."""

    event: str
    message: str
    agent: str
    delegation: str | None
    details: dict[str, Any] = field(default_factory=dict)


class Clarification(EventData, kind="clarification"):
    """The user answered a question about the brief."""

    question: str
    answer: str


class Published(EventData, kind="published"):
    """A file of the run was named for the closing summary."""

    label: str
    path: str


# Taken here, before any plugin can have added a class.
_CORE_PREFIXES = frozenset(each.kind.partition(".")[0] for each in EventData.__subclasses__())


def is_cores(kind: str) -> bool:
    """Whether only core may append an event of this kind."""
    return kind.partition(".")[0] in _CORE_PREFIXES
