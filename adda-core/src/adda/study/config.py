"""config.yaml. The reference in the docs is generated from these models.

Three of them allow more keys, which belong to plugins and which `resolve` checks.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from adda.problem import Name, Objective, Problem, Scalar, Space, Variable
from adda.problem.model import Model
from adda.study.duration import Duration

DEFAULT_GRAPH = "default"
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[tuple[str, ...], _ONE_OR_MANY]


class Extensible(Model):
    model_config = ConfigDict(extra="allow")

    @property
    def extra(self) -> Mapping[str, Any]:
        """The keys that core does not know."""
        return self.model_extra or {}


class Node(Model):
    backend: str | None = Field(None, description="With another backend, `model` and `base_url` are not inherited.")
    model: str | None = Field(None, description="This agent's model.")
    base_url: str | None = Field(None, description="This agent's server.")


class Price(Model):
    input: float = Field(ge=0, description="US dollars for a million input tokens.")
    output: float = Field(ge=0, description="For a million output tokens.")
    cached: float | None = Field(None, ge=0, description="For a million read from a cache; by default as `input`.")
    cache_write: float | None = Field(None, ge=0, description="For a million written to one; by default as `input`.")


class EvaluatorConfig(Extensible):
    output_names: Annotated[tuple[Name, ...], _ONE_OR_MANY] = Field((), description="What it returns, in order.")
    workers: int = Field(1, ge=1, le=1024, description="Evaluations at a time, each in a process of its own.")
    timeout: Duration | None = Field(None, description="The time that one evaluation may take.")
    python: str | None = Field(None, description="Another environment's interpreter. It does not need adda.")
    files: Texts = Field((), description="Data and templates: part of the revision, and hidden from agents.")
    revision: Annotated[str, Field(coerce_numbers_to_str=True)] | None = Field(
        None, description="Names the revision, in place of the digest of its files."
    )
    deterministic: bool = Field(
        False, description="Your word that one design always gives the same result. The answer is then not run again."
    )
    sample: dict[str, Scalar] | None = Field(
        None, description="The design that `adda doctor` tries; by default the middle of the space."
    )

    @property
    def kinds(self) -> list[str]:
        """The kinds of evaluator that this block names. With none, agents write the evaluator or report for it."""
        return [name for name, value in self.extra.items() if value is not None]


class SandboxConfig(Model):
    enabled: bool = Field(True, description="Confine the code that agents write.")
    mechanism: Literal["auto", "bubblewrap", "landlock", "sandbox-exec"] = Field(
        "auto", description="`auto` takes the first that passes the self-test."
    )
    network: bool = Field(False, description="Let agents' code use the network.")
    read: Texts = Field((), description="More paths that agents may read.")
    hide: Texts = Field((), description="Paths that agents may not read, whatever else allows it.")


class Runtime(Extensible):
    run_backstop_multiple: float = Field(
        2.0, ge=1, description="The run is closed at this multiple of `budget`. Also sets the default `eval_limit`."
    )
    model_timeout: Duration = Field(1800, description="The time that one model call may take, retries included.")
    advisor_timeout: Duration = Field(300, description="How long a gate waits for an advisor, such as the referee.")
    cell_timeout: Duration = Field(
        600, description="How long one piece of agents' code may run, not counting its wait for evaluations."
    )
    max_turns: int = Field(300, ge=1, description="The most model calls in one agent's session.")


class Config(Extensible):
    backend: str = Field("claude", description="Who plays the agents. `adda plugins` lists the choices.")
    model: str | None = Field(None, description="By default the backend's own choice.")
    base_url: str | None = Field(None, description="The model server's address.")
    graph: str = Field(DEFAULT_GRAPH, description="Which agents exist, and who delegates to whom.")
    gates: Texts = Field((), description="Installed gates to add to the graph's own.")
    nodes: dict[str, Node] = Field({}, description="A backend, model or server for single agents.")
    seed: int = Field(0, ge=0, description="Makes searches repeatable.")
    budget: Duration | None = Field(None, description="Soft limit on wall-clock time: `3600`, `01:00:00` or `45m`.")
    eval_budget: int | None = Field(None, ge=0, description="Soft limit on evaluations.")
    eval_limit: int | None = Field(
        None, ge=0, description="Hard limit on evaluations; by default `run_backstop_multiple` times `eval_budget`."
    )
    budget_usd: float | None = Field(None, gt=0, description="Hard limit on model spend. A tenth is kept for closing.")
    prices: dict[str, Price] = Field({}, description="By model, in place of the list price.")
    prior: Texts = Field((), description="Earlier tables or runs. They are free and seed Search, but are no evidence.")
    design_space: dict[Name, Variable] | None = Field(
        None, description="The inputs. A design outside it is refused, and is free."
    )
    objective: Objective | None = Field(None, description="What best and feasible mean. Nothing is inferred.")
    funnel: Texts = Field((), description="0/1 outputs that a design passes in turn.")
    evaluator: EvaluatorConfig = Field(
        default_factory=EvaluatorConfig, description="How a design is scored. One key names the kind."
    )
    executor: dict[str, Any] = Field({}, max_length=1, description="Where your evaluator runs. One key names the kind.")
    sandbox: SandboxConfig = Field(default_factory=SandboxConfig, description="What agents' code may touch.")
    runtime: Runtime = Field(default_factory=Runtime, description="Limits, and a switch for each feature.")
    study: Any = Field(None, description="Settings for your own scripts. adda never reads them.")

    @property
    def problem(self) -> Problem:
        """The problem as the config states it. Once a run has begun, ask its record instead."""
        return Problem(Space(self.design_space), self.objective)

    @property
    def numeric_outputs(self) -> list[str]:
        """The outputs that must be numbers."""
        return [*self.problem.columns, *self.funnel]

    @property
    def hard_limit(self) -> int | None:
        """The number of evaluations that is never passed."""
        if self.eval_limit is None and self.eval_budget is not None:
            return math.floor(self.eval_budget * self.runtime.run_backstop_multiple)
        return self.eval_limit

    @property
    def backstop(self) -> float | None:
        """Seconds after which the run is closed: just short of the watchdog's deadline, to leave time to do so."""
        deadline = self.budget and self.budget * self.runtime.run_backstop_multiple
        return deadline and deadline - min(deadline / 10, 60)
