"""Which evaluator answers for each store: the user's, or one that an agent registered."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from adda.api.evaluator import Description
from adda.errors import Refusal
from adda.events import DEFAULT_STORE, StoreDeclared
from adda.meter.pool import LoadError, WorkerPool
from adda.meter.results import EVALS, home_of
from adda.meter.snapshots import SNAPSHOTS, take_snapshot
from adda.meter.watch import EvaluatorWatch
from adda.record.trials import AGENT_WRITTEN, SELF_REPORTED, Store
from adda.record.writer import Writer
from adda.sandbox.sandbox import Sandbox
from adda.study.study import Study

MAX_STORES = 50


def check_store_name(name: str) -> str:
    """The name, if it can also name a folder on a disk that ignores case. Raises `Refusal`."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name) or (name.lower() == DEFAULT_STORE != name):
        raise Refusal(f'"{name}" cannot name a namespace. Use up to 40 letters, digits, _ and -.')
    return name


class Stores:
    """The worker pool of each store.

    `sandbox` must not show the run's folder, or an agent could go on changing what its evaluator reads.
    """

    def __init__(self, study: Study, users: WorkerPool | None, sandbox: Sandbox, writer: Writer, run_dir: Path) -> None:
        self._study, self._users, self._sandbox, self._writer, self._run_dir = study, users, sandbox, writer, run_dir
        self._agents: dict[str, WorkerPool] = {}
        self._stack = contextlib.AsyncExitStack()
        self.watch: EvaluatorWatch | None = None
        if users:
            self._declare_users(users)
            # A table is held by the host, so an edit of its file cannot reach a result.
            self.watch = None if users.description.table else EvaluatorWatch(users, writer, study.dir, run_dir)

    async def close(self) -> None:
        await self._stack.aclose()

    async def pool(self, name: str) -> WorkerPool:
        if self._users and name == DEFAULT_STORE:
            return self._users
        store = self._recorded(name)
        if not store or not store.loader:
            known = [
                each.name for each in self._writer.record.evaluations.stores.values() if each.loader or each.is_users
            ]
            others = f" These have one: {', '.join(known)}." if known else ""
            raise Refusal(f'The namespace "{name}" has no evaluator yet. One must be registered there first.{others}')
        if name not in self._agents:
            self._agents[name] = await self._start(name, store.revision, store.outputs, store.loader)
        return self._agents[name]

    def check(self, name: str = DEFAULT_STORE, *, closing: bool = False) -> None:
        """Raises `RunError` if that store's evaluator is the user's, and has changed."""
        if self.watch and name == DEFAULT_STORE:
            self.watch.check(closing=closing)

    def vetted(self, name: str, result: dict[str, Any]) -> dict[str, Any]:
        """A result of that store as it goes on the record: void if a changed evaluator may have given it."""
        return self.watch.vetted(result) if self.watch and name == DEFAULT_STORE else result

    def _declare_users(self, pool: WorkerPool) -> None:
        if not self._recorded(DEFAULT_STORE):
            now, more = pool.description, dict[str, Any]()
            if now.table:
                space = {name: each.model_dump(exclude_defaults=True) for name, each in now.table.space.items()}
                more = {"size": len(now.table.designs), "space": space}
            self._note(DEFAULT_STORE, now.evidence, now.revision, pool.parameters.required, now.outputs, **more)

    async def register(
        self, name: str, folder: Path, function: str, outputs: Sequence[str], settings: Mapping[str, Any]
    ) -> Store:
        self._refuse_unless_free(name)
        loader = {"function": function, "settings": dict(settings)}
        revision = take_snapshot(folder, self._run_dir, [loader, list(outputs)])
        pool = await self._start(name, revision, outputs, loader)
        space = self._writer.record.problem.space
        misfit = pool.parameters.misfit(space) if space else None
        if misfit or (twice := set(outputs) & set(space or pool.parameters.required)):
            await pool.close()
            problem = f"it does not fit the design space: {misfit}" if misfit else f"{min(twice)} is an input too."
            raise Refusal(f"Not registered: {problem}")
        replaced, self._agents[name] = self._agents.get(name), pool
        store = self._note(name, AGENT_WRITTEN, revision, pool.parameters.required, outputs, loader=loader)
        if replaced:
            await replaced.close()
        return store

    def for_reports(self, name: str, inputs: Sequence[str], outputs: Sequence[str]) -> Store:
        """The store, ready for rows that nothing measured."""
        self._refuse_unless_free(name)
        store = self._recorded(name)
        if store and store.evidence != SELF_REPORTED:
            raise Refusal(f'"{name}" has an evaluator, so results are not taken on trust. Evaluate the designs.')
        known = store.outputs if store else []
        if store and set(outputs) <= set(known):
            return store
        return self._note(name, SELF_REPORTED, SELF_REPORTED, inputs, list(dict.fromkeys([*known, *outputs])))

    def _refuse_unless_free(self, name: str) -> None:
        if self._users and check_store_name(name) == DEFAULT_STORE:
            raise Refusal("The user's evaluator is the default one, and nothing replaces it. Use a new namespace.")
        if not self._recorded(check_store_name(name)) and len(self._writer.record.evaluations.stores) >= MAX_STORES:
            raise Refusal(f"A run has at most {MAX_STORES} namespaces. Use one that exists.")

    def _recorded(self, name: str) -> Store | None:
        return self._writer.record.evaluations.stores.get(name)

    def _note(
        self, name: str, evidence: str, revision: str, inputs: Sequence[str], outputs: Sequence[str], **more: Any
    ) -> Store:
        inputs = list(self._writer.record.problem.space or inputs)
        self._writer.append(StoreDeclared(name, evidence, revision, inputs, list(outputs), **more))
        return self._writer.record.evaluations.stores[name]

    async def _start(self, name: str, revision: str, outputs: Sequence[str], loader: Mapping[str, Any]) -> WorkerPool:
        snapshot = self._run_dir / SNAPSHOTS / revision
        description = Description(outputs, revision, {**loader["settings"], "folder": str(snapshot)})
        home = home_of(self._run_dir / EVALS, name)
        confined = self._stack.enter_context(self._sandbox.reading(snapshot).confine(home))
        pool = WorkerPool(
            self._study, loader["function"], lambda: description, self._study.config.evaluator.workers, confined
        )
        self._stack.push_async_callback(pool.close)
        try:
            await pool.warm_up()
        except LoadError as error:
            raise Refusal(
                f"{error} It runs from a copy of its folder: find files from Path(__file__).parent."
            ) from None
        return pool
