"""Long, independent tasks in worker processes, and the progress bar that follows them."""

import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

logger = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_processes(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None, label: str
) -> list[Result]:
    """Results in task order, from `jobs` processes (`None`: one for each core).

    Each task runs on one thread wherever it runs, so no result depends on `jobs`. The function
    and its task are pickled, and must not need a file or a connection.
    """
    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(n_jobs=1 if len(tasks) < 2 else jobs or -1, return_as="generator")
        results = pool(delayed(_on_one_thread)(function, task) for task in tasks)
        return list(progress(results, len(tasks), label))


def _on_one_thread(function: Callable[[Task], Result], task: Task) -> Result:
    with threadpool_limits(1):
        return function(task)


def progress(steps: Iterable[Task], total: int, label: str) -> Iterator[Task]:
    """`steps`, with a bar on standard error if the main process is logging to a terminal."""
    is_watched = sys.stderr.isatty() and logger.isEnabledFor(logging.INFO)
    if not is_watched or multiprocessing.parent_process():
        return iter(steps)
    return iter(track(steps, label, total, console=Console(stderr=True), transient=True))
