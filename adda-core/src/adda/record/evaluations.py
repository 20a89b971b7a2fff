"""The fold of evaluations, and the one definition of which design counts and which is best."""

import heapq
import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from adda.api.errors import Refusal, suggest
from adda.record.chain import Event
from adda.study.objective import Bound, Objective
from adda.study.space import Scalar, Value

DEFAULT_STORE = "default"
AGENT_WRITTEN, SELF_REPORTED = "agent-written", "self-reported"
_DOUBT = {AGENT_WRITTEN: 1, SELF_REPORTED: 2}
Where = dict[str, Bound | Scalar]


@dataclass(slots=True)
class Evaluation:
    """One call of an evaluator. `repeats` is the id of an earlier `ok` evaluation of the same design.

    In a lookup, `inputs` is the table's own design, which lay at `distance` from the `query`.
    """

    id: str
    seq: int
    store: str
    revision: str
    delegation: str | None
    inputs: dict[str, Value]
    replicate: bool
    query: dict[str, Value] | None = None
    distance: float | None = None
    repeats: str | None = None
    state: str = "running"
    outputs: dict[str, Value] = field(default_factory=dict)
    reason: str | None = None
    seconds: float | None = None

    def get(self, column: str) -> Value | None:
        return self.outputs.get(column, self.inputs.get(column))

    def matches(self, where: Mapping[str, Bound | Value]) -> bool:
        """Whether each named column lies in its bound, or equals its value."""
        return all(
            wanted.holds(self.get(column)) if isinstance(wanted, Bound) else self.get(column) == wanted
            for column, wanted in where.items()
        )


@dataclass(frozen=True)
class Result:
    """A design, judged by the mean of its `n` evaluations. `spread` is their standard deviation."""

    id: str
    store: str
    evidence: str
    value: float | None
    n: int
    spread: float | None
    inputs: dict[str, Value]
    outputs: dict[str, Value]


@dataclass(frozen=True)
class Store:
    """An evaluator as it now stands.

    A table has a `size` and the `space` that it spans. An agent's evaluator has the `loader` that starts it again.
    """

    name: str
    evidence: str
    revision: str
    inputs: list[str]
    outputs: list[str]
    size: int | None = None
    space: dict[str, dict[str, Any]] | None = None
    loader: dict[str, Any] | None = None

    @property
    def is_users(self) -> bool:
        return self.evidence not in _DOUBT


@dataclass(frozen=True)
class Prior:
    """A row from an earlier table or run. It may guide a search, and is never evidence."""

    source: str
    inputs: dict[str, Value]
    outputs: dict[str, Value]


class Step(NamedTuple):
    """When `row` ended, at `seq` on the record, the best value became `value`."""

    seq: int
    row: Evaluation
    value: float | None


class _Repeats:
    """The running mean and spread of one design's `ok` evaluations. Equal values keep their exact mean."""

    __slots__ = ("first", "means", "n", "rows", "squares", "violations")

    def __init__(self, first: Evaluation) -> None:
        self.first, self.n, self.means, self.violations = first, 1, first.outputs, ""
        self.rows: list[Evaluation] | None = None

    def add(self, row: Evaluation) -> None:
        # Most designs are never repeated, so they go without these.
        if not self.rows:
            self.rows, self.squares = [self.first], dict[str, float]()
        self.n += 1
        self.rows.append(row)
        self.means = dict(self.means)
        for name, mean in self.means.items():
            value = row.outputs.get(name, math.nan)
            if value != mean and not isinstance(mean, str) and not isinstance(value, str):
                self.means[name] = updated = mean + (value - mean) / self.n
                self.squares[name] = self.squares.get(name, 0) + (value - mean) * (value - updated)


