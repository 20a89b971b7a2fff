"""What graders and readers of the commons exchange."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Task:
    id: str
    name: str
    description: str
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass
class Score:
    """The agent is given the `explanation` only if the score `is_public`."""

    value: float | None
    name: str
    explanation: str | None = None
    is_public: bool = True


@dataclass
class ScoreBundle:
    """`aggregated` is what counts; by default it is the mean of the scores."""

    scores: dict[str, Score]
    aggregated: float | None = None
    is_public: bool = True


@dataclass
class Attempt:
    """`status` is improved, baseline, regressed, crashed or timeout, against that agent's own best."""

    commit_hash: str
    agent_id: str
    title: str
    score: float | None
    status: str
    parent_hash: str | None
    timestamp: str
    feedback: str = ""
