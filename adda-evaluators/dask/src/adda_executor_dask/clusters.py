"""Starts and ends clusters. One that adda starts takes only TLS connections, with a key that is made for the run."""

import asyncio
import logging
import math
import os
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from typing import Any
from unittest.mock import patch

import dask
from distributed import Client, Scheduler, Security

from adda import Finding, StudyError
from adda.executors import Launch, RunError
from adda.system import running, scratch_folder
from adda_executor_dask.config import JobsConfig
from adda_executor_dask.slots import launching

# Importing dask-jobqueue takes over Ctrl-C, and fails for that reason on any thread but the main one.
with patch("signal.signal"):
    from dask_jobqueue.pbs import PBSCluster
    from dask_jobqueue.slurm import SLURMCluster

_CLUSTERS: dict[str, Any] = {"slurm": SLURMCluster, "pbs": PBSCluster}
# Dask's web pages ask for no key.
_NO_PAGES = {"distributed.scheduler.http.routes": list[str]()}
_WORKER_ENV = {"DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
_SCHEDULER = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_LOCAL_PROCESSES, _RESTARTS = 2, 20


def _client(address: str, security: Security | None = None) -> Any:
    # A lost worker is a row on the record, and needs no trace on the terminal.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    return Client(
        address, asynchronous=True, set_as_default=False, security=security, timeout=10, connection_limit=4096
    )


def _new_keys(folder: Path) -> Security:
    """As files, which the workers' command lines name."""
    for name, text in Security.temporary().get_tls_config_for_role("worker").items():
        (folder / name.replace("_", "-")).write_text(text or "")
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{name}": str(folder / name) for role in roles for name in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=str(folder / "ca-file"), **files)


async def threads_at(address: str) -> int:
    try:
        async with _client(address) as client:
            return int(sum((await client.nthreads()).values()))
    except (OSError, ValueError, TypeError) as error:
        problem = f"config.yaml: no Dask scheduler answers at {address}: {error}."
        raise StudyError(Finding(problem, "Start it, or correct executor.dask.address.")) from None


@asynccontextmanager
async def joined(address: str) -> AsyncIterator[Launch]:
    async with _client(address) as client, launching(client, None) as launch:
        yield launch


@asynccontextmanager
async def local(slots: int, logs: Path) -> AsyncIterator[Launch]:
    """Dask's own LocalCluster would import the user's script again in each worker, and so start the run again."""
    count = min(slots, _LOCAL_PROCESSES)

    async def keep_one(keys: Path) -> None:
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", scheduler.address, "--host=127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address=127.0.0.1:0", "--memory-limit=0"]
        command += [
            f"--local-directory={keys}",
            *(f"--tls-{name}={keys / name}" for name in ("ca-file", "cert", "key")),
        ]
        for _ in range(_RESTARTS):
            with (logs / "dask-workers.log").open("ab") as log:
                async with running(
                    command, env=os.environ | _WORKER_ENV, stdin=DEVNULL, stdout=log, stderr=STDOUT
                ) as one:
                    await one.wait()

    def check() -> None:
        if all(keeper.done() for keeper in keepers):
            raise RunError(f"its workers keep ending; see {logs / 'dask-workers.log'}")

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with scratch_folder() as keys:
        security = _new_keys(keys)
        with dask.config.set(_NO_PAGES):
            scheduler = Scheduler(host="127.0.0.1", port=0, protocol="tls://", security=security, **_SCHEDULER)  # type: ignore[arg-type]
        async with scheduler, _client(scheduler.address, security) as client:
            keepers = [asyncio.create_task(keep_one(keys)) for _ in range(count)]
            try:
                async with launching(client, math.ceil(slots / count), check) as launch:
                    yield launch
            finally:
                for keeper in keepers:
                    keeper.cancel()
                await asyncio.wait(keepers)


def _job_options(config: JobsConfig) -> dict[str, Any]:
    given = config.model_dump(exclude={"jobs", "slots"})
    prologue = [
        *(f"export {key}='{value}'" for key, value in _WORKER_ENV.items()),
        *given.get("job_script_prologue", ()),
    ]
    if not given.get("job_script_epilogue"):
        # A worker can hang as it closes. If its shell has ended by then, some batch systems lose sight of it.
        given["python"] = f"exec {given.get('python') or shlex.quote(sys.executable)}"
    return {"job_name": "adda", **given, "job_script_prologue": prologue, "processes": 1, "nanny": False}


def check_job(kind: str, config: JobsConfig) -> None:
    options = {key: value for key, value in _job_options(config).items() if key != "scheduler_options"}
    try:
        if {"security", "protocol"} & options.keys():
            raise ValueError("adda sets security and protocol itself")
        _CLUSTERS[kind].job_cls("tls://scheduler:1", name="check", **options | {"log_directory": None})
    except (TypeError, ValueError) as error:
        problem = f"config.yaml: executor.{kind} is not a job that dask-jobqueue can make: {error}."
        raise StudyError(Finding(problem, f"Use the arguments of its {_CLUSTERS[kind].__name__}.")) from None


@asynccontextmanager
async def jobs(kind: str, config: JobsConfig, logs: Path, hidden: Path) -> AsyncIterator[Launch]:
    """`hidden` is a folder that the jobs can read and agents cannot. A job that ends is replaced."""
    options: dict[str, Any] = {"log_directory": str(logs)} | _job_options(config)
    options["scheduler_options"] = _SCHEDULER | options.get("scheduler_options", {})
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(prefix=".keys-", dir=hidden) as keys:
        cluster = _CLUSTERS[kind](asynchronous=True, security=_new_keys(Path(keys)), **options)
        try:
            with dask.config.set(_NO_PAGES):
                await cluster
            try:
                cluster.scale(jobs=config.jobs)
                await cluster
            except RuntimeError as error:
                raise RunError(f"{kind} refused the job: {' '.join(str(error).split())[-500:]}") from None
            cluster.adapt(minimum_jobs=config.jobs, maximum_jobs=config.jobs)
            async with (
                _client(cluster.scheduler_address, cluster.security) as client,
                launching(client, config.slots) as launch,
            ):
                yield launch
        finally:
            await cluster.close()
