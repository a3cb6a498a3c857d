"""The files look like ADNI's, quirks included, and successive downloads are one study."""

import csv
import re

import polars as pl
import pytest

from prodromal.pipelines.simulate import DEFAULT_PARTICIPANTS

WITHDRAWN = pl.col("PTID").str.contains(r"^381_S_10\d{3}$")


def header(path):
    with path.open() as file:
        return next(csv.reader(file))


@pytest.fixture(scope="module")
def current(download):
    return download(participants=DEFAULT_PARTICIPANTS)


def test_every_row_of_every_table_is_marked_simulated(download):
    for as_of in ("2022-06-01", None):
        for path in download(as_of).glob("*.csv"):
            table = pl.read_csv(path, infer_schema=False)
            assert table.columns[-1] == "SIMULATED"
            assert set(table["SIMULATED"]) == {"1"}


def test_columns_are_among_those_of_the_real_tables(download, shared):
    for path in download().glob("*.csv"):
        table = path.name.removeprefix("All_Subjects_").removesuffix("_06Oct2026.csv")
        headers = shared / "adni" / "headers"
        (real,) = [*headers.glob(f"{table}.csv"), *headers.glob(f"{table}__2026.csv")]
        assert set(header(path)) - set(header(real)) == {"SIMULATED"}, table


@pytest.mark.parametrize(
    ("as_of", "name", "has", "lacks"),
    [
        ("2022-06-01", "DXSUM_PDXCONV_ADNIALL.csv", "Phase DXCURREN DXCHANGE DIAGNOSIS", "PTID"),
        ("2022-06-01", "PTDEMOG.csv", "PTDOBMM PTDOBYY", "PTDOB VISDATE EXAMDATE"),
        ("2022-06-01", "APOERES.csv", "APGEN1 APGEN2", "GENOTYPE"),
        ("2022-06-01", "ADASSCORES.csv", "Q14 TOTALMOD", "Q13"),
        ("2022-06-01", "UPENNBIOMK9_04_19_17.csv", "ABETA", "ABETA42"),
        ("2024-02-01", "DXSUM_PDXCONV_01Feb2024.csv", "PTID DXCHANGE", ""),
        ("2024-02-01", "ADAS_ADNIGO23_01Feb2024.csv", "Q13SCORE VISDATE", ""),
        ("2026-01-31", "All_Subjects_ADAS_31Jan2026.csv", "TOTAL13", "Q1SCORE"),
        (None, "All_Subjects_ADAS_06Oct2026.csv", "Q1SCORE UPDATE_STAMP", ""),
        (None, "All_Subjects_DXSUM_06Oct2026.csv", "PHASE DIAGNOSIS", "DXCHANGE"),
    ],
)
def test_names_and_layouts_follow_the_download_date(download, as_of, name, has, lacks):
    columns = set(header(download(as_of) / name))
    assert columns >= set(has.split())
    assert columns.isdisjoint(lacks.split())


@pytest.mark.parametrize("table", ["DXSUM", "CDR", "ECOGSP", "MOCA", "NEUROBAT", "UCSFFSX7"])
def test_a_later_download_only_adds_revises_and_withdraws(download, read, table):
    before, after = read(download("2026-01-31"), table), read(download(), table)
    kept = before.filter(~WITHDRAWN)
    key = "ID" if "ID" in before.columns else "IMAGEUID"
    assert set(kept[key]) <= set(after[key])
    changed = kept.join(after, on=kept.columns, how="anti", nulls_equal=True)
    revised = after.filter(pl.col(key).is_in(changed[key].implode()))
    assert revised.height < 0.01 * before.height
    assert (revised["update_stamp"] > "2026-02-01").all()
    assert after["update_stamp"].max() < "2026-10-07"


def test_some_values_are_corrected_between_downloads(download, read):
    before, after = read(download("2022-06-01"), "CDR"), read(download(), "CDR")
    both = before.join(after, on=["ID", "RID", "VISCODE"])
    assert both.height == before.height < after.height
    assert 0 < (both["CDMEMORY"] != both["CDMEMORY_right"]).sum() < 0.01 * both.height


def test_site_381_is_withdrawn_in_2026(download, read):
    gone = read(download("2026-01-31"), "ROSTER").filter(WITHDRAWN)["RID"]
    assert len(gone) > 0
    for path in download().glob("*.csv"):
        assert set(pl.read_csv(path, columns=["RID"])["RID"]).isdisjoint(gone), path.name


def test_visit_codes_follow_each_phase(current, read):
    registry = read(current, "REGISTRY")
    patterns = {
        "ADNI1": r"sc|f|bl|m\d\d",
        "ADNIGO": r"sc|scmri|bl|m\d\d",
        "ADNI2": r"v0[1-6]|v[1-6]1",
        "ADNI3": r"sc|bl|init|y[1-6]",
        "ADNI4": r"4_(sc|bl|init|m[1-3]\d|m24)",
        "TEAM": "sc",
    }
    assert set(registry["PHASE"]) == set(patterns)
    for phase, code in registry.select("PHASE", "VISCODE").unique().rows():
        assert re.fullmatch(patterns[phase], code), (phase, code)
    assert registry.select("RID", "PHASE", "VISCODE").is_unique().all()
    assert registry.filter(VISCODE="init")["RID"].max() < 6000


