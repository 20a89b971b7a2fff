"""What every kind of evaluator must do, as a pytest class to inherit from."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adda.api.evaluator import Description
from adda.problem import Design
from adda.run.stored import Run
from adda.run.verification import verify
from adda.testing.solo import SOLO, evaluating


class EvaluatorContract:
    """What every kind of evaluator must do. Subclass it as `TestSomething`, and define `write_study` and `change`.

    `designs` holds two or more designs that it can score. `plugins` holds your plugin's module if it is not
    installed. Set `deterministic` to False for an evaluator with noise.
    """

    designs: Sequence[Design]
    plugins: Sequence[object] = ()
    deterministic: bool = True

    def write_study(self, folder: Path) -> None:
        """Write, in this empty folder, a study that uses the evaluator. `make_study` helps."""
        raise NotImplementedError

    def change(self, folder: Path) -> None:
        """Edit that study so that the same design could score differently."""
        raise NotImplementedError

    def _study(self, tmp_path: Path) -> Path:
        (folder := tmp_path / "a study").mkdir()
        self.write_study(folder)
        return folder

    def _describe(self, study: Path) -> Description:
        plan = evaluating(study, plugins=self.plugins).plan()
        assert plan.evaluator, "the study has no evaluator"
        return plan.evaluator.describe(plan.study, plan.evaluator_config)

    def _run(self, study: Path, *batches: Sequence[Design], **options: Any) -> Run:
        run = evaluating(study, *batches, plugins=self.plugins, **options).execute()
        rows = run.record.evaluations.rows
        assert all(row.state == "ok" for row in rows), [row.reason for row in rows]
        assert run.status == "GATED", run.reason
        return run

    def test_its_description_is_plain_and_names_files_that_exist(self, tmp_path: Path) -> None:
        description = self._describe(self._study(tmp_path))
        assert description.outputs, "it names no output"
        assert isinstance(description.revision, str)
        assert description.revision, "its revision is empty"
        json.dumps(dict(description.settings))
        assert [path for path in description.hide if not path.exists()] == []

    def test_it_gives_every_output_that_it_declares(self, tmp_path: Path) -> None:
        study = self._study(tmp_path)
        rows = self._run(study, self.designs).record.evaluations.rows
        assert len(rows) == len(self.designs)
        assert all(row.outputs.keys() >= {*self._describe(study).outputs} for row in rows)
        assert verify(study, graph=SOLO, plugins=self.plugins, sandbox={"enabled": False}).findings == []

    def test_a_result_does_not_depend_on_the_order_or_on_the_worker(self, tmp_path: Path) -> None:
        run = self._run(self._study(tmp_path), self.designs, self.designs[::-1], overrides={"evaluator.workers": 2})
        assert len(run.record.evaluations.rows) == 2 * len(self.designs)
        assert not (self.deterministic and run.record.evaluations.noisy), "one design gave two results"

    def test_its_revision_survives_a_run_and_a_move_so_that_the_run_resumes(self, tmp_path: Path) -> None:
        study = self._study(tmp_path)
        revision = self._describe(study).revision
        self._run(study, self.designs[:1])
        moved = Path(shutil.move(study, tmp_path / "elsewhere"))
        assert self._describe(moved).revision == revision, "the revision depends on the folder, the time or a run"
        assert len(self._run(moved, self.designs[1:2], resume_from=True).record.evaluations.rows) == 2

    def test_its_revision_changes_when_it_does(self, tmp_path: Path) -> None:
        study = self._study(tmp_path)
        revision = self._describe(study).revision
        self.change(study)
        assert self._describe(study).revision != revision, "rows from before the change would still count"
