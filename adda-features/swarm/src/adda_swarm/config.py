"""A task file."""

from dataclasses import field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from adda.commands import parse_settings, read_settings

_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]


@dataclass(config=_STRICT)
class TaskConfig:
    name: str
    description: str
    files: list[str] = field(default_factory=list)
    tips: str = ""
    seed: list[str] = field(default_factory=list)


@dataclass(config=_STRICT)
class GraderConfig:
    entrypoint: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]
    setup: list[str] = field(default_factory=list)
    timeout: Annotated[float, Field(gt=0)] = 300
    args: dict[str, Any] = field(default_factory=dict)
    private: list[str] = field(default_factory=list)
    direction: Literal["maximize", "minimize"] = "maximize"


@dataclass(config=_STRICT)
class CadenceActionConfig:
    """An action other than reflect, consolidate or pivot needs the option `prompt`."""

    name: str
    every: Count
    is_global: bool = False
    trigger: Literal["interval", "plateau"] = "interval"
    options: dict[Literal["epsilon", "prompt"], Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.name not in ("reflect", "consolidate", "pivot") and not self.options.get("prompt"):
            raise ValueError("Name it reflect, consolidate or pivot, or say what to do in options.prompt")
        if not isinstance(epsilon := self.options.get("epsilon", 0), int | float) or epsilon < 0:
            raise ValueError("Make options.epsilon a number that is 0 or more")


def _default_cadence() -> list[CadenceActionConfig]:
    return [
        CadenceActionConfig("reflect", 1),
        CadenceActionConfig("consolidate", 10, is_global=True),
        CadenceActionConfig("pivot", 5, trigger="plateau"),
    ]


@dataclass(config=_STRICT)
class AgentConfig:
    count: Annotated[int, Field(ge=1, le=1000)] = 1
    runtime: str = "claude_code"
    model: str = "sonnet"
    max_turns: Whole = 0
    timeout: Annotated[float, Field(gt=0)] = 1200
    research: bool = True
    cadence: list[CadenceActionConfig] = field(default_factory=_default_cadence)


@dataclass(config=_STRICT)
class WorkItem:
    id: Annotated[str, Field(coerce_numbers_to_str=True)]
    goal: str
    after: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = field(default_factory=list)


@dataclass(config=_STRICT)
class CoordinationConfig:
    """`seed` is a list of work items, or the path of a YAML or JSON file that holds one."""

    enabled: bool = False
    mode: Literal["auto", "advisory", "managed"] = "auto"
    coordinator_threshold: Count = 8
    workers_per_coordinator: Count = 4
    auto_personas: bool = False
    seed: str | list[WorkItem] = ""


@dataclass(config=_STRICT)
class RotationConfig:
    enabled: bool = True
    every: Count = 50
    rank_window: Count = 20
    min_evals: Whole = 3
    dest_weighting: Literal["weakest", "score", "uniform", "round_robin"] = "weakest"
    max_per_cycle: Whole = 2
    rotation_cooldown: Whole = 100


@dataclass(config=_STRICT)
class LabsConfig:
    count: Count = 1
    rotation: RotationConfig = field(default_factory=RotationConfig)


@dataclass(config=_STRICT)
class SharingConfig:
    attempts: bool = True
    notes: bool = True
    skills: bool = True


@dataclass(config=_STRICT)
class WorkspaceConfig:
    results_dir: str = "./results"
    repo_path: str = "."


@dataclass(config=_STRICT)
class RunStopConfig:
    score_threshold: float | None = None
    max_real_attempts: Count | None = None


@dataclass(config=_STRICT)
class RunConfig:
    verbose: bool = False
    ui: bool = False
    session: Literal["local", "tmux", "docker"] = "local"
    docker_image: str = ""
    stop: RunStopConfig = field(default_factory=RunStopConfig)


@dataclass(config=_STRICT)
class SwarmConfig:
    """`adda` holds keys of an ordinary config.yaml, such as `budget` or `base_url`."""

    task: TaskConfig
    grader: GraderConfig
    agents: AgentConfig = field(default_factory=AgentConfig)
    coordination: CoordinationConfig = field(default_factory=CoordinationConfig)
    labs: LabsConfig = field(default_factory=LabsConfig)
    sharing: SharingConfig = field(default_factory=SharingConfig)
    workspace: WorkspaceConfig = field(default_factory=WorkspaceConfig)
    run: RunConfig = field(default_factory=RunConfig)
    adda: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_yaml(cls, path: str | Path, *overrides: str) -> Self:
        """An override is such as "agents.count=4". Raises `adda.StudyError`."""
        return read_settings(cls, Path(path), parse_settings(overrides))
