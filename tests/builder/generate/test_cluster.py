"""`--scheduler`, on a real Dask cluster of local processes."""

import os
import signal
import socket

import pytest

from gridplan_builder._dataset.writing import build
from gridplan_builder._generate import workers as starting
from gridplan_builder._generate.workers import start_workers
from gridplan_cli import main
from tests.support.building import manifest_of, route_recipe

distributed = pytest.importorskip("distributed")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_digest(tmp_path):
    recipe = route_recipe(120, 0, subset="carcassonne")
    expected = build(recipe, tmp_path / "local")["digest"]
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(**settings, **loopback) as cluster,
        cluster.get_client() as client,
    ):
        pids, done, lost = client.run(os.getpid), [], []

        def lose_a_busy_worker(split, rows):
            done.append(rows)
            busy = [worker for worker, units in client.processing().items() if units]
            if busy and not lost:
                lost.append((busy[0], sum(done)))
                os.kill(pids[busy[0]], signal.SIGKILL)

        with start_workers(1, cluster.scheduler_address) as workers:
            found = build(recipe, tmp_path / "cluster", workers, progress=lose_a_busy_worker)
        ((worker, rows_before),) = lost
        assert 0 < rows_before < 120 and worker not in client.nthreads()
        assert found["digest"] == expected

        arguments = ["--subset", "carcassonne", "--train", "120", "--dev", "0"]
        where = ["--scheduler", cluster.scheduler_address, "--out", str(tmp_path / "again")]
        assert main(["build", *arguments, *where]) == 0
        assert manifest_of(tmp_path / "again")["digest"] == expected


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(starting, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert main(["build", "--scheduler", address, "--out", str(tmp_path / "out")]) == 1
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
