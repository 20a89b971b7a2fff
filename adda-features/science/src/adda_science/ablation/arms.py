"""The arms of an ablation, and their runs."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adda import AgenticRun, Feature, Finding, Run, StudyError, load_run
from adda.features import dependants_of
from adda.formatting import did_you_mean
from adda.results import find_runs
from adda_science.ablation.measures import Measured, measure


@dataclass
class Arm:
    """`off` is the feature and then those that require it; nothing for the baseline. `runs` are in order of seed."""

    off: Sequence[Feature]
    runs: list[Measured] = field(default_factory=list)

    @property
    def is_partial(self) -> bool:
        """Whether the idea of a feature that is off remains in other prompts."""
        return any(feature.pervasive for feature in self.off)

    @property
    def label(self) -> str:
        return f"without {self.off[0].key}" if self.off else "baseline"


class Ablation:
    """Its runs are named for the brief, the config and the evaluator, so a changed study starts afresh."""

    def __init__(self, study: Path, keys: Sequence[str], overrides: Mapping[str, Any]) -> None:
        self._overrides, plan = overrides, AgenticRun(study, overrides=overrides).plan()
        self._study, on = plan.study, {feature.key: feature for feature in plan.team.features}
        for key in keys:
            if key not in on:
                raise StudyError(Finding(f'--off names "{key}", which is not on in this study.', did_you_mean(key, on)))
        groups = ([on[key], *dependants_of(on[key], on.values())] for key in dict.fromkeys(keys))
        self.arms = [Arm(()), *map(Arm, groups)]
        for arm in self.arms:
            self._run(arm, 0).check()
        revision = plan.evaluator and plan.evaluator.describe(plan.study, plan.evaluator_config).revision
        facts = repr((plan.study.brief, plan.study.config.model_dump_json(), revision))
        self.stem = plan.study.dir / "runs" / f"ablate-{hashlib.sha256(facts.encode()).hexdigest()[:8]}"

    def play(self, repeats: int) -> Iterator[tuple[Arm, int, Run]]:
        """One seed at a time, so that whatever has been paid for is paired."""
        earlier = [{run.record.outcome.start.seed: run.run_dir for run in self._stored(arm)} for arm in self.arms]
        for seed in range(self._study.config.seed, self._study.config.seed + repeats):
            for arm, stored in zip(self.arms, earlier, strict=True):
                run = load_run(stored[seed]) if seed in stored else None
                if not run or run.status in ("FAILED", "RUNNING"):
                    run = self._run(arm, seed, series=self._series(arm), resume_from=stored.get(seed)).execute()
                arm.runs.append(measure(run.record))
                yield arm, seed, run

    def _series(self, arm: Arm) -> str:
        return f"{self.stem.name}-{arm.label.replace(' ', '-')}"

    def _stored(self, arm: Arm) -> Iterator[Run]:
        return map(load_run, find_runs(self.stem.with_name(self._series(arm))))

    def _run(self, arm: Arm, seed: int, **where: Any) -> AgenticRun:
        overrides, off = {**self._overrides, "seed": seed}, {feature.key: False for feature in arm.off}
        return AgenticRun(self._study.dir, overrides=overrides, runtime=off, interactive=False, quiet=True, **where)
