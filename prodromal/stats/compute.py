"""How kernels are compiled, and how independent tasks are spread over threads.

A kernel calls only kernels of its own file: Numba's disk cache does not notice when a callee in
another file changes, and would go on running the old code.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba

from prodromal.stats.inputs import whole_number

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile with strict arithmetic, so that equal inputs give equal outputs in every row."""
    return _compiled(function)


def summing_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums, which vectorises them. NaN and infinity still work."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: Function, **options: Any) -> Function:
    """Numba caches beside the source, or in the user's cache folder where that is read-only."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            compiled.enable_caching()
    except RuntimeError:
        _warn_of_no_cache()
    return cast(Function, compiled)


@cache
def _warn_of_no_cache() -> None:
    logger.warning(
        "Neither prodromal's folder nor your cache folder is writable, so every run compiles its "
        "kernels again. Set NUMBA_CACHE_DIR to a folder of your own."
    )


def map_threads(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None
) -> list[Result]:
    """Results in task order. `None` means every core, or NUMBA_NUM_THREADS where that is set."""
    return list(stream_threads(function, tasks, threads))


def stream_threads(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None
) -> Iterator[Result]:
    """The results of `map_threads`, as they come."""
    if threads is None:
        threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if whole_number("threads", threads, minimum=1) == 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
