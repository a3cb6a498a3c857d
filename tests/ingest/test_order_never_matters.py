import polars as pl
import pytest
from numpy.random import default_rng

import prodromal

RELATIONS = ("cu_cohort", "cu_cohort_paper", "mci_anchors", "participants", "visits_wide")


def cohorts(download, warehouse):
    prodromal.ingest(download, warehouse=warehouse)
    with prodromal.connect(warehouse) as connection:
        return [connection.sql(f"from {name} order by all").fetchall() for name in RELATIONS]


@pytest.mark.parametrize(("seed", "as_of"), [(1, "2022-12-31"), (2, "2026-10-06")])
def test_row_order_column_order_and_duplicates_change_no_cohort(tmp_path, seed, as_of):
    random = default_rng(seed)
    files = prodromal.simulate(tmp_path / "download", participants=150, seed=seed, as_of=as_of)
    tables = {
        path: pl.read_csv(path, infer_schema=False) for path in files if path.suffix == ".csv"
    }
    for path, table in tables.items():
        # Rival records that no stated preference can tell apart are the hardest case.
        rivalled = {"MMSCORE": "24", "PTEDUCAT": "7", "CENTILOIDS": "3", "GENOTYPE": "4/4"}
        changes = {name: pl.lit(value) for name, value in rivalled.items() if name in table.columns}
        tables[path] = pl.concat(
            [table, table.sample(fraction=0.2, seed=seed).with_columns(**changes)]
        )
        tables[path].write_csv(path)
    expected = cohorts(tmp_path / "download", tmp_path / "first")
    assert all(expected)

    for path, table in tables.items():
        rows = random.permutation([*range(table.height), *random.choice(table.height, 20)])
        table[rows].select(random.permutation(table.columns).tolist()).write_csv(path)
    assert cohorts(tmp_path / "download", tmp_path / "second") == expected
