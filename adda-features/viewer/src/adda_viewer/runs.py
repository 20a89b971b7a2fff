"""The runs that a path stands for: one run, or all of a study's."""

from pathlib import Path
from typing import Any

from adda import Finding, StudyError, load_run
from adda.commands import installed
from adda.results import Follower, find_runs
from adda_viewer.feed import Feed
from adda_viewer.summary import comparison

_OPEN_AT_ONCE = 4


class StudyRuns:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self._panels = installed("panel")
        self._feeds: dict[str, Feed] = {}
        self._closed: dict[tuple[Path, int], dict[str, Any]] = {}
        if not self.runs() and not (self.path / "PROBLEM_STATEMENT.md").is_file():
            load_run(self.path)

    def runs(self) -> dict[str, Path]:
        """By name, oldest first."""
        return {run.name: run for run in find_runs(self.path)}

    def feed(self, name: str | None) -> Feed:
        """That run, or the newest, brought up to date."""
        runs = self.runs()
        name = name or next(reversed(runs), "")
        if name not in runs:
            which = f'no run named "{name}"' if name else "no run yet"
            raise StudyError(Finding(f"{self.path.name} has {which}.", "Start one with `adda run`."))
        feed = self._feeds.pop(name) if name in self._feeds else Feed(Follower(runs[name]), self._panels)
        self._feeds[name] = feed
        if len(self._feeds) > _OPEN_AT_ONCE:
            del self._feeds[next(iter(self._feeds))]
        feed.catch_up()
        return feed

    def update(self, name: str | None, cursor: str = "") -> dict[str, Any]:
        """What a page that stands at `cursor` lacks."""
        runs = list(self.runs())
        try:
            return {"runs": runs, **self.feed(name).since(cursor)}
        except StudyError as error:
            return {"runs": runs, "problem": str(error)}

    def side_by_side(self) -> list[dict[str, Any]]:
        return [{"name": name, **self._comparison(run)} for name, run in self.runs().items()]

    def _comparison(self, run_dir: Path) -> dict[str, Any]:
        """A closed run is read once, and again only if it is resumed."""
        key = run_dir, (run_dir / "record.jsonl").stat().st_size
        if key in self._closed:
            return self._closed[key]
        try:
            found = comparison(self.feed(run_dir.name).record)
        except StudyError as error:
            return {"problem": str(error)}
        if found["status"] != "RUNNING":
            self._closed[key] = found
        return found
