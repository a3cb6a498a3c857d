"""Tasks for worker processes, which import them from here."""

import os
import signal
import time
from pathlib import Path

from threadpoolctl import threadpool_info

from prodromal.stats import NotEstimableError


def where(_):
    return os.getpid()


def threads(_):
    import polars as pl

    return {pl.thread_pool_size(), *(pool["num_threads"] for pool in threadpool_info())}


def is_writable(array):
    return array.flags.writeable


def refuse(seconds):
    time.sleep(seconds)
    raise NotEstimableError(f"Refused after {seconds} s.")


def interval(_):
    started = time.monotonic()
    time.sleep(0.1)
    return started, time.monotonic()


def kill(pid):
    os.kill(pid or os.getpid(), signal.SIGKILL)
    time.sleep(60)


def announce_and_wait(folder):
    Path(folder, str(os.getpid())).touch()
    time.sleep(60)
