"""The two network studies with every default, at ADNI's size: python -m benchmarks.studies"""

import tempfile
from pathlib import Path

from benchmarks.harness import print_table, timed_process
from benchmarks.interfaces import PARTICIPANTS, RESPONDENTS, SEED

STUDIES = {"cdrsb-forecast": ("adni", PARTICIPANTS), "survey-domains": ("mhas", RESPONDENTS)}


def main():
    rows = []
    for study, (source, people) in STUDIES.items():
        with tempfile.TemporaryDirectory(prefix="prodromal-benchmark-") as folder:
            for command in (
                f"simulate download --source {source} --participants {people} --seed {SEED}",
                f"ingest download --source {source}",
                f"run {study} --out run",
            ):
                last = timed_process(["-m", "prodromal", *command.split()], Path(folder))
        rows.append([study, f"{people:,}", f"{last.seconds / 60:.1f}", f"{last.peak_mb:,.0f}"])
    print_table(
        "The network studies in full",
        ["Study", "People in the warehouse", "Minutes", "Peak of the largest process, MB"],
        rows,
        "One run each, through the command line, on every core.",
    )


if __name__ == "__main__":
    main()
