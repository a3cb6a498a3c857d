"""An ingest dies at one point after another while a reader keeps querying."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import duckdb

import prodromal
from prodromal.cli.main import run
from prodromal.pipelines.warehouse import Warehouse
from tests.downloads import dxsum, mmse

PEOPLE = range(1, 21)
CHANGES = ("os.rename", "os.symlink", "os.chmod", "shutil.copyfile", "shutil.rmtree")

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["prodromal.pipelines.ingest", "pandera.polars", "pytest"])


def ingest_until_killed(download, warehouse, changes, seconds):
    """SIGKILL comes before the given change to the disk, or after the given time."""
    seen = count(1)

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(lambda event, _: event in CHANGES and next(seen) == changes and die())
    timer = threading.Timer(seconds, die)
    timer.start()
    prodromal.ingest(download, warehouse=warehouse)
    timer.cancel()


def ingest_onto_a_full_disk(download, warehouse, room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    run(["ingest", str(download), "--warehouse", str(warehouse)])


def exit_code(job, *arguments):
    process = processes.Process(target=job, args=arguments)
    process.start()
    process.join()
    return process.exitcode


@contextmanager
def reader(warehouse):
    """Queries one open connection, and new plain ones, until the block ends."""
    stop = threading.Event()
    whole = "select count(*), count(distinct value) from measurements"

    def read():
        with prodromal.connect(warehouse) as held:
            first = held.sql("from cu_cohort").fetchall()
            while not stop.wait(0.1):
                assert held.sql("from cu_cohort").fetchall() == first
                with duckdb.connect(
                    (warehouse / "warehouse.duckdb").resolve(), read_only=True
                ) as new:
                    assert new.sql(whole).fetchall() == [(len(PEOPLE), 1)]

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read)
        try:
            yield
        finally:
            stop.set()
        reading.result()


def assert_tidy(warehouse):
    releases = Warehouse(warehouse).releases()
    assert {entry.name for entry in warehouse.glob(".*")} == {".gitignore", ".lock"}
    assert {entry.name for entry in (warehouse / "releases").iterdir()} == {r.id for r in releases}
    stored = {file.sha256 for release in releases for file in release.files.values()}
    assert {entry.name for entry in (warehouse / "store").iterdir()} == stored


def test_sigkill_at_any_moment_leaves_a_whole_release_and_the_next_run_cleans_up(study):
    download = study.download(MMSE=mmse(PEOPLE, 0), DXSUM=dxsum(PEOPLE))
    study.ingest(download)
    warehouse = Warehouse(study.warehouse)
    points = [(0, 0.1), (0, 0.25), (0, 0.4), *((changes, 60) for changes in range(1, 25))]
    with reader(study.warehouse):
        for score, point in enumerate(points, start=1):
            before = [release.id for release in warehouse.releases()]
            following = study.download(MMSE=mmse(PEOPLE, score))
            code = exit_code(ingest_until_killed, following, study.warehouse, *point)
            assert code in (0, -signal.SIGKILL)
            if study.values("mmse")[1] == score:
                download = following
            else:
                assert [release.id for release in warehouse.releases()] == before
            assert study.ingest(download).status == "unchanged"
            assert_tidy(study.warehouse)
            if code == 0 and point[0]:
                break
    assert code == 0
    assert point[0] > 8, "too few kill points were tried"


def test_a_full_disk_leaves_the_last_release_whole(study):
    release = study.given(MMSE=mmse(PEOPLE), DXSUM=dxsum(PEOPLE)).release
    following = study.download(MMSE=mmse(PEOPLE, 20))
    with reader(study.warehouse):
        for room in (100, 20_000, 600_000):
            assert exit_code(ingest_onto_a_full_disk, following, study.warehouse, room) == 1
            assert Warehouse(study.warehouse).release().id == release
            assert_tidy(study.warehouse)
    assert study.ingest(following).status == "published"
