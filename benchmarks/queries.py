"""The cohort views and macros in SQL: python -m benchmarks.queries [SCALE...]"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import print_table, timed_process
from benchmarks.interfaces import PARTICIPANTS, SEED

RELATIONS = (
    *("cu_cohort", "cu_cohort_flow", "mci_cohort", "mci_anchors", "adas_mci_to_dementia"),
    *(
        "visits_wide",
        "visit_values()",
        "forecast_anchors(target := 'mmse', anchor_diagnosis := null)",
    ),
)
# A plain DuckDB client. Every column of every row is computed and kept.
CLIENT = """
import sys, time, duckdb
connection = duckdb.connect("warehouse/warehouse.duckdb", read_only=True)
started = time.perf_counter()
connection.execute(f"create temp table kept as from {sys.argv[1]}")
print(time.perf_counter() - started)
"""


def main():
    scales = [int(scale) for scale in sys.argv[1:]] or [1, 10, 100]
    rows = [[f"`{relation}`"] for relation in RELATIONS]
    for scale in scales:
        with tempfile.TemporaryDirectory(prefix="prodromal-benchmark-") as temporary:
            size = f"--participants {scale * PARTICIPANTS} --seed {SEED}"
            for command in (f"simulate download {size}", "ingest download"):
                timed_process(["-m", "prodromal", *command.split()], Path(temporary))
            for row, relation in zip(rows, RELATIONS, strict=True):
                _, peak, output = timed_process(["-c", CLIENT, relation], Path(temporary))
                row.append(f"{float(output.split()[-1]):.2f} ({peak:,.0f})")
    print_table(
        "SQL",
        ["Relation", *(f"{scale}× ADNI" for scale in scales)],
        rows,
        "Seconds for a fresh connection's first query, with the process's peak MB in brackets.",
    )


if __name__ == "__main__":
    main()
