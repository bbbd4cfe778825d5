import os
import socket

import pytest
from distributed import Client, LocalCluster

from mcroc.errors import InputError
from mcroc.study import cluster
from mcroc.study.executors import Task, open_workers
from tests.study.helpers import IRIS, TREES, Unreliable, stored_bytes, study

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")]

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def client():
    """A scheduler and two worker processes. Dask's own retries are off, so that ours are tested."""
    scheduler = {"allowed_failures": 0, "dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **LOOPBACK) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


def test_a_worker_killed_mid_run_changes_no_number(client, tmp_path, monkeypatch):
    fuse = tmp_path / "fuse"
    models = {"trees": TREES, "kills once": Unreliable("kill", fuse=str(fuse))}
    config = {"datasets": IRIS | {"wine": {"builtin": "wine", "train_sizes": [0.5, 1.0]}}, "models": models}
    study(tmp_path / "here", config)
    sent, share = [], cluster.ClusterWorkers.share
    monkeypatch.setattr(cluster.ClusterWorkers, "share", lambda *args: sent.append(args) or share(*args))
    fuse.touch()
    outcome, _ = study(tmp_path / "there", config, executor=client.scheduler.address)
    assert (fuse.exists(), outcome.failures, outcome.n_fitted, len(sent)) == (False, [], 30, 2)
    assert stored_bytes(tmp_path / "there") == stored_bytes(tmp_path / "here")


def test_a_client_runs_any_task_and_is_left_open(client):
    with open_workers(executor=client) as workers:
        assert workers.submit(sorted, workers.share([1, 3, 2]), reverse=True).result() == [3, 2, 1]
        assert workers.submit(os.getpid).result() != os.getpid()
    assert client.status == "running"


def test_a_model_that_always_kills_fails_alone(client, tmp_path):
    config = {
        "datasets": IRIS,
        "models": {"tree": "tree", "killer": Unreliable("kill")},
        "cv": {"holdout": 0.5},
    }
    outcome, run = study(tmp_path, config, executor=client)
    assert [(failure.model, "worker died" in failure.error) for failure in outcome.failures] == [("killer", True)]
    assert [one.model for one in run.predictions("iris")] == ["tree"]


def test_a_run_waits_for_workers_and_stops_when_the_scheduler_goes(capsys):
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK) as empty:

        def tasks():
            yield Task("waits", abs, (1,))
            empty.close()

        lost = pytest.raises(ConnectionError, match="Run again to resume")
        with open_workers(executor=empty.scheduler_address) as workers, lost:
            list(workers.run(tasks()))
    assert "Waiting for workers" in capsys.readouterr().err


@pytest.mark.parametrize("port", ["closed", "open but mute"])
def test_an_unreachable_scheduler_is_bad_input(tmp_path, monkeypatch, port):
    assert cluster.CONNECT_SECONDS < 30
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if port != "closed":
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            study(tmp_path, {"datasets": IRIS, "models": {"m": "tree"}}, executor=address)
