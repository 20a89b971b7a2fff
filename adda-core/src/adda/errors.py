"""One error type for each audience. Any other exception is a bug, and fails the run with its traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Finding:
    """Something that the user must put right before a run, and how."""

    problem: str
    fix: str

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}".rstrip()


class StudyError(Exception):
    """For the user: the request was refused, and nothing was spent."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class RunError(Exception):
    """For the user: the run cannot go on. It ends FAILED, with this message as its reason."""


class BackendError(RunError):
    """The model could not be reached, or would not answer."""


class ContextOverflow(BackendError):
    """The history no longer fits the model's window."""


class TryAgain(BackendError):
    """One try at a model call failed, and another may not. `wait` is the pause that the server asked for."""

    def __init__(self, problem: str, wait: float | None = None) -> None:
        super().__init__(problem)
        self.wait = wait


class BrokenReply(TryAgain):
    """A reply began, so it may be billed, but it is of no use."""


class AgentStuck(RunError):
    """An agent is getting nowhere. That fails its delegation or, for the entry agent, the run."""


class Backstop(RunError):
    """A hard budget is spent. The run is closed as UNGATED."""


class Refusal(Exception):
    """For the model: the tool did nothing, and the message says what to do next."""


class DesignRefused(Refusal):
    """For the model: a gate does not allow this design. Another may be fine. `objection` is the gate's own message."""

    def __init__(self, number: int, objection: str) -> None:
        super().__init__(f"Design {number}: {objection} Nothing was evaluated or charged.")
        self.objection = objection


class Hold(Exception):
    """For the model: the tool declines for now, which is no error."""


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the nearest right one, or lists them all."""
    names = {option.lower(): option for option in known}
    if nearest := get_close_matches(str(name).lower(), names, n=1):
        return f'Did you mean "{names[nearest[0]]}"?'
    return f"Use one of: {', '.join(sorted(names.values()))}." if names else "There are none to choose from."
