"""Against a real scheduler and real workers, which the tests start on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from itertools import count, pairwise
from pathlib import Path

import pytest

import prodromal
from prodromal import InputError
from prodromal.stats import NotEstimableError, cluster
from prodromal.stats.tasks import map_fits, map_processes
from tests.workers import chores

STUDY = """
kind = "survival"
title = "Every kind of task"
contrasts = ["more-base"]
models.base.predictors = ["age", "female"]
models.more = { extends = "base", formula = "ns(ecog_mean, df=2)" }
audit.ecog = { predictors = ["ecog_mean"], reference = "base", permutations = 70, windows = [] }
risks.horizons_years = [3]

[validation]
replicates = 100
repeats = 3
refit_replicates = 100
outer_folds = 2
inner_folds = 2
penalties = [0.01, 0.1]
leave_out = ["phase"]
"""


class Dask:
    """A scheduler, and the workers added to it. None can see the tests' folders."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "found.json")

    def wait(self):
        while not (found := self.folder / "found.json").exists() or not found.read_text():
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(found.read_text())["address"]

    def add_workers(self, number, *options, threads=1):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            before = len(client.nthreads())
            arguments = ("worker", self.address, "--no-nanny", "--nthreads", str(threads), *options)
            workers = [self._start(*arguments) for _ in range(number)]
            client.wait_for_workers(before + number, timeout=120)
        return workers

    def remove_workers(self):
        from distributed import Client

        self.stop(self.processes[1:])
        with Client(self.address, set_as_default=False) as client:
            while client.nthreads():
                time.sleep(0.05)

    def stop(self, processes):
        for process in processes:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *loopback],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": self.folder},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process


def started(folder):
    dask = Dask(folder)
    try:
        dask.wait()
        yield dask
    finally:
        dask.stop(dask.processes)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    yield from started(tmp_path_factory.mktemp("dask"))


@pytest.fixture
def dask(scheduler):
    yield scheduler
    scheduler.remove_workers()


@pytest.fixture
def doomed(tmp_path):
    yield from started(tmp_path)


@pytest.mark.usefixtures("no_drawing")
def test_a_study_gives_the_same_numbers_though_a_worker_dies(dask, small, tmp_path, monkeypatch):
    (study := tmp_path / "study.toml").write_text(STUDY)
    here = prodromal.run(study, warehouse=small, out=tmp_path / "here", jobs=1)
    victim, survivor = dask.add_workers(2)
    collect, collected, sent = cluster._Cluster._collect, count(1), []

    def killing(self, remote):
        # By then the refits are spread over both workers.
        if next(collected) == 30:
            victim.kill()
        return collect(self, remote)

    submit = cluster._Cluster.submit

    def recording(self, func, callback):
        sent.append(cluster.pickle.dumps(func))
        return submit(self, func, callback)

    monkeypatch.setattr(cluster._Cluster, "_collect", killing)
    monkeypatch.setattr(cluster._Cluster, "submit", recording)
    there = prodromal.run(study, warehouse=small, out=tmp_path / "there", scheduler=dask.address)

    assert (victim.wait(1), survivor.poll()) == (-9, None)
    for file in ("results.csv", "predictions.parquet", "models/more.json"):
        assert (there.folder / file).read_bytes() == (here.folder / file).read_bytes()
    for function in (b"_shuffled", b"_replicate", b"_held_out_c", b"_predict_left_out"):
        assert any(function in task for task in sent), function
    assert not any(b"participant_id" in task for task in sent)


def test_tasks_on_one_worker_with_several_threads(dask, monkeypatch, caplog):
    (worker,) = dask.add_workers(1, threads=3)
    with cluster.connect(dask.address, ("numpy",)):
        assert "--nthreads 1" in caplog.text
        # One job is what a study asks for beside a local GPU.
        assert map_processes(chores.where, [0], 1, "") == [worker.pid]
        assert map_fits(abs, range(-70, 0), 1, "") == list(range(70, 0, -1))
        assert map_fits(abs, [], 1, "") == []
        spans = sorted(map_processes(chores.interval, range(4), None, ""))
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
        with pytest.raises(NotEstimableError, match=r"after 0\.2 s"):
            map_processes(chores.refuse, [0.2, 0, 0], None, "")
        with pytest.raises(TypeError, match="bad operand"):
            map_processes(abs, ["text"], None, "")

        with monkeypatch.context() as patch:
            patch.setattr(cluster, "software", lambda _: {"numpy": "1.0"})
            with pytest.raises(InputError, match=r"joined the cluster has numpy 2.* uses 1\.0"):
                map_processes(abs, [1], None, "")

        monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 0)
        monkeypatch.setattr(cluster, "POLL_SECONDS", 0.05)
        with pytest.raises(ConnectionError, match="every worker has left"):
            map_processes(chores.kill, [worker.pid], None, "")
    assert map_processes(chores.where, [0], 1, "") == [os.getpid()]


@pytest.mark.parametrize(
    ("preload", "message"),
    [
        (
            "import prodromal; prodromal.__version__ = '0.0.1'",
            r"worker at .* has prodromal 0\.0\.1",
        ),
        ("import sys; sys.modules['prodromal'] = None", "has no prodromal"),
    ],
)
def test_a_worker_with_other_software_is_refused(dask, preload, message):
    dask.add_workers(1, "--preload", preload)
    with pytest.raises(InputError, match=message), cluster.connect(dask.address, ()):
        pass


def test_a_scheduler_without_workers_is_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.2)
    with pytest.raises(InputError, match="has no workers"), cluster.connect(dask.address, ()):
        pass


def test_a_cluster_object_serves_as_its_address_and_stays_open():
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **loopback) as local:
        for _ in range(2):
            with cluster.connect(local, ()):
                assert map_processes(abs, [-1], None, "") == [1]


def test_a_scheduler_that_dies_ends_the_run(doomed):
    doomed.add_workers(1)
    with pytest.raises(ConnectionError, match="was lost"), cluster.connect(doomed.address, ()):
        map_processes(chores.kill, [doomed.scheduler.pid], None, "")


def test_a_closed_port_or_a_bad_address_is_refused_with_nothing_written(
    small, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        for address, message in [
            (f"tcp://127.0.0.1:{port}", "No Dask scheduler answers at"),
            (f"pigeon://127.0.0.1:{port}", "No Dask scheduler answers at"),
            ("127.0.0.1", "must be like tcp://HOST:8786"),
            ("", "must be like tcp://HOST:8786"),
        ]:
            code, _, err = cli(
                "run", "ecog-dyad", "-w", small, "--out", "a", "--scheduler", address
            )
            assert code == 2
            assert message in err
    assert not any(tmp_path.iterdir())


def test_without_dask_the_message_names_the_extra(small, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, _, err = cli("run", "ecog-dyad", "-w", small, "--out", "a", "--scheduler", "")
    assert code == 2
    assert 'pip install ".[cluster]"' in err
