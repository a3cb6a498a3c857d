"""Long, independent tasks, on this machine or on a cluster, and the report of their progress.

A task's function and arguments are pickled, and must not need a file or a connection. Give a
module's own function, or a `partial` of one: the kernels that a closure names would be pickled
too, and compiled again by every worker.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from prodromal.stats.compute import stream_threads
from prodromal.stats.errors import NotEstimableError

logger = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")

# Set by `cluster.connect`, so that no analysis needs to know where its tasks run.
CLUSTER: ContextVar[ParallelBackendBase | None] = ContextVar("cluster", default=None)
# Enough chunks to even out the load, lose little with a worker, and occupy those that join later.
CHUNKS_PER_WORKER = 4
MIN_CHUNKS = 32
LOG_EVERY_SECONDS = 30


def map_processes(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None, label: str
) -> list[Result]:
    """Results in task order, from the cluster or else `jobs` processes (`None`: one a core).

    Each task runs on one thread wherever it runs, so no result depends on the number of workers.
    """
    return list(progress(_in_workers(function, tasks, jobs), len(tasks), label))


def map_fits(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None, label: str
) -> list[Result]:
    """As `map_processes`, for short tasks that spend their time in kernels.

    Those release the GIL, so on this machine threads serve. A cluster gets them in chunks.
    """
    if (cluster := CLUSTER.get()) is None:
        results = stream_threads(function, tasks, threads)
    else:
        wanted = max(MIN_CHUNKS, CHUNKS_PER_WORKER * cluster.effective_n_jobs(-1))
        size = 1 + max(len(tasks) - 1, 0) // wanted
        chunks = [tasks[first : first + size] for first in range(0, len(tasks), size)]
        done = _in_workers(partial(_each, function), chunks, threads)
        results = (result for chunk in done for result in chunk)
    return list(progress(results, len(tasks), label))


def progress(steps: Iterable[Task], total: int, label: str) -> Iterator[Task]:
    """`steps`, followed by a bar on a terminal, and elsewhere by an occasional line in the log."""
    if not logger.isEnabledFor(logging.INFO) or multiprocessing.parent_process():
        yield from steps
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, label, total, console=Console(stderr=True), transient=True)
    else:
        logged = time.monotonic()
        for done, step in enumerate(steps, start=1):
            if time.monotonic() - logged >= LOG_EVERY_SECONDS:
                logger.info("%s: %s of %s", label, f"{done:,}", f"{total:,}")
                logged = time.monotonic()
            yield step


def _in_workers(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None
) -> Iterator[Result]:
    if cluster := CLUSTER.get():
        place, dispatch = parallel_config(cluster), "all"
    else:
        # Shared memory would hand a worker read-only arrays, and put participants' data in files.
        place = parallel_config(
            "loky", inner_max_num_threads=1, max_nbytes=None, initializer=_become_a_worker
        )
        dispatch = "2 * n_jobs"
    workers = max(1, min(jobs or cpu_count(), len(tasks)))
    with place:
        pool = Parallel(workers, return_as="generator", pre_dispatch=dispatch, batch_size=1)
    try:
        outcomes = pool(delayed(_on_one_thread)(function, task) for task in tasks)
        for result, refusal in outcomes:
            if refusal:
                outcomes.throw(refusal)  # Cancels the other tasks, and raises it.
            yield result
    except BrokenExecutor:
        raise ChildProcessError(
            "A worker process was killed, most often for want of memory. Nothing was written. "
            "Run again with a smaller --jobs."
        ) from None


def _on_one_thread(
    function: Callable[[Task], Result], task: Task
) -> tuple[Result | None, NotEstimableError | None]:
    """A report quotes a refusal, so it is returned: the first in order counts, not the quickest."""
    try:
        with threadpool_limits(1):
            return function(task), None
    except NotEstimableError as refusal:
        return None, refusal


def _each(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    return [function(task) for task in tasks]


def _become_a_worker() -> None:
    """Use one thread, leave Ctrl-C to the main process, and end with it even if it is killed."""
    os.environ["POLARS_MAX_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