def test_missed_visits_are_in_the_registry_and_have_no_forms(current, read):
    missed = read(current, "REGISTRY").filter(
        pl.col("EXAMDATE").is_null() & (pl.col("VISTYPE") > 2)
    )
    assert dict(missed.select("PHASE", "VISTYPE").rows()) == {
        "ADNIGO": 3,
        "ADNI2": 3,
        "ADNI3": 4,
        "ADNI4": 4,
    }
    assert read(current, "CDR").join(missed, on=["RID", "PHASE", "VISCODE"]).is_empty()


def test_baseline_is_spread_over_two_visits(current, read):
    assert {"sc", "bl"} & set(read(current, "CDR")["VISCODE2"]) == {"sc"}
    assert {"sc", "bl"} & set(read(current, "ADAS")["VISCODE2"]) == {"bl"}


def test_ecog_depends_on_the_phase(current, read):
    ecog = read(current, "ECOGPT")
    assert set(ecog["PHASE"]) == {"ADNIGO", "ADNI2", "ADNI3"}
    assert set(ecog.drop_nulls("EcogPtTotal")["PHASE"]) == {"ADNI3"}
    assert set(read(current, "ECOG12PT")["PHASE"]) == {"ADNI4"}


def test_the_quirks_are_there(current, read):
    assert {-1, -4} <= set(read(current, "UCBERKELEY_AMY_6MM", ["CENTILOIDS"])["CENTILOIDS"])
    assert {-1, -4} <= set(read(current, "CDR")["CDGLOBAL"])
    assert 0 < read(current, "CDR")["VISDATE"].is_null().mean() < 0.02
    assert set(read(current, "DXSUM").filter(DIAGNOSIS=10)["PHASE"]) == {"TEAM"}
    scans = read(current, "UCSFFSX7", ["RID", "EXAMDATE", "OVERALLQC"])
    assert scans.select("RID", "EXAMDATE").is_duplicated().any()
    assert scans["OVERALLQC"].is_null().mean() > 0.5
    csf = read(current, "UPENNBIOMK_ROCHE_ELECSYS").filter(pl.col("ABETA42") > 1700)
    assert csf.height > 100
    assert csf["COMMENT"].str.contains("Abeta42>1700").all()


def test_imaging_tables_are_wide_and_filled(download, read):
    for table in ("UCBERKELEY_AMY_6MM", "UCBERKELEY_TAU_6MM", "UCSFFSX7"):
        rows = read(download(), table)
        assert sum(count < rows.height for count in rows.null_count().row(0)) > 330


def test_impossible_values_are_rare_and_spare_small_tables(current, download, read):
    assert 0 < (read(current, "MMSE")["MMSCORE"] > 30).mean() < 0.001
    assert read(download(participants=150), "MMSE")["MMSCORE"].max() == 30


def test_nobody_is_seen_after_death(current, read):
    deaths = read(current, "ADVERSE").drop_nulls("AEHDTHDT")
    seen = read(current, "DXSUM").drop_nulls("EXAMDATE").join(deaths, on="RID")
    assert deaths.height > 30
    assert (seen["EXAMDATE"] < seen["AEHDTHDT"]).all()


def test_the_impaired_drop_out_sooner_unless_the_effect_is_zero(download, read):
    def retention_gap(folder):
        visits = read(folder, "DXSUM")
        stayed = visits.filter(VISCODE2="m36")["RID"].implode()
        baseline = visits.filter(pl.col("VISCODE2") == "bl", pl.col("RID") < 6000)
        shares = dict(baseline.group_by("DIAGNOSIS").agg(pl.col("RID").is_in(stayed).mean()).rows())
        return shares[1] - shares[3]

    # What is left without the effect is death.
    assert retention_gap(download()) > 0.15 + retention_gap(download(effects=(("dropout", 0),)))


def test_only_planted_adas_items_rise_with_severity(download, read):
    folder = download(effects=(("adas", 0), ("adas.naming", 3)))
    rows = read(folder, "ADAS").join(read(folder, "DXSUM"), on=["RID", "PHASE", "VISCODE"])
    correlation = rows.select(pl.corr(f"Q{n}SCORE", "DIAGNOSIS") for n in range(1, 14)).row(0)
    assert correlation[4] > 0.6
    assert max(map(abs, correlation[:4] + correlation[5:])) < 0.1


def test_people_stay_distinct_beyond_adnis_size(download, read):
    participants = DEFAULT_PARTICIPANTS + 11
    folder = download("2026-03-31", participants=participants)
    people = read(folder, "ROSTER").select("RID", "PTID").unique()
    assert 0.95 * participants < people.height == people["RID"].n_unique() <= participants
    assert people["RID"].max() > 20_000
    assert people["PTID"].str.contains(r"^\d{3}_S_\d{4,}$").all()
    assert read(folder, "CDR")["ID"].is_unique().all()
