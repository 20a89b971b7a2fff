"""The fold of trials. It asks the problem how each design stands, and adds only which evaluator to trust."""

import heapq
from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from operator import attrgetter
from typing import NamedTuple

from adda.errors import did_you_mean
from adda.events import (
    CONFIRMATION,
    DEFAULT_STORE,
    HEALTH_CHECK,
    DesignTested,
    EvaluationEnded,
    EvaluationStarted,
    Event,
    PriorRead,
    ProblemDeclared,
    RunResumed,
    RunStarted,
    StoreDeclared,
)
from adda.problem import Limit, Problem, Repeats, Scoreboard, Space, design_key
from adda.problem.confidence import estimates
from adda.record.budget import Budget
from adda.record.measurements import as_measured
from adda.record.trials import Prior, Result, Store, Trial

_SEQ = attrgetter("seq")


class Step(NamedTuple):
    """When `row` ended, at `seq` on the record, the best value became `value`."""

    seq: int
    row: Trial
    value: float | None


class Evaluations:
    """Every `Trial` in the order that they began, in `rows`, and the problem that they are now judged by.

    `by_id` and `by_delegation` find them, and `states` counts them. `stores` and `prior` hold the rest of the evidence.
    `confirmation` is the host's latest attempt to confirm a design, and `tests` counts failed statistical tests.
    """

    def __init__(self) -> None:
        self.problem = Problem()
        self.declared_by: str | None = None
        self.budget = Budget()
        self.confirmation: DesignTested | None = None
        self.tests = 0
        self._plain_means = False
        self._failures: defaultdict[Hashable, list[Trial]] = defaultdict(list)
        self.stores: dict[str, Store] = {}
        self.prior: list[Prior] = []
        self.rows: list[Trial] = []
        self.by_id: dict[str, Trial] = {}
        self.by_delegation: defaultdict[str | None, list[Trial]] = defaultdict(list)
        self.states: Counter[str] = Counter()
        self._design_of: dict[str, Repeats] = {}
        # Results compare only within one revision of one store.
        self._boards: defaultdict[tuple[str, str], Scoreboard] = defaultdict(self._new_board)
        self._steps: defaultdict[tuple[str, str], list[Step]] = defaultdict(list)

    def apply(self, event: Event) -> None:
        match event.kind:
            case EvaluationStarted.kind:
                self._start(EvaluationStarted.of(event), event.seq)
            case EvaluationEnded.kind:
                self._end(EvaluationEnded.of(event), event.seq)
            case StoreDeclared.kind:
                new = StoreDeclared.of(event)
                space = Problem.from_config({"design_space": new.space}).space
                self.stores[new.name] = Store(
                    new.name, new.evidence, new.revision, new.inputs, new.outputs, new.size, space, new.loader
                )
            case PriorRead.kind:
                read = PriorRead.of(event)
                self.prior = [row for row in self.prior if row.source != read.source]
                self.prior += [Prior(read.source, inputs, outputs) for inputs, outputs in read.rows]
            case ProblemDeclared.kind:
                self._declare(ProblemDeclared.of(event))
            case DesignTested.kind:
                self.confirmation = DesignTested.of(event)
                self.tests += self.confirmation.counts
            case RunStarted.kind | RunResumed.kind:
                self.budget.apply(event)
                if self._plain_means != (old := RunStarted.of(event).format == 1):
                    self._plain_means = old
                    self._judge_again()
            case _:
                self.budget.apply(event)

    def _start(self, it: EvaluationStarted, seq: int) -> None:
        row = Trial(
            it.id,
            seq,
            it.store,
            it.revision,
            it.delegation,
            it.origin,
            it.cost,
            it.inputs,
            it.replicate,
            it.query,
            it.distance,
        )
        self.rows.append(row)
        self.by_id[row.id] = row
        self.by_delegation[row.delegation].append(row)
        self.states["running"] += 1
        self.budget.charge(row.delegation, row.cost)
        # Any further result may change which design is the answer.
        self.confirmation = None

    def _end(self, ended: EvaluationEnded, seq: int) -> None:
        row = self.by_id[ended.id]
        row.state, row.ended, row.seconds = ended.state, seq, ended.seconds
        if ended.cost is not None:
            self.budget.charge(row.delegation, ended.cost - row.cost)
            row.cost = ended.cost
        self.states["running"] -= 1
        self.states[row.state] += 1
        if row.state != "ok":
            row.reason, row.error = ended.reason, ended.error
            # An outage says nothing against the design that showed it.
            if row.origin != HEALTH_CHECK:
                self._failures[row.store, row.revision, design_key(row.inputs)].append(row)
            return
        row.outputs, row.measured = ended.outputs or {}, ended.measured
        if ended.nonfinite:
            row.outputs = row.outputs | {name: float(text) for name, text in ended.nonfinite.items()}
        self._judge(row, seq)

    def _declare(self, declared: ProblemDeclared) -> None:
        """A problem with another meaning judges every earlier result again."""
        before, self.problem = self.problem, Problem.from_config(declared.problem)
        self.declared_by = declared.by if self.problem.space or self.problem.objective else None
        if self.problem.meaning() != before.meaning():
            self._judge_again()

    def _judge_again(self) -> None:
        self.confirmation = None
        self._boards.clear()
        self._steps.clear()
        for ended, row in sorted((row.ended, row) for row in self.rows if row.state == "ok" and row.ended):
            self._judge(row, ended)

    def _new_board(self) -> Scoreboard:
        return Scoreboard(self.problem, plain_means=self._plain_means)

    def _judge(self, row: Trial, seq: int) -> None:
        board = self._boards[row.store, row.revision]
        fresh = row.origin == CONFIRMATION
        design = self._design_of[row.id] = board.add(row.inputs, row.outputs, row.seq, fresh=fresh)
        if design.first != row.seq:
            row.repeats = self._row_at(design.first).id
        if row.repeats or design is board.best:
            steps = self._steps[row.store, row.revision]
            value = self.problem.value(board.best.means) if board.best else None
            if value != (steps[-1].value if steps else None):
                steps.append(Step(seq, row, value))

    def _row_at(self, seq: int) -> Trial:
        return self.rows[bisect_left(self.rows, seq, key=_SEQ)]

    def design_of(self, row: Trial) -> Repeats:
        """All that is known of the design of an `ok` row."""
        return self._design_of[row.id]

    def row_of(self, design: Repeats) -> Trial:
        """The row that stands for a design: its first that is not set aside."""
        return self._row_at(design.kept[0].order if design.set_aside else design.first)

    def is_same_design(self, one: str, other: str) -> bool:
        """Whether two `ok` rows scored one design with one evaluator."""
        return self._design_of[one] is self._design_of[other]

    def tries_of(self, row: Trial) -> list[Trial]:
        """Every trial of this `ok` row's design that has ended, with or without a result."""
        return [*self.repeats_of(row.id), *self._failures.get((row.store, row.revision, design_key(row.inputs)), ())]

    @property
    def glitches(self) -> list[Trial]:
        """The rows of trusted stores whose results did not repeat, and are set aside."""
        designs = (each for store in self.trusted for each in self.scoreboard(store.name).repeated)
        return [self._row_at(seq) for seq in sorted(seq for design in designs for seq in design.set_aside)]

    @property
    def columns(self) -> list[str]:
        """The names of the inputs, then of the outputs."""
        inputs = dict.fromkeys(name for store in self.stores.values() for name in store.inputs)
        outputs = dict.fromkeys(name for store in self.stores.values() for name in store.outputs)
        for row in self.rows:
            inputs.update(row.inputs)
            outputs.update(row.outputs)
        return list(inputs | outputs)

    def unknown_column(self, *names: str) -> str | None:
        """A sentence about the first of these names that is no column."""
        known = self.columns if names else []
        for name in names:
            # An evaluator that is still to be written may bring any name.
            if name not in known and DEFAULT_STORE in self.stores:
                return f'There is no column "{name}". {did_you_mean(name, known)}'
        return None

    def space_of(self, store: str) -> Space:
        """The problem's design space or, if none is declared, the one that the store's table spans."""
        return self.problem.space or (self.stores[store].space if store in self.stores else Space())

    def scoreboard(self, store: str) -> Scoreboard:
        """The results of a store's current revision."""
        return self._boards[store, self.stores[store].revision]

    def has_worked(self, store: str, revision: str) -> bool:
        """Whether that revision of a store's evaluator has ever returned its outputs."""
        return len(self._boards[store, revision]) > 0

    def is_current(self, row: Trial) -> bool:
        """Whether the evaluator has stayed the same since it made this row."""
        return row.revision == self.stores[row.store].revision

    @property
    def trusted(self) -> list[Store]:
        """Where a headline may come from: the user's evaluator, else agents' evaluators, else agents' reports."""
        least = min((store.doubt for store in self.stores.values()), default=0)
        return [store for store in self.stores.values() if store.doubt == least]

    @property
    def noisy(self) -> bool:
        """Whether a trusted evaluator has given different results for one design."""
        return any(self.scoreboard(store.name).noisy for store in self.trusted)

    def admissible(self, rows: Iterable[Trial]) -> list[Trial]:
        """Those that the current revision of a trusted store made, whatever their state, apart from glitches."""
        trusted, glitches = {(it.name, it.revision) for it in self.trusted}, {row.id for row in self.glitches}
        return [row for row in rows if (row.store, row.revision) in trusted and row.id not in glitches]

    def unscored(self, store: Store) -> list[str]:
        """The problem's columns that this store lacks. With any, none of its designs counts."""
        return [name for name in self.problem.columns if name not in store.outputs]

    def why_not_headline(self, evaluation_id: str) -> str | None:
        """None if this evaluation's design may be the run's answer."""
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
        store, design = self.stores[row.store], self._design_of[row.id]
        if row.revision != store.revision:
            return "the evaluator has changed since"
        if row.seq in design.set_aside:
            return "its result did not repeat"
        if missing := self.unscored(store):
            return f"its store is not scored, since it lacks {', '.join(missing)}"
        if self.problem.goal:
            return design.violations or None
        return "; ".join(self.problem.violations(design.means, store.outputs)) or None

    def result(self, evaluation_id: str) -> Result:
        """The design of an `ok` evaluation, with all its repeats."""
        row, goal = self.by_id[evaluation_id], self.problem.goal
        design = self._design_of[row.id]
        value = self.problem.value(design.means)
        spread = design.spread(goal.column) if goal and value is not None else None
        evidence, means = self.stores[row.store].evidence, dict(design.means)
        confirmed = design.noisy and any(sample.fresh for sample in design.samples)
        known = estimates(design, self.problem.columns or means) if confirmed else {}
        intervals = {column: estimate.interval for column, estimate in known.items()}
        result = Result(
            row.id, row.store, evidence, value, design.n, spread, row.inputs, means, design.noisy, intervals
        )
        return as_measured(result, row, self.problem)

    def binding(self, result: Result) -> list[Limit]:
        """The limits that this design lies on."""
        return self.scoreboard(result.store).binding(result.outputs)

    def repeats_of(self, evaluation_id: str) -> list[Trial]:
        """Every `ok` evaluation of the same design as this `ok` one."""
        return [self._row_at(sample.order) for sample in self._design_of[evaluation_id].samples]

    def progress(self, after: int = 0) -> list[Step]:
        """How the leader's value has moved, since that position on the record."""
        if not (goal := self.problem.goal):
            return []
        scored = [self._steps[store.name, store.revision] for store in self.trusted if not self.unscored(store)]
        starts = [bisect(steps, after, key=_SEQ) for steps in scored]
        values = {s[at - 1].row.store: s[at - 1].value for s, at in zip(scored, starts, strict=True) if at}
        merged = []
        for step in heapq.merge(*(steps[at:] for steps, at in zip(scored, starts, strict=True))):
            values[step.row.store] = step.value
            known = (value for value in values.values() if value is not None)
            merged.append(step._replace(value=min(known, key=goal.score, default=None)))
        return merged

    def leader(self) -> Result | None:
        """The best design that may be the headline."""
        return self.best(self.trusted)

    def best(self, stores: Iterable[Store] | None = None) -> Result | None:
        """The best design that counts, over each store's current revision. The earlier one wins a tie."""
        scored = (store for store in (self.stores.values() if stores is None else stores) if not self.unscored(store))
        boards = (self.scoreboard(store.name) for store in scored)
        leaders = {board.standing(board.best): board.best for board in boards if board.best}
        return self.result(self.row_of(leaders[min(leaders)]).id) if leaders else None
