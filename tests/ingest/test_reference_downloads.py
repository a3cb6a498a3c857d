"""One invented study, downloaded in the old and the current layout, with the rows it must give."""

import csv

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import prodromal
from prodromal.pipelines.ingest.naming import match_contracts, parse_name
from prodromal.schemas.contracts import load_source


def assert_expected_rows(case, warehouse):
    for path in sorted((case / "expected").glob("*.csv")):
        expected = pl.read_csv(
            path,
            try_parse_dates=True,
            schema_overrides={"participant_id": pl.String},
            infer_schema_length=None,
        )
        query = f"from {path.stem}"
        if path.stem == "adas_items":
            query = """
                pivot (from measurements where starts_with(variable, 'adas_'))
                on variable[6:] using first(value) group by participant_id, date
            """
        with prodromal.connect(warehouse) as connection:
            found = connection.sql(query).pl().select(expected.columns)
        key = expected.columns[:2]
        assert_frame_equal(
            found.sort(key), expected.sort(key), check_dtypes=False, abs_tol=1e-6, rel_tol=0
        )


def test_each_download_gives_its_rows_alone_and_after_the_other(shared, study, tmp_path):
    old, new = shared / "cases" / "adni-2022", shared / "cases" / "adni-2026"
    for case in (old, new):
        study.ingest(case / "download")
        assert_expected_rows(case, study.warehouse)
    prodromal.ingest(new / "download", warehouse=tmp_path / "fresh")
    assert_expected_rows(new, tmp_path / "fresh")
    assert "is older than" in study.refusal(old / "download")


def test_every_real_header_line_meets_a_contract_with_no_surprise(shared):
    matched = 0
    for path in (shared / "adni" / "headers").glob("*.csv"):
        header = [name.upper() for name in next(csv.reader(path.read_text().splitlines()))]
        stem = parse_name(path.stem.partition("__")[0] + ".csv").stem
        if layouts := match_contracts(stem, load_source("adni"))[1]:
            matched += 1
            fits = [(contract.lacking(header), contract.unknown(header)) for contract in layouts]
            assert ([], []) in fits, path.name
    assert matched == pytest.approx(50, abs=3)
