"""Turn the CDISC pilot's `adqsadas` table into a file for `prodromal ingest --source visits`.

    python prepare.py adqsadas.csv visits.csv

Carried-forward totals are dropped, since they would pass for patients who did not change.
"""

import argparse
from pathlib import Path

import polars as pl

VARIABLES = {
    "ACITM01": "word_recall",
    "ACITM02": "naming",
    "ACITM03": "delayed_recall",
    "ACITM04": "commands",
    "ACITM05": "construction",
    "ACITM06": "ideational_praxis",
    "ACITM07": "orientation",
    "ACITM08": "word_recognition",
    "ACITM11": "spoken_language",
    "ACITM12": "comprehension",
    "ACITM13": "word_finding",
    "ACITM14": "instructions",
    "ACTOT": "adas11",
}


def prepare(adqsadas: pl.DataFrame) -> pl.DataFrame:
    """A row for each assessment that the trial chose for a visit window, with its week."""
    observed = adqsadas.filter(
        pl.col("DTYPE").is_null(), pl.col("ANL01FL") == "Y", pl.col("PARAMCD").is_in([*VARIABLES])
    )
    scores = observed.select(
        participant_id="USUBJID",
        day=pl.col("ADY") - 1,
        week="AVISITN",
        variable=pl.col("PARAMCD").replace_strict(VARIABLES),
        value="AVAL",
    )
    return scores.pivot("variable", index=["participant_id", "day", "week"], values="value")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("adqsadas", type=Path, help="safetyData's adam_adqsadas table, as CSV")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    paths = parser.parse_args()
    table = pl.read_csv(paths.adqsadas, null_values="NA", infer_schema_length=None)
    prepare(table).write_csv(paths.out)
