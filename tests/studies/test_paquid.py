import runpy
from pathlib import Path

import polars as pl

import prodromal

EXAMPLE = Path(__file__).parents[2] / "examples" / "paquid"
prepare = runpy.run_path(str(EXAMPLE / "prepare.py"))["prepare"]


def diagnoses(ages, *, dem, agedem):
    others = dict.fromkeys(("ID", "male", "CEP", "MMSE", "BVRT", "IST", "CESD", "HIER"), 1)
    rows = {"age": ages, "dem": dem, "agedem": agedem, "age_init": 69.0, **others}
    return prepare(pl.DataFrame(rows))["diagnosis"].to_list()


def test_dementia_is_known_only_from_the_visit_that_diagnosed_it():
    found = diagnoses([70.0, 72.0, 74.0, 76.0], dem=1, agedem=73.0)
    assert found == ["CN", "CN", "Dementia", "Dementia"]


def test_a_visit_inside_the_interval_of_onset_has_no_diagnosis():
    assert diagnoses([70.0, 73.0, 74.0], dem=1, agedem=72.0) == ["CN", None, "Dementia"]


def test_onset_before_the_first_row_makes_a_prevalent_case():
    assert diagnoses([71.0, 73.0], dem=1, agedem=70.0) == ["Dementia", "Dementia"]


def test_a_visit_after_the_last_known_status_has_no_diagnosis():
    assert diagnoses([70.0, 72.0, 74.0], dem=0, agedem=72.0) == ["CN", "CN", None]


def test_the_real_cohort_runs_to_a_report_that_audits_bvrt(shared, tmp_path):
    source = shared / "data/paquid/paquid.csv"
    visits = prepare(pl.read_csv(source, null_values="NA", infer_schema_length=None))
    assert not {"dem", "agedem"} & set(visits.columns)
    assert visits.filter(diagnosis="Dementia")["participant_id"].n_unique() == 128
    visits.write_csv(tmp_path / "visits.csv")
    prodromal.ingest(tmp_path / "visits.csv", warehouse=tmp_path / "w", source="visits")
    run = prodromal.run(
        EXAMPLE / "study.toml",
        warehouse=tmp_path / "w",
        out=tmp_path / "run",
        settings={"audit.bvrt.permutations": 19},
    )
    estimates = dict(run.results.select("key", "estimate").rows())
    # Three of the 128 cases had dementia by their first row.
    assert estimates["cohort.events"] == 125
    assert 0.9 < estimates["audit.bvrt.measured.share"] < 1
    assert "audit.bvrt.permutation.p" in estimates
    assert "simulated" not in run.report.read_text(encoding="utf-8")
