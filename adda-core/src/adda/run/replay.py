"""Runs a stored run's gates again, for `adda verify`."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adda.agents.gates import objection_of
from adda.api.context import Context
from adda.api.seat import Seat
from adda.errors import Finding, StudyError
from adda.events import Event
from adda.plan.plugins import Plugins, name_of
from adda.plan.team import Team
from adda.record.chain import RECORD
from adda.record.record import Record
from adda.run.examination import Examination
from adda.run.preflight import outputs_of_runs
from adda.sandbox.policy import study_policy
from adda.sandbox.sandbox import Confined, Sandbox, scratch_folder
from adda.sandbox.selftest import choose_sandbox
from adda.study.study import Study


@dataclass(frozen=True, kw_only=True)
class _StoredContext(Context):
    """The context of a run that has no host. It can read, and run confined code."""

    sandbox: Sandbox

    def _write(self, kind: str, data: dict[str, Any]) -> Event:
        self.record.events.append(event := Event(self.record.seq + 1, self.record.outcome.latest, kind, data))
        return event

    def warn(self, message: str, *, upwards: bool = False) -> None:
        """There is no agent to tell."""

    def confine(
        self, folder: Path | None = None, reading: Sequence[Path] = (), *, isolated: bool = False
    ) -> AbstractContextManager[Confined]:
        return self.sandbox.reading(*reading).confine(folder)


async def replay(study: Study, team: Team, plugins: Plugins, record: Record, run_dir: Path, found: Examination) -> None:
    """Adds each gate's ruling to `found`. Gates may write files, so they are given a stand-in for the run's folder."""
    outcome = record.outcome
    if lost := [name for name in outcome.start.verifying_gates if name not in map(name_of, team.gates)]:
        raise StudyError(Finding(f"The run had gates that are not here: {', '.join(lost)}.", "Install their plugin."))
    gates = [gate for gate in team.verifying_gates if gate.on == "verify" or outcome.status == "GATED"]
    if not gates:
        return
    sandbox = await choose_sandbox(study, study_policy(study, outputs_of_runs(study, team, plugins)))
    entry = team.members[team.graph.entry]
    with scratch_folder() as scratch:
        (stand_in := scratch / run_dir.name).mkdir()
        for path in run_dir.iterdir():
            if path.name not in (RECORD, "debug"):
                (stand_in / path.name).symlink_to(path)
        shutil.copyfile(run_dir / RECORD, stand_in / RECORD)
        ctx = _StoredContext(
            study=study,
            record=record,
            seat=Seat(entry.name, entry.position, entry.prompt, (), backend="", model="", base_url=None),
            run_dir=stand_in,
            tool="Done",
            args={"summary": outcome.summary, "headline": outcome.headline_id, **outcome.request},
            sandbox=sandbox.reading(run_dir, stand_in),
        )
        for gate in gates:
            if objection := await objection_of(gate, ctx):
                found.findings.append(Finding(f'The gate "{gate.name}" objects:', objection))
            else:
                found.checked[gate.name] = "passes"
