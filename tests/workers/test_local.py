import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from prodromal.stats import NotEstimableError, tasks
from prodromal.stats.tasks import map_fits, map_processes
from tests.workers import chores

# The real command, with an analysis that keeps two workers busy.
BUSY_RUN = """
import sys
from prodromal.cli.main import main
from prodromal.pipelines.studies.survival import analysis
from prodromal.stats.tasks import map_processes
from tests.workers.chores import announce_and_wait

folder = sys.argv.pop()
analysis.analyse = lambda *_: map_processes(announce_and_wait, [folder] * 4, 2, "Waiting")
main()
"""


@pytest.mark.parametrize("run", [map_processes, map_fits])
@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_task_order(run, jobs):
    assert run(abs, range(-20, 0), jobs, "") == list(range(20, 0, -1))
    assert run(abs, [], jobs, "") == []


def test_workers_use_one_thread_and_own_their_arrays():
    assert map_processes(chores.threads, [0, 1], 2, "") == [{1}, {1}]
    assert all(map_processes(chores.is_writable, [np.zeros(10**6)] * 2, 2, ""))
    assert map_processes(chores.where, [0, 1], 1, "") == [os.getpid()] * 2


@pytest.mark.parametrize("run", [map_processes, map_fits])
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_first_refusal_counts_and_not_the_quickest(run, jobs):
    with pytest.raises(NotEstimableError, match=r"after 0\.2 s"):
        run(chores.refuse, [0.2, 0], jobs, "")


def test_a_log_gets_a_line_only_now_and_then(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "prodromal")
    map_fits(abs, range(1000), 1, "Refits")
    assert not caplog.messages
    monkeypatch.setattr(tasks, "LOG_EVERY_SECONDS", 0)
    map_fits(abs, range(2), 1, "Refits")
    assert caplog.messages == ["Refits: 1 of 2", "Refits: 2 of 2"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("ending", "code"),
    [("Ctrl-C", 130), ("SIGTERM", 143), ("worker killed", 1), ("SIGKILL", -9)],
)
def test_an_interrupted_run_leaves_no_process_and_no_run(ending, code, small, tmp_path):
    runs, pids = tmp_path / "runs", tmp_path / "pids"
    pids.mkdir()
    command = ["run", "ecog-dyad", "-w", small, "--out", runs / "run", pids]
    with subprocess.Popen(
        [sys.executable, "-c", BUSY_RUN, *command],
        cwd=Path(__file__).parents[2],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell that runs the tests in the background has them ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as main:
        until(lambda: len(list(pids.iterdir())) == 2 or main.poll() is not None)
        children = psutil.Process(main.pid).children(recursive=True)
        if ending == "Ctrl-C":
            os.killpg(main.pid, signal.SIGINT)
        elif ending == "worker killed":
            os.kill(int(next(pids.iterdir()).name), signal.SIGKILL)
        else:
            main.send_signal(getattr(signal, ending))
        _, err = main.communicate(timeout=30)
    assert main.returncode == code, err
    until(lambda: all(map(is_gone, children)))
    assert "Traceback" not in err
    assert ("A worker process was killed" in err) == (ending == "worker killed")
    # Nothing can tidy up after SIGKILL, but what it leaves is hidden and empty.
    assert not any(runs.glob("*/*" if ending == "SIGKILL" else "*"))
    assert not (runs / "run").exists()
