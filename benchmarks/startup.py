"""How long the command takes to start, beside a bare `import duckdb`. The limit is 3 times."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import prodromal
from benchmarks.harness import print_table

ROUNDS = 15
QUERY = "select count(*) from cu_cohort"
COMMANDS = {
    'python -c "import duckdb"': ["-c", "import duckdb"],
    "prodromal --help": ["-m", "prodromal", "--help"],
    f'prodromal sql "{QUERY}"': ["-m", "prodromal", "sql", QUERY],
    "the same with --format csv": ["-m", "prodromal", "sql", QUERY, "--format", "csv"],
}


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def seconds(arguments, folder):
    """Wall and CPU seconds of one process. It keeps its bytecode, as an installation does."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    wall, cpu = time.perf_counter(), cpu_seconds()
    subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, check=True
    )
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main():
    with tempfile.TemporaryDirectory() as folder:
        prodromal.simulate(Path(folder, "download"))
        prodromal.ingest(Path(folder, "download"), warehouse=Path(folder, "warehouse"))
        rounds = [[seconds(each, folder) for each in COMMANDS.values()] for _ in range(ROUNDS)]
    best = [list(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    bare_wall, bare_cpu = best[0]
    print_table(
        "Start-up",
        ["Command", "Wall (ms)", "÷ import duckdb", "CPU (ms)", "÷ import duckdb"],
        [
            [
                name,
                *(f"{1000 * wall:.0f}", f"{wall / bare_wall:.1f}×"),
                *(f"{1000 * cpu:.0f}", f"{cpu / bare_cpu:.1f}×"),
            ]
            for name, (wall, cpu) in zip(COMMANDS, best, strict=True)
        ],
        f"Best of {ROUNDS} interleaved runs, on a simulated warehouse of ADNI's size.",
    )


if __name__ == "__main__":
    main()
