"""How kernels are compiled, and how independent tasks are spread over threads.

A kernel calls only kernels of its own file: Numba's disk cache does not notice when a callee in
another file changes, and would go on running the old code.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

from prodromal.stats.inputs import whole_number

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile with strict arithmetic, so that equal inputs give equal outputs in every row."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def summing_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums, which vectorises them. NaN and infinity still work."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract"}, **_OPTIONS)(function))


def map_threads(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None
) -> list[Result]:
    """Results in task order. `None` means every core, or NUMBA_NUM_THREADS where that is set."""
    if threads is None:
        threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if whole_number("threads", threads, minimum=1) == 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))
