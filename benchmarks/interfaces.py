"""Every feature through the command line and Python: python -m benchmarks.interfaces [SCALE...]

This process imports nothing large, because a child's peak memory starts from its parent's.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import print_table, timed_process

PARTICIPANTS, RESPONDENTS, SEED = 5160, 5000, 41
# Beyond ADNI's size, only these are also timed in Python: the rest would double a long run.
QUICK = ("simulate", "ingest", "sql", "predict", "compare")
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


def features(scale):
    """Each feature's label, its command, and its Python call, which writes to other folders."""
    for source, people in (("adni", scale * PARTICIPANTS), ("mhas", scale * RESPONDENTS)):
        yield (
            f"simulate, {source}",
            f"simulate {source} --source {source} --participants {people} --seed {SEED}".split(),
            f"function('py-{source}', source='{source}', participants={people}, seed={SEED})",
        )
        yield (
            f"ingest, {source}",
            f"ingest {source} --source {source} -w {source}-w".split(),
            f"function('{source}', source='{source}', warehouse='py-{source}-w')",
        )
    yield (
        "sql, visits_wide to Parquet or Polars",
        ["sql", "from visits_wide", "-w", "adni-w", "--out", "wide.parquet"],
        "function('adni-w').sql('from visits_wide').pl()",
    )
    yield "status", ["status", "-w", "adni-w"], None
    yield "diff, a release with itself", ["diff", "latest", "latest", "-w", "adni-w"], None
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
        "compare, ecog-dyad",
        ["compare", "ecog-dyad", "ecog-dyad"],
        "function('ecog-dyad', 'ecog-dyad')",
    )


def main():
    scales, found = [int(scale) for scale in sys.argv[1:]] or [1, 10], {}
    for scale in scales:
        with tempfile.TemporaryDirectory(prefix="prodromal-benchmark-") as folder:
            for label, command, call in features(scale):
                seconds, peak, _ = timed_process(["-m", "prodromal", *command], Path(folder))
                in_python = "–"
                if call and (scale == 1 or command[0] in QUICK):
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
        "function's import. Peak memory is that of the command's largest process. Shortened "
        "studies have two folds and no ablations; the forecast has one split and three epochs.",
    )


if __name__ == "__main__":
    main()
