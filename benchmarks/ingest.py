"""Times a download's way to both cohorts: prodromal, with validation, against a pandas script.

    python -m benchmarks.ingest [--scales 1 10 100] [--repeats 3]

Every timing is a fresh process. This process imports nothing large, because a child's peak memory
starts from its parent's. 100 times ADNI needs about 20 GB in the temporary folder.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import print_table, timed_process

COHORTS = ("cu_cohort", "mci_anchors")
INGEST = ("prodromal.pipelines.ingest",)
# An ingest imports Pandera only if it has a table to check, and Pandera its backend on first use.
PANDERA = ("pandera.polars", "pandera.backends.polars.builtin_checks")
QUERY = (*INGEST, *PANDERA, "prodromal.pipelines.warehouse", "polars", "pyarrow")


class Timing(NamedTuple):
    whole_process_s: float
    in_process_s: float
    peak_mb: float


def prepare(folder: Path) -> None:
    """Simulate as many ADNIs as the folder's name says, and link the peer's tables beside them."""
    from benchmarks.pandas_cohorts import TABLES, find
    from prodromal.pipelines.simulate import DEFAULT_PARTICIPANTS, simulate

    simulate(folder / "whole", participants=int(folder.name) * DEFAULT_PARTICIPANTS)
    (folder / "shared").mkdir()
    for table in TABLES:
        path = find(folder / "whole", table)
        (folder / "shared" / path.name).hardlink_to(path)


def with_pandas(folder: Path, every_column: bool = False) -> None:
    from benchmarks.pandas_cohorts import cohorts

    cohorts(folder / "shared", every_column)


def with_plain_pandas(folder: Path) -> None:
    with_pandas(folder, every_column=True)


def with_prodromal(folder: Path, download: str = "shared") -> None:
    import prodromal

    prodromal.ingest(folder / download, warehouse=folder / "warehouse")
    with prodromal.connect(folder / "warehouse") as connection:
        for cohort in COHORTS:
            connection.sql(f"from {cohort}").pl()


def whole_download(folder: Path) -> None:
    with_prodromal(folder, "whole")


def second_ingest(folder: Path) -> None:
    import prodromal

    prodromal.ingest(folder / "whole", warehouse=folder / "warehouse")


def check(folder: Path) -> None:
    """Fail unless all give the same rows."""
    import prodromal
    from benchmarks.pandas_cohorts import assert_same_cohorts

    with prodromal.connect(folder / "warehouse") as connection:
        for every_column in (False, True):
            assert_same_cohorts(folder / "shared", connection, every_column)


# Each job, and the modules that it imports before its own clock starts.
JOBS: dict[Callable[[Path], None], tuple[str, ...]] = {
    prepare: (),
    check: (),
    with_pandas: ("benchmarks.pandas_cohorts",),
    with_plain_pandas: ("benchmarks.pandas_cohorts",),
    with_prodromal: QUERY,
    whole_download: QUERY,
    second_ingest: INGEST,
}
PEERS = {
    "pandas script, needed columns": with_pandas,
    "pandas script, every column": with_plain_pandas,
}
OURS = "prodromal, same tables"
CONTENDERS = {
    **PEERS,
    OURS: with_prodromal,
    "prodromal, whole download": whole_download,
    "prodromal, second ingest (no change)": second_ingest,
}


def work(name: str, folder: str) -> None:
    """The child's side: do one job, then print its seconds."""
    job = next(job for job in JOBS if job.__name__ == name)
    for module in JOBS[job]:
        import_module(module)
    start = time.perf_counter()
    job(Path(folder))
    print(time.perf_counter() - start)


def in_fresh_process(job: Callable[[Path], None], folder: Path) -> Timing:
    code = "import sys; from benchmarks.ingest import work; work(*sys.argv[1:])"
    arguments = ["-c", code, job.__name__, str(folder)]
    seconds, peak, output = timed_process(arguments, Path(__file__).parents[1])
    return Timing(seconds, float(output.splitlines()[-1]), peak)


def measure(folder: Path, repeats: int) -> dict[str, Timing]:
    """Medians. The contenders take turns, so that a busy spell does not fall on one alone."""
    timings: dict[str, list[Timing]] = {label: [] for label in CONTENDERS}
    for repeat in range(repeats):
        for label, job in CONTENDERS.items():
            if job is not second_ingest and (folder / "warehouse").exists():
                shutil.rmtree(folder / "warehouse")
            timings[label].append(in_fresh_process(job, folder))
            if job is with_prodromal and repeat == 0:
                in_fresh_process(check, folder)
        if len(list((folder / "warehouse" / "releases").iterdir())) > 1:
            sys.exit("The second ingest built a release. Was the code edited during the run?")
    return {
        label: Timing(*map(statistics.median, zip(*runs, strict=True)))
        for label, runs in timings.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    rows = []
    for scale in arguments.scales:
        with tempfile.TemporaryDirectory(prefix="prodromal-benchmark-") as temporary:
            folder = Path(temporary) / str(scale)
            in_fresh_process(prepare, folder)
            timings = measure(folder, arguments.repeats if scale < 100 else 1)
            ours = timings[OURS]
            fastest = min(timings[label] for label in PEERS)
            for label, timing in timings.items():
                whole, inside, peak = timing
                download = "shared" if label in (*PEERS, OURS) else "whole"
                size = sum(path.stat().st_size for path in (folder / download).iterdir()) / 1e6
                cells = [f"{size:,.0f}", f"{whole:.2f} ({inside:.2f})", f"{peak:,.0f}"]
                lead = f"{whole / ours.whole_process_s:.2f}× ({inside / ours.in_process_s:.2f}×)"
                lead = f"**{lead}**" if timing is fastest else lead
                rows.append([f"{scale}×", label, *cells, lead if label in PEERS else ""])
    print_table(
        "From a download to cu_cohort and mci_anchors",
        ["ADNI", "Job", "CSV, MB", "Seconds", "Peak memory, MB", "pandas ÷ ours"],
        rows,
        f"Simulated data. Medians of {arguments.repeats} whole processes, or one from 100×; in "
        "brackets, without start-up and imports. The ratio that counts, in bold, is against the "
        "faster script. All gave the same rows at every size.",
    )


if __name__ == "__main__":
    main()
