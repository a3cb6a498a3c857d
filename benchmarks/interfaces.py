"""Every feature through the command line and Python: python -m benchmarks.interfaces [SCALE...]

This process imports nothing large, because a child's peak memory starts from its parent's.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import print_table, timed_process

PARTICIPANTS, RESPONDENTS, SEED = 5160, 5000, 41
EARLIER = "2025-09-01"
# The network studies are cut to the same few fits at each scale, which shows how they grow.
STUDIES = {
    "ecog-dyad": ("adni", {}),
    "cdrsb-forecast": (
        "adni",
        {
            "seeds": 1,
            "inner_folds": 2,
            "networks.trials": 1,
            "networks.epochs": 3,
            "ablations": False,
        },
    ),
    "adas-items": ("adni", {}),
    "survey-domains": ("mhas", {"folds": 2, "inner_folds": 2, "ablations": []}),
}
IN_PYTHON = """
import sys, time, prodromal
function = getattr(prodromal, sys.argv[1])
started = time.perf_counter()
eval(sys.argv[2])
print(time.perf_counter() - started)
"""


def ingest(label, download, source, warehouse, check=False):
    return (
        f"ingest, {label}",
        f"ingest {download} --source {source} -w {warehouse}{' --check' * check}".split(),
        f"function('{download}', source='{source}', warehouse='py-{warehouse}', check={check})",
    )


def warehouse_features(scale):
    """Each feature's label, its command, and its Python call, which writes to other folders.

    A step with no label only prepares for the next.
    """
    for source, people in (("adni", scale * PARTICIPANTS), ("mhas", scale * RESPONDENTS)):
        yield (
            f"simulate, {source}",
            f"simulate {source} --source {source} --participants {people} --seed {SEED}".split(),
            f"function('py-{source}', source='{source}', participants={people}, seed={SEED})",
        )
    size = f"--participants {scale * PARTICIPANTS} --seed {SEED}"
    yield None, f"simulate earlier {size} --as-of {EARLIER}".split(), None
    yield ingest(f"adni as of {EARLIER}", "earlier", "adni", "adni-w")
    yield ingest("--check of the next download", "adni", "adni", "adni-w", check=True)
    yield ingest("the next download", "adni", "adni", "adni-w")
    yield ingest("the same again", "adni", "adni", "adni-w")
    yield ingest("mhas", "mhas", "mhas", "mhas-w")
    yield (
        "sql, visits_wide to Parquet or Polars",
        ["sql", "from visits_wide", "-w", "adni-w", "--out", "wide.parquet"],
        "function('adni-w').sql('from visits_wide').pl()",
    )
    yield ingest("that file as visits", "wide.parquet", "visits", "visits-w")
    for command in ("status", "releases", "diff", "prune --keep 1 --yes"):
        yield command.split()[0], [*command.split(), "-w", "adni-w"], None


def study_features():
    for study, (source, settings) in STUDIES.items():
        changes = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        yield (
            f"run {study}{', shortened' * bool(settings)}",
            ["run", study, "-w", f"{source}-w", "--out", study, *changes],
            f"function('{study}', warehouse='{source}-w', out='py-{study}', settings={settings})",
        )
        if study != "adas-items":
            command = ["predict", study, "-w", f"{source}-w", "--out", "scores.parquet"]
            yield f"predict, {study}", command, f"function('{study}', warehouse='{source}-w')"
    yield (
        "reproduce, ecog-dyad",
        ["reproduce", "ecog-dyad", "-w", "adni-w"],
        "function('ecog-dyad', warehouse='adni-w')",
    )
    yield (
        "compare, ecog-dyad",
        ["compare", "ecog-dyad", "ecog-dyad"],
        "function('ecog-dyad', 'ecog-dyad')",
    )


def main():
    scales, found = [int(scale) for scale in sys.argv[1:]] or [1, 10], {}
    for scale in scales:
        with tempfile.TemporaryDirectory(prefix="prodromal-benchmark-") as folder:
            for label, command, call in (*warehouse_features(scale), *study_features()):
                seconds, peak, _ = timed_process(["-m", "prodromal", *command], Path(folder))
                if not label:
                    continue
                in_python = "–"
                if call:
                    name = "connect" if command[0] == "sql" else command[0]
                    output = timed_process(["-c", IN_PYTHON, name, call], Path(folder)).output
                    in_python = f"{float(output.split()[-1]):.2f}"
                cells = [f"{seconds:.2f}", in_python, f"{peak:,.0f}"]
                found.setdefault(label, []).extend(cells)
                print(f"{scale}× {label}: {cells}", file=sys.stderr)
    columns = ("command, s", "Python, s", "peak, MB")
    print_table(
        "Each feature, through each interface",
        ["Feature", *(f"{scale}×: {column}" for scale in scales for column in columns)],
        [[label, *cells] for label, cells in found.items()],
        f"One run each, on {PARTICIPANTS:,} simulated ADNI participants or {RESPONDENTS:,} survey "
        "respondents times the scale. A command is a whole process; the Python call excludes the "
        "function's import, and a dash is a command with no function. Peak memory is that of the "
        "command's largest process. Shortened studies have two folds and no ablations; the "
        "forecast has one split and three epochs.",
    )


if __name__ == "__main__":
    main()
