"""The fold of a run's own course: how it began, what it used, its attempts to close and how it ended."""

from dataclasses import dataclass
from typing import Any

from adda.record.chain import Event


@dataclass(frozen=True)
class Review:
    """A closing review. `verdict` is None if the reviewer gave none that stands."""

    verdict: str | None
    findings: list[str]
    reviewed_by: str


class Outcome:
    """`start` holds the settings now in force. A resumed run must earn its close again, so that part is reset."""

    def __init__(self) -> None:
        self.start: dict[str, Any] = {}
        self.began = self.latest = self._idle = 0.0
        self.resumes = 0
        self._caveats: dict[str, None] = {}
        self.clarifications: list[tuple[str, str]] = []
        self.usage: dict[str, Any] = dict.fromkeys(
            ("calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd"), 0
        )
        self._open()

    def _open(self) -> None:
        self.status, self.reason = "RUNNING", "the run is in progress"
        self.request: dict[str, Any] = {}
        self.summary: str | None = None
        self.headline_id: str | None = None
        self.deliverables: dict[str, str] = {}
        self.interview: tuple[str, str] | None = None
        self.declined: list[str] = []
        self.reviews: list[Review] = []
        self.files: dict[str, str] = {}

    def apply(self, event: Event) -> None:
        data = event.data
        before, self.latest = self.latest, event.time
        match event.kind:
            case "run.started":
                self.start, self.began = data, event.time
            case "run.resumed":
                self._caveats |= dict.fromkeys(self.start["caveats"])
                self.start, self.resumes, self._idle = data, self.resumes + 1, self._idle + event.time - before
                self._open()
            case "run.ended":
                self.status, self.reason = data["status"], data["reason"]
            case "clarification":
                self.clarifications.append((data["question"], data["answer"]))
            case "close.requested":
                self.summary, self.headline_id = data["summary"], data["headline"]
                self.deliverables, self.request = data["deliverables"], data["args"]
            case "retrospective" if data["agent"] == self.start["entry"]:
                self.interview = data["least_sure"], data["friction"]
            case "close.declined":
                self.declined.append(data["rung"])
            case "review.ended":
                self.reviews.append(Review(**data))
            case "published":
                self.files[data["label"]] = data["path"]
            case "usage":
                for key, total in self.usage.items():
                    used = 1 if key == "calls" else data[key]
                    # One unknown makes the total unknown.
                    self.usage[key] = None if total is None or used is None else total + used

    def elapsed(self, now: float | None = None) -> float:
        """Seconds at work, by default up to the last event. The time before each resume is left out."""
        return (now or self.latest) - self.began - self._idle

    @property
    def caveats(self) -> list[str]:
        """What every reader of the result should be told."""
        now = self.start["caveats"]
        return [*now, *(f"Before the run was resumed: {caveat}" for caveat in self._caveats if caveat not in now)]

    @property
    def reviewed_by(self) -> str | None:
        return self.reviews[-1].reviewed_by if self.reviews else None
