"""A real single-node Slurm. `make test-slurm` runs this file as root, where there is no network but loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from executors.cluster import survives_a_killed_worker
from kit import adda, until

JOBS = {"jobs": 2, "memory": "500MB", "scheduler_options": {"host": "127.0.0.1"}}
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=only Nodes=ALL Default=YES State=UP
"""


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="module", autouse=True)
def cluster():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these only where there is no network"
    # Slurm's name lookups find nothing while 127.0.0.1 is the machine's only address.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        (home := Path(folder)).chmod(0o755)
        (home / "slurm.conf").write_text(CONFIG.format(home=home, host=socket.gethostname().partition(".")[0]))
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(64))
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = [
            f"--{name}={home}/munge.{name.partition('-')[0]}"
            for name in ("key-file", "socket", "pid-file", "seed-file")
        ]
        for daemon in (["munged", "--foreground", "--force", *files], ["slurmctld", "-D"], ["slurmd", "-D"]):
            stack.callback(stack.enter_context(subprocess.Popen(daemon)).terminate)
            until((home / "munge.socket").exists)
        until(lambda: slurm("sinfo", "-h", "-o", "%t") == "idle", 30)
        yield


def test_the_filter_study_ends_gated_and_its_jobs_are_cancelled_even_those_still_queued(tmp_path):
    study = shutil.copytree(Path(__file__).parents[2] / "studies/lowpass_filter", tmp_path / "s")
    ended = adda("run", study, "--set", f"executor.slurm={JOBS | {'jobs': 3}}")

    assert ended.returncode == 0, ended.stdout + ended.stderr
    until(lambda: not slurm("squeue", "-h"), 60)


def test_a_killed_worker_loses_nothing_and_its_job_is_replaced(tmp_path):
    survives_a_killed_worker(tmp_path, {"slurm": JOBS | {"jobs": 1, "slots": 2}}, timeout=8)

    until(lambda: not slurm("squeue", "-h"), 60)
    assert not [each for each in psutil.process_iter(["cmdline"]) if f"{tmp_path}/runs" in str(each.info["cmdline"])]