class Evaluations:
    """Every evaluation in the order of dispatch. `charged` counts those that used budget, running ones too."""

    def __init__(self) -> None:
        self.objective: Objective | None = None
        self.stores: dict[str, Store] = {}
        self.prior: list[Prior] = []
        self.rows: list[Evaluation] = []
        self.by_id: dict[str, Evaluation] = {}
        self.by_delegation: defaultdict[str | None, list[Evaluation]] = defaultdict(list)
        self.states: Counter[str] = Counter()
        self._needed: list[str] = []
        self._worked: set[tuple[str, str]] = set()
        self._designs: dict[object, _Repeats] = {}
        self._design_of: dict[str, _Repeats] = {}
        self._steps: defaultdict[tuple[str, str], list[Step]] = defaultdict(list)
        self._rankings: defaultdict[tuple[str, str], list[tuple[float, int, int, _Repeats]]] = defaultdict(list)

    def apply(self, event: Event) -> None:
        data = event.data
        if event.kind == "evaluation.started":
            row = Evaluation(**data, seq=event.seq)
            self.rows.append(row)
            self.by_id[row.id] = row
            self.by_delegation[row.delegation].append(row)
            self.states["running"] += 1
        elif event.kind == "evaluation.ended":
            self._end(self.by_id[data["id"]], data, event.seq)
        elif event.kind == "store":
            self.stores[data["name"]] = Store(**data)
        elif event.kind == "prior":
            self.prior += [Prior(data["source"], inputs, outputs) for inputs, outputs in data["rows"]]
        elif event.kind in ("run.started", "run.resumed") and data["objective"]:
            self.objective = Objective.model_validate(data["objective"])
            self._needed = list(dict.fromkeys(self.objective.columns.values()))

    def _end(self, row: Evaluation, data: Mapping[str, Any], seq: int) -> None:
        row.state, row.reason, row.seconds = data["state"], data.get("reason"), data.get("seconds")
        self.states["running"] -= 1
        self.states[row.state] += 1
        if row.state != "ok":
            return
        row.outputs = data["outputs"]
        if "nonfinite" in data:
            row.outputs = row.outputs | {name: float(text) for name, text in data["nonfinite"].items()}
        self._worked.add((row.store, row.revision))
        if design := self._designs.get(
            key := (row.store, row.revision, *chain.from_iterable(sorted(row.inputs.items())))
        ):
            row.repeats = design.first.id
            design.add(row)
        else:
            design = self._designs[key] = _Repeats(row)
        self._design_of[row.id] = design
        if self.objective:
            design.violations = "; ".join(self.objective.violations(design.means))
            self._rank(self.objective, design, row, seq)

    def _rank(self, objective: Objective, design: _Repeats, row: Evaluation, seq: int) -> None:
        ranking, steps = self._rankings[row.store, row.revision], self._steps[row.store, row.revision]
        if not design.violations:
            score = objective.sign * float(design.means[objective.column])
            heapq.heappush(ranking, (score, design.first.seq, design.n, design))
        # A repeat changes a design's mean, which leaves its older entries stale.
        while ranking and ranking[0][2] != ranking[0][3].n:
            heapq.heappop(ranking)
        value = objective.sign * ranking[0][0] if ranking else None
        if value != (steps[-1].value if steps else None):
            steps.append(Step(seq, row, value))

    @property
    def charged(self) -> int:
        return len(self.rows) - self.states["infrastructure"]

    @property
    def columns(self) -> list[str]:
        """The names of the inputs, then of the outputs."""
        inputs = dict.fromkeys(name for store in self.stores.values() for name in store.inputs)
        outputs = dict.fromkeys(name for store in self.stores.values() for name in store.outputs)
        for row in self.rows:
            inputs.update(row.inputs)
            outputs.update(row.outputs)
        return list(inputs | outputs)

    def require_columns(self, *names: str) -> None:
        """Raises `Refusal` for a name that an agent gave and that is no column."""
        known = self.columns if names else []
        for name in names:
            # An evaluator that is still to be written may bring any name.
            if name not in known and DEFAULT_STORE in self.stores:
                raise Refusal(f'There is no column "{name}". {suggest(name, known)}')

    def has_worked(self, store: str, revision: str) -> bool:
        return (store, revision) in self._worked

    def is_current(self, row: Evaluation) -> bool:
        return row.revision == self.stores[row.store].revision

    @property
    def trusted(self) -> list[Store]:
        """Where a headline may come from: the user's evaluator, else agents' evaluators, else agents' reports."""
        least = min((_DOUBT.get(store.evidence, 0) for store in self.stores.values()), default=0)
        return [store for store in self.stores.values() if _DOUBT.get(store.evidence, 0) == least]

    def admissible(self, rows: Iterable[Evaluation]) -> list[Evaluation]:
        """Those that the current revision of a trusted store made, whatever their state."""
        trusted = {(store.name, store.revision) for store in self.trusted}
        return [row for row in rows if (row.store, row.revision) in trusted]

    def unscored(self, store: Store) -> list[str]:
        """The objective's columns that this store lacks. With any, none of its designs counts."""
        return [name for name in self._needed if name not in store.outputs]

    def why_not_headline(self, evaluation_id: str) -> str | None:
        row = self.by_id.get(evaluation_id)
        if row and (store := self.stores[row.store]) not in self.trusted:
            return f"it is {store.evidence}, and the headline must be {self.trusted[0].evidence}"
        return self.why_not_counted(evaluation_id)

    def why_not_counted(self, evaluation_id: str) -> str | None:
        """None if this evaluation's design counts."""
        row = self.by_id.get(evaluation_id)
        if row is None:
            return "it is not on the record"
        if row.state != "ok":
            return f"its state is {row.state}"
        if not self.is_current(row):
            return "the evaluator has changed since"
        design = self._design_of[row.id]
        outputs = design.means
        if missing := self.unscored(self.stores[row.store]):
            return f"its store is not scored, since it lacks {', '.join(missing)}"
        if self.objective:
            return design.violations or None
        declared = {name: outputs[name] for name in self.stores[row.store].outputs if name in outputs}
        unusable = [f"{n} is {v}" for n, v in declared.items() if not isinstance(v, str) and not math.isfinite(v)]
        return "; ".join(unusable) or None

    def result(self, evaluation_id: str) -> Result:
        """The design of an `ok` evaluation, with all its repeats."""
        row = self.by_id[evaluation_id]
        design = self._design_of[row.id]
        value = spread = None
        if self.objective and isinstance(mean := design.means.get(self.objective.column), int | float):
            value = float(mean)
            if design.n > 1:
                spread = math.sqrt(design.squares.get(self.objective.column, 0) / (design.n - 1))
        evidence = self.stores[row.store].evidence
        return Result(row.id, row.store, evidence, value, design.n, spread, row.inputs, design.means)

    def repeats_of(self, evaluation_id: str) -> list[Evaluation]:
        """Every `ok` evaluation of the same design as this `ok` one."""
        design = self._design_of[evaluation_id]
        return list(design.rows or [design.first])

    def progress(self, after: int = 0) -> list[Step]:
        """How the leader's value has moved, since that position on the record."""
        scored = [self._steps[store.name, store.revision] for store in self.trusted if not self.unscored(store)]
        starts = [bisect(steps, after, key=lambda step: step.seq) for steps in scored]
        values = {s[at - 1].row.store: s[at - 1].value for s, at in zip(scored, starts, strict=True) if at}
        better, merged = min if self.objective and self.objective.sign > 0 else max, []
        for step in heapq.merge(*(steps[at:] for steps, at in zip(scored, starts, strict=True))):
            values[step.row.store] = step.value
            merged.append(step._replace(value=better((v for v in values.values() if v is not None), default=None)))
        return merged

    def leader(self) -> Result | None:
        """The best design that may be the headline."""
        return self.best(self.trusted)

    def best(self, stores: Iterable[Store] | None = None) -> Result | None:
        """The best design that counts, over each store's current revision. The earlier one wins a tie."""
        leaders = []
        for store in self.stores.values() if stores is None else stores:
            ranking = [] if self.unscored(store) else self._rankings[store.name, store.revision]
            leaders += ranking[:1]
        return self.result(min(leaders)[3].first.id) if leaders else None
