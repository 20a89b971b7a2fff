"""The entry point. Dask loads only when a run needs it."""

import asyncio
import shutil
from contextlib import AbstractAsyncContextManager
from importlib import import_module
from pathlib import Path

from adda import Finding, Study, StudyError, hookimpl
from adda.executors import Executor, Launch
from adda_executor_dask.config import DaskConfig, JobsConfig


class Dask(Executor):
    """A Dask cluster."""

    name = "dask"
    config = DaskConfig

    async def slots(self, study: Study, value: DaskConfig) -> int:
        clusters = await asyncio.to_thread(import_module, "adda_executor_dask.clusters")
        threads = await clusters.threads_at(value.address) if value.address else 0
        return value.workers or max(1, threads)

    def open(self, study: Study, value: DaskConfig, logs: Path) -> AbstractAsyncContextManager[Launch]:
        from adda_executor_dask import clusters

        return clusters.joined(value.address) if value.address else clusters.local(value.workers or 1, logs)


class Jobs(Executor):
    """Batch jobs. Other keys, such as `queue`, `account` and `walltime`, go to dask-jobqueue."""

    config = JobsConfig

    def __init__(self, name: str, submit: str) -> None:
        self.name, self._submit = name, submit

    async def slots(self, study: Study, value: JobsConfig) -> int:
        if not shutil.which(self._submit):
            problem = f"config.yaml: executor is {self.name}, but there is no {self._submit} here."
            raise StudyError(Finding(problem, "Run adda on a node that can submit jobs."))
        clusters = await asyncio.to_thread(import_module, "adda_executor_dask.clusters")
        clusters.check_job(self.name, value)
        return value.jobs * value.slots

    def open(self, study: Study, value: JobsConfig, logs: Path) -> AbstractAsyncContextManager[Launch]:
        from adda_executor_dask import clusters

        return clusters.jobs(self.name, value, logs, study.dir / "runs")


@hookimpl
def adda_executors() -> list[Executor]:
    return [Dask(), Jobs("slurm", "sbatch"), Jobs("pbs", "qsub")]
