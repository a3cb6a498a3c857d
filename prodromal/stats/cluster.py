"""A Dask cluster as the joblib backend of `tasks`. Data travel with each task; no disk is shared.

joblib's own Dask backend (as of 1.6) cannot stand in for this one. It scatters a task's arrays, so
one dead worker cancels the run; it waits for ever for a task that kills its workers; and with a
single worker it runs the tasks here. The checks and messages below would be needed with it too.
"""

import hashlib
import logging
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, TypeAlias

from joblib import ParallelBackendBase

from prodromal import __version__
from prodromal.errors import InputError
from prodromal.stats.tasks import CLUSTER

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
# Long enough for a worker to restart, or for a short queue to supply another.
NO_WORKER_SECONDS = 300
POLL_SECONDS = 1

_SAME_EVERYWHERE = "Start the scheduler and every worker from an environment like this one."
# Seeds and thread limits belong to the process, which the threads of a Dask worker share.
_ONE_TASK_AT_A_TIME = threading.Lock()


class DaskCluster(Protocol):
    """Such as dask-jobqueue's. Unlike an address, it brings its own TLS keys."""

    @property
    def scheduler_address(self) -> str: ...


Scheduler: TypeAlias = str | DaskCluster


@contextmanager
def connect(scheduler: Scheduler, libraries: tuple[str, ...]) -> Iterator[None]:
    """Send tasks to `scheduler`, whose workers must have our versions of `libraries`."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In your clone of prodromal, run: pip install ".[cluster]"\n'
            'Without a clone: pip install "dask[distributed]"'
        ) from None
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.rpartition(":")[2].isdecimal():
        raise InputError(f"--scheduler is {address!r} but must be like tcp://HOST:8786.")
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, OverflowError, MemoryError) as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"No Dask scheduler answers at {address} ({reason}). Check the "
            "address that `dask scheduler` printed, or leave out --scheduler to run here."
        ) from None
    # Dask would advise scattering a large task's data.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    cluster = _Cluster(client, address, libraries)
    token = CLUSTER.set(cluster)
    try:
        with quiet:
            cluster.check()
            yield
    finally:
        CLUSTER.reset(token)
        cluster.close()


class _Cluster(ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def __init__(self, client: Any, address: str, libraries: tuple[str, ...]) -> None:
        super().__init__(nesting_level=0)
        self.client, self.address, self.libraries = client, address, libraries
        self.pending: list[Any] = []
        self.collector = ThreadPoolExecutor(1)

    def check(self) -> None:
        """Refuse, before any work, a cluster that is empty or that would compute other numbers."""
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {self.address} has no workers. Start some with `dask worker "
                f"{self.address} --nthreads 1`, or wait for those in the queue, then run again."
            ) from None
        with self._explaining():
            # Asked through the standard library, which a machine without prodromal can answer.
            self.client.run_on_scheduler(resolve_name, f"{__name__}:__version__")
            self.client.run(resolve_name, f"{__name__}:__version__")
            for worker, theirs in self.client.run(software, self.libraries).items():
                _require_same(software(self.libraries), theirs, f"The worker at {worker}")
            threads = self.client.nthreads()
        logger.info("Sending tasks and their data to %s (workers: %d)", self.address, len(threads))
        if any(count > 1 for count in threads.values()):
            logger.warning(
                "A worker runs one task at a time, whatever its threads. To use every core, "
                "start workers with --nworkers CORES --nthreads 1."
            )

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told of one worker, joblib would run the tasks in this process.
        with self._explaining():
            return max(2, len(self.client.nthreads()))

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Future[Any]:
        import cloudpickle  # type: ignore[import-untyped]

        # As bytes, a task passes Dask unread, and its arrays arrive as they left.
        task, ours = cloudpickle.dumps(func), software(self.libraries)
        with self._explaining():
            remote = self.client.submit(_perform, task, self.libraries, ours, pure=False)
        self.pending.append(remote)
        local = self.collector.submit(self._collect, remote)
        local.add_done_callback(callback)
        return local

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    def terminate(self) -> None:
        """Cancel what is unfinished, and have the cluster forget the tasks and their data."""
        pending, self.pending = self.pending, []
        for remote in pending:
            remote.release()

    def close(self) -> None:
        self.collector.shutdown(wait=False, cancel_futures=True)
        # Closing a client that has lost its scheduler logs a traceback, above our own message.
        client_log = logging.getLogger("distributed.client")
        client_log.disabled = True
        try:
            self.client.close()
        finally:
            client_log.disabled = False

    def _collect(self, remote: Any) -> Any:
        """Wait for a result, for as long as there are workers. Dask reruns a dead one's tasks."""
        deserted = None
        with self._explaining():
            while not remote.done():
                with suppress(TimeoutError):
                    remote.exception(timeout=POLL_SECONDS)
                if remote.done() or self.client.nthreads():
                    deserted = None
                elif deserted is None:
                    deserted = time.monotonic()
                    logger.warning("No worker is left. Waiting %d s for one.", NO_WORKER_SECONDS)
                elif time.monotonic() - deserted > NO_WORKER_SECONDS:
                    raise ConnectionError("every worker has left")
            return pickle.loads(remote.result())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except ImportError as error:
            raise InputError(
                f"Part of the cluster at {self.address} has no prodromal, or another version "
                f"({error}). {_SAME_EVERYWHERE}"
            ) from None
        except KilledWorker:
            raise ChildProcessError(
                "One task killed every worker that tried it, most often for want of memory. "
                "Nothing was written. Give each worker more memory, and run again."
            ) from None
        except (OSError, CancelledError, ClosedClientError) as error:
            reason = getattr(error, "reason", None) or str(error).partition("\n")[0]
            raise ConnectionError(
                f"The cluster at {self.address} was lost ({reason}). Nothing was written. Start it "
                "again, then rerun."
            ) from None


@cache
def software(libraries: tuple[str, ...]) -> dict[str, str]:
    """The versions in this process. Two commits can share a version, so the code is hashed too."""
    code = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        code.update(path.read_bytes())
    versions = {
        "prodromal": f"{__version__} (code {code.hexdigest()[:8]})",
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    for name in libraries:
        with suppress(metadata.PackageNotFoundError):
            # After the plus sign comes the build, such as PyTorch's for a GPU.
            versions[name] = metadata.version(name).partition("+")[0]
    return versions


def _require_same(ours: Mapping[str, str], theirs: Mapping[str, str], who: str) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            found = f"{name} {theirs[name]}" if name in theirs else f"no {name}"
            raise InputError(f"{who} has {found}, but this run uses {version}. {_SAME_EVERYWHERE}")


def _perform(task: bytes, libraries: tuple[str, ...], ours: Mapping[str, str]) -> bytes:
    """Runs on a worker, which may have joined since the cluster was checked."""
    import cloudpickle

    _require_same(ours, software(libraries), "A worker that joined the cluster")
    with _ONE_TASK_AT_A_TIME:
        result: bytes = cloudpickle.dumps(pickle.loads(task)())
    return result
