"""Evaluations on a real Dask cluster, on loopback."""

import socket
import ssl
import urllib.error
import urllib.request

import psutil
import pytest
from distributed import LocalCluster

from adda import AgenticRun, StudyError
from adda.testing import make_study
from executors.cluster import CODE, calls, survives_a_killed_worker
from kit import CLOSE, alone, delegate, evaluate, is_gone, play, propose, register


def one_slot():
    return LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address=None, processes=False, protocol="tcp://", host="127.0.0.1"
    )


def is_closed_to_strangers(worker):
    """Its scheduler is in this process. No port of either answers without the run's key."""
    ports = [c.laddr for each in (worker, psutil.Process()) for c in each.net_connections() if c.status == "LISTEN"]
    assert {address.ip for address in ports} == {"127.0.0.1"}
    keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
    for address in ports:
        with pytest.raises(OSError):  # noqa: PT011
            urllib.request.urlopen(f"http://{address.ip}:{address.port}/health", timeout=5)
        with pytest.raises(OSError), socket.create_connection(address, 5) as plain:  # noqa: PT011
            keyless.wrap_socket(plain).recv(1) or plain.recv(1)


def test_a_killed_worker_loses_nothing_though_it_held_six_evaluations(tmp_path):
    played = survives_a_killed_worker(tmp_path, {"dask": {"workers": 12}}, is_closed_to_strangers, held=12)

    assert played.run.record.evaluations.states["infrastructure"] >= 6
    assert not psutil.Process().children()


def test_on_a_running_cluster_a_timeout_leaves_out_the_queue_and_agents_stay_confined(tmp_path):
    code = CODE.replace("time.sleep(99 * (x1 == 5))", "time.sleep(99 if x1 == 5 else 0.4)")
    with one_slot() as cluster:
        study = make_study(
            tmp_path, code=code, executor={"dask": {"address": cluster.scheduler_address}}, evaluator={"timeout": 1.5}
        )
        side = register(
            f"run = lambda x1, x2: len(open({str(study / 'workspace/evaluator.py')!r}).read())", namespace="side"
        )
        plan = [propose(), delegate(), delegate("datagenerator", namespace="side"), *CLOSE]
        played = play(study, plan, implementer=[evaluate(1, 2, 3, 4, 5, -1)], datagenerator=[*side, evaluate(1)])

    assert [row.state for row in played.rows] == ["ok"] * 4 + ["timeout", "ok", "failed"]
    assert all(is_gone(pid) for _, pid in calls(study))


def test_no_design_waits_for_a_slot_that_never_comes(tmp_path):
    with one_slot() as cluster:
        study = make_study(tmp_path, executor={"dask": {"address": cluster.scheduler_address, "workers": 3}})
        played = alone(study, [evaluate(1, 2, 3, 4), evaluate(-1, -2), *CLOSE])

    assert (played.status, len(played.rows)) == ("GATED", 6)


def test_a_pbs_job_is_one_that_dask_jobqueue_can_make(study, tmp_path, monkeypatch):
    (qsub := tmp_path / "qsub").write_text(f'#!/bin/sh\ncp "$1" {tmp_path}/job\necho "no such queue" >&2\nexit 1')
    qsub.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    job = {"cores": 4, "queue": "long", "scheduler_options": {"host": "127.0.0.1"}}
    played = alone(study, [evaluate(1), *CLOSE], options={"overrides": {"executor.pbs": job}})

    assert (played.status, "no such queue" in played.reason) == ("FAILED", True)
    for words in ("#PBS -q long", "ncpus=4", "tls://127.0.0.1", "--tls-key"):
        assert words in (tmp_path / "job").read_text()
    with pytest.raises(StudyError, match="quue"):
        alone(study, CLOSE, options={"overrides": {"executor.pbs.quue": "long"}})


@pytest.mark.parametrize(("executor", "said"), [({"dsak": {}}, 'Did you mean "dask"'), ({"dask": {}}, "Give workers")])
def test_a_bad_executor_is_refused(tmp_path, executor, said):
    with pytest.raises(StudyError, match=said):
        AgenticRun(make_study(tmp_path, executor=executor)).plan()
