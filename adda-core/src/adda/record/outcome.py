"""The fold of a run's own course: how it began, what it used, its attempts to close and how it ended."""

from typing import Any

from adda.events import (
    Clarification,
    CloseDeclined,
    CloseKept,
    CloseRequested,
    EvaluationEnded,
    EvaluationStarted,
    Event,
    ModelCalled,
    Published,
    Retrospective,
    ReviewEnded,
    RunEnded,
    Rung,
    RunResumed,
    RunStarted,
    Status,
)
from adda.record.closes import Close


class Outcome:
    """A run's course. `start` holds the settings now in force, since `start_seq`.

    `status`, `reason`, `summary`, `reviews` and `deliverables` are those of its close, which a resume must earn again.
    `earlier` has the closes that it had before. `headline_id` is the evaluation that Done last named, in this close
    (`requested_headline`) or else in the one before.
    """

    start: RunStarted

    def __init__(self) -> None:
        self.began = self.latest = self._idle = 0.0
        self.resumes = self.start_seq = 0
        self._caveats: dict[str, None] = {}
        self.clarifications: list[tuple[str, str]] = []
        self.usage: dict[str, Any] = dict.fromkeys(
            ("calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd"), 0
        )
        self.earlier: list[Close] = []
        self._standing_headline: str | None = None
        self._reset_the_close()

    def _reset_the_close(self) -> None:
        self.status: Status = "RUNNING"
        self.reason = "the run is in progress"
        self.request: dict[str, Any] = {}
        self.summary: str | None = None
        self.requested_headline: str | None = None
        self.deliverables: dict[str, str] = {}
        self.interview: Retrospective | None = None
        self.declined: list[Rung] = []
        self.reviews: list[ReviewEnded] = []
        self.files: dict[str, str] = {}
        self._kept: CloseKept | None = None

    def apply(self, event: Event) -> None:
        before, self.latest = self.latest, event.time
        match event.kind:
            case EvaluationStarted.kind | EvaluationEnded.kind:
                # Nearly every event is one of these, so they are spared the comparisons below.
                pass
            case RunStarted.kind:
                self.start, self.start_seq, self.began = RunStarted.of(event), event.seq, event.time
            case RunResumed.kind:
                self._caveats |= dict.fromkeys(self.start.caveats)
                if self.is_closed:
                    self.earlier.append(self._as_close())
                self.start, self.start_seq = RunResumed.of(event), event.seq
                # A run keeps the headline that it closed with, and under format 1 a resume forgot the named one.
                if self.earlier and self.start.format > 1:
                    self._standing_headline = self.earlier[-1].headline_id
                self.resumes, self._idle = self.resumes + 1, self._idle + event.time - before
                self._reset_the_close()
            case RunEnded.kind:
                ended = RunEnded.of(event)
                self.status, self.reason = ended.status, ended.reason
            case Clarification.kind:
                asked = Clarification.of(event)
                self.clarifications.append((asked.question, asked.answer))
            case CloseRequested.kind:
                request = CloseRequested.of(event)
                self.summary, self.requested_headline = request.summary, request.headline
                self.deliverables, self.request = request.deliverables, request.args
            case CloseKept.kind:
                self._kept = CloseKept.of(event)
            case Retrospective.kind if (interview := Retrospective.of(event)).agent == self.start.entry:
                self.interview = interview
            case CloseDeclined.kind:
                self.declined.append(CloseDeclined.of(event).rung)
            case ReviewEnded.kind:
                self.reviews.append(ReviewEnded.of(event))
            case Published.kind:
                file = Published.of(event)
                self.files[file.label] = file.path
            case ModelCalled.kind:
                call = vars(ModelCalled.of(event)) | {"calls": 1}
                for key, total in self.usage.items():
                    # One unknown makes the total unknown.
                    self.usage[key] = None if total is None or call[key] is None else total + call[key]

    def _as_close(self) -> Close:
        return Close(
            status=self.status,
            reason=self.reason,
            summary=self.summary,
            reviewed_by=self.reviewed_by,
            headline_id=self.headline_id,
            deliverables=self.deliverables,
            published=self.files,
            start=self.start,
            kept=self._kept,
        )

    @property
    def is_closed(self) -> bool:
        """Whether the run has given its answer, as opposed to running or having broken off."""
        return self.status in ("GATED", "UNGATED")

    @property
    def headline_id(self) -> str | None:
        return self.requested_headline or self._standing_headline

    @property
    def earlier_answer(self) -> Close | None:
        """The last GATED close before this one or, if none was GATED, the last."""
        gated = [close for close in self.earlier if close.status == "GATED"]
        return (gated or self.earlier)[-1] if self.earlier else None

    def is_carried_over(self, deliverable: str) -> bool:
        """Whether that deliverable is just as an earlier close gave it."""
        return any(close.deliverables.get(deliverable) == self.deliverables[deliverable] for close in self.earlier)

    def elapsed(self, now: float | None = None) -> float:
        """Seconds at work, by default up to the last event. The time before each resume is left out."""
        return (now or self.latest) - self.began - self._idle

    @property
    def caveats(self) -> list[str]:
        """What every reader of the result should be told."""
        now = self.start.caveats
        return [*now, *(f"Before the run was resumed: {caveat}" for caveat in self._caveats if caveat not in now)]

    @property
    def reviewed_by(self) -> str | None:
        """The backend and model of the last closing review."""
        return self.reviews[-1].reviewed_by if self.reviews else None
