"""Turn lcmm's `paquid` table into a file for `prodromal ingest --source visits`.

    python prepare.py paquid.csv visits.csv

`dem` and `agedem` repeat the future on every row. They are used here to give each visit the
diagnosis that was known on that day, and are then dropped, so that no model can see them.
"""

import argparse
from pathlib import Path

import polars as pl

# Ages are given to four decimals; this is a few days.
SAME_AGE = 0.01


def prepare(paquid: pl.DataFrame) -> pl.DataFrame:
    age, agedem, is_case = pl.col("age"), pl.col("agedem"), pl.col("dem") == 1
    # For a case, agedem lies midway between the last dementia-free contact and the diagnosis.
    last_free = age.filter(age < agedem).max().over("ID").fill_null(pl.col("age_init"))
    diagnosed_at = 2 * agedem - last_free
    # For anyone else it is the last contact with a known status. Other visits get no diagnosis.
    diagnosis = (
        pl.when(is_case & (age > diagnosed_at - SAME_AGE))
        .then(pl.lit("Dementia"))
        .when(age < agedem + SAME_AGE)
        .then(pl.lit("CN"))
    )
    return paquid.select(
        participant_id="ID",
        age="age",
        diagnosis=diagnosis,
        female=1 - pl.col("male"),
        primary_school="CEP",
        mmse="MMSE",
        bvrt="BVRT",
        ist="IST",
        cesd="CESD",
        dependency="HIER",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paquid", type=Path, help="the paquid table of the R package lcmm, as CSV")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    paths = parser.parse_args()
    table = pl.read_csv(paths.paquid, null_values="NA", infer_schema_length=None)
    prepare(table).write_csv(paths.out)
