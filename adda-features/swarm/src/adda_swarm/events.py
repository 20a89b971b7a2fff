"""The events that a swarm adds to the record."""

from typing import Any

from adda.events import EventData


class Submitted(EventData, kind="swarm.submitted"):
    """A worker asked for a grade, which reserves one attempt. `commit`, `parent` and `diff` are those of its code."""

    delegation: str
    agent: str
    lab: int
    title: str
    commit: str | None = None
    parent: str | None = None
    diff: str = ""


class Withdrawn(EventData, kind="swarm.withdrawn"):
    """What that delegation had submitted was not graded."""

    id: str


class Imported(EventData, kind="swarm.imported"):
    """An attempt from outside the run was read from an inbox."""

    file: str
    attempt: dict[str, Any]


class Rotated(EventData, kind="swarm.rotated"):
    """After `at` attempts, these agents moved to these labs."""

    cycle: int
    at: int
    moves: dict[str, int]
    line: str = ""


class Told(EventData, kind="swarm.told"):
    """A worker was given its news, up to that many of its own attempts."""

    agent: str
    attempts: int
    line: str = ""


class ItemAdded(EventData, kind="swarm.item"):
    """An item of work was set, for one worker or for any, to start `after` others."""

    id: str
    goal: str
    after: list[str]
    worker: str | None


class Suggested(EventData, kind="swarm.suggested"):
    """A coordinator made a suggestion to these workers."""

    by: str
    to: list[str]
    text: str


class NoteShared(EventData, kind="swarm.note"):
    """An agent wrote a note for its lab."""

    id: str
    creator: str
    lab: int
    title: str
    text: str
    to: list[str]


class SkillShared(EventData, kind="swarm.skill"):
    """A worker shared a folder of scripts with its lab."""

    id: str
    name: str
    creator: str
    lab: int
    commit: str
    gist: str


class Stopped(EventData, kind="swarm.stopped"):
    """The swarm's search ended."""

    line: str
