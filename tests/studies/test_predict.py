"""Absolute risks from a finished run, for a warehouse's people or a file's."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

import prodromal
from prodromal.errors import InputError

VARIABLES = ["age", "female", "education", "mmse", "apoe4_carrier", "centiloid", "hippocampus"]
VARIABLES += ["ecog_mean"]
HEADER = f"participant_id,{','.join(VARIABLES)}"
PERSON = "a,75,1,16,28,0,20,7500,1.4"
RISKS = ["risk_2y", "risk_5y"]


@pytest.fixture(scope="module")
def scored(ecog_run, simulated):
    return prodromal.predict(ecog_run.folder, warehouse=simulated)


@pytest.fixture(scope="module")
def cohort(simulated):
    with prodromal.connect(simulated) as connection:
        return connection.sql("from cu_cohort").pl()


@pytest.fixture
def score(ecog_run, tmp_path):
    def score(*lines, **options):
        (tmp_path / "people.csv").write_text("\n".join(lines), encoding="utf-8")
        return prodromal.predict(ecog_run.folder, data=tmp_path / "people.csv", **options)

    return score


def test_people_without_follow_up_are_scored_with_the_cohort(scored, cohort, simulated):
    with prodromal.connect(simulated) as connection:
        unseen = connection.sql(
            "from cu_cohort_exclusions where reason = 'No diagnosis after the landmark'"
        ).pl()["participant_id"]
    assert len(unseen) > 100
    assert set(scored.filter(follow_up="none")["participant_id"]) == set(unseen)
    assert set(scored["participant_id"]) == {*unseen, *cohort["participant_id"]}
    assert (scored["risk_2y"].is_between(0, scored["risk_5y"]) & (scored["risk_5y"] < 1)).all()
    assert set(scored["origin"]) == {"simulated data"}


def test_the_mean_risk_is_near_the_observed_incidence(scored, cohort):
    free, incidence = 1.0, 0.0
    days, status = cohort["competing_days"].to_numpy(), cohort["competing_status"].to_numpy()
    for day in np.unique(days[days <= 5 * 365.25]):
        ended, at_risk = status[days == day], (days >= day).sum()
        incidence += free * (ended == 1).sum() / at_risk
        free *= 1 - (ended > 0).sum() / at_risk
    mean = scored.filter(pl.col("follow_up") != "none")["risk_5y"].mean()
    assert mean == pytest.approx(incidence, abs=0.02)


def test_a_file_gets_the_risks_that_the_warehouse_gives(ecog_run, scored, cohort, tmp_path):
    cohort.rename({"participant_id": "RID"}).write_parquet(tmp_path / "people.parquet")
    from_file = prodromal.predict(
        ecog_run.folder, data=tmp_path / "people.parquet", rename={"RID": "participant_id"}
    )
    expected = scored.filter(pl.col("follow_up") != "none")
    assert from_file["participant_id", "imputed"].equals(expected["participant_id", "imputed"])
    assert np.allclose(from_file[RISKS], expected[RISKS], rtol=0, atol=1e-12)


def test_by_default_a_gap_is_the_median_and_says_nothing_of_the_person(score, cohort):
    median = PERSON.replace("1.4", str(cohort["ecog_mean"].median()))
    rows = (HEADER, median, PERSON.replace("1.4", ""))
    plain, informed = score(*rows), score(*rows, indicators=True)
    assert plain["risk_5y"][0] == pytest.approx(plain["risk_5y"][1])
    assert plain["imputed"].to_list() == [None, "ecog_mean"]
    assert informed["risk_5y"][1] > 1.1 * informed["risk_5y"][0]
    assert informed["model"][0] == "M3 with indicators"


def test_a_spreadsheets_spellings_and_adnis_missing_codes_are_read(score):
    odd = score(HEADER.upper().replace(",", ";"), "a;75;F;16;-4;no;20;7500;1,4")
    assert odd.equals(score(HEADER, PERSON.replace("28", "")))


def test_a_value_in_the_wrong_unit_is_flagged(score, caplog):
    found = score(HEADER, PERSON, PERSON.replace("1.4", "55"))
    assert found["unusual"].to_list() == [None, "ecog_mean"]
    assert "Check the units" in caplog.text


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ((HEADER.replace("mmse", "mms"), PERSON), {}, "no column MMSE. Did you mean MMS"),
        ((HEADER, PERSON.replace("28", "31")), {}, "line 2: MMSE is '31' but must be 0 to 30"),
        ((HEADER, *[PERSON] * 99, PERSON.replace("1.4", "high")), {}, "line 101: ECOG_MEAN"),
        ((HEADER, PERSON + ",9"), {}, "line 2: the row has 10 fields"),
        ((HEADER,), {}, "has no rows"),
        ((HEADER, PERSON), {"model": "M33"}, "Did you mean M3"),
        ((HEADER, PERSON), {"years": [80]}, "no risk at 80 years: the model's follow-up reaches"),
        ((HEADER, PERSON), {"years": [float("nan")]}, "no risk at nan years"),
        ((HEADER, PERSON), {"cohort": "cu_cohort"}, "cannot go with --data"),
        ((HEADER, PERSON), {"out": "risks.xlsx"}, "ending in .csv"),
    ],
)
def test_bad_input_is_refused_with_its_place(score, lines, options, message):
    with pytest.raises(InputError, match=message):
        score(*lines, **options)


def test_the_output_is_inert_and_replaces_no_input(score, ecog_run, tmp_path):
    score(HEADER, "=1+1" + PERSON[1:], out=tmp_path / "risks.csv", years=[3], model="M0")
    assert (tmp_path / "risks.csv").read_text().splitlines()[1].startswith("'=1+1,M0,0.")
    for taken in (tmp_path / "people.csv", ecog_run.folder / "predictions.parquet"):
        with pytest.raises(InputError, match="belongs to the run or is the input"):
            score(HEADER, PERSON, out=taken)


def test_any_landmarks_can_be_scored(ecog_run, simulated, scored):
    query = "select participant_id, entry_date, landmark_date from cu_cohort limit 5"
    model = {"warehouse": simulated, "model": "M2"}
    own = prodromal.predict(ecog_run.folder, cohort=query, **model)
    usual = prodromal.predict(ecog_run.folder, **model).join(own, "participant_id", "semi")
    assert own[RISKS].equals(usual[RISKS])


def test_a_warehouse_without_a_predictor_is_refused(ecog_run, planted):
    with pytest.raises(InputError, match="needs education, which this warehouse lacks"):
        prodromal.predict(ecog_run.folder, warehouse=planted[1])


def test_a_shared_folder_scores_and_a_doctored_model_runs_nothing(ecog_run, simulated, tmp_path):
    shared = tmp_path / "run"
    shutil.copytree(ecog_run.folder, shared, ignore=shutil.ignore_patterns("*.parquet"))
    assert prodromal.predict(shared, warehouse=simulated).height > 0
    path = shared / "models" / "M3.without_indicators.json"
    saved = json.loads(path.read_text(encoding="utf-8"))
    formula = f"I(open('{tmp_path}/ran', 'w'))"
    coding = {"formula": formula, "fills": {}, "levels": {}, "knots": {}, "centres": {}}
    path.write_text(json.dumps({"model": saved["model"] | {"coding": coding}}))
    with pytest.raises(InputError, match=r"without_indicators\.json cannot be used"):
        prodromal.predict(shared, warehouse=simulated)
    assert not (tmp_path / "ran").exists()


@pytest.mark.usefixtures("no_drawing")
def test_a_value_with_no_logarithm_is_placed(simulated, tmp_path):
    (tmp_path / "study.toml").write_text(
        'kind = "survival"\ntitle = "Logs"\nvalidation = { replicates = 100, repeats = 0 }\n'
        'models.M.formula = "age + log(ecog_gap + 3)"'
    )
    run = prodromal.run(tmp_path / "study.toml", warehouse=simulated, out=tmp_path / "run")
    people = tmp_path / "people.csv"
    people.write_text("participant_id,age,ecog_gap\nz,75,0\n\ny,75,-3\nx,75,\nw,75,-3")
    message = r"people.csv, line 4: ecog_gap is -3.0, .* log\(ecog_gap \+ 3\) \(2 of 4 rows"
    with pytest.raises(InputError, match=message):
        prodromal.predict(run.folder, data=people)
    query = "select participant_id, landmark_date, -3.0 as ecog_gap from cu_cohort"
    with pytest.raises(InputError, match=r"Participant \d+: ecog_gap is -3.0"):
        prodromal.predict(run.folder, warehouse=simulated, cohort=query)


@pytest.mark.usefixtures("no_drawing")
def test_a_stratum_with_short_follow_up_costs_only_its_own_people_a_risk(simulated, tmp_path):
    (tmp_path / "study.toml").write_text(
        'kind = "survival"\ntitle = "Strata"\nvalidation = { replicates = 100, repeats = 0 }\n'
        'models.M = { predictors = ["age"], strata = ["phase"] }'
    )
    run = prodromal.run(tmp_path / "study.toml", warehouse=simulated, out=tmp_path / "run")
    (tmp_path / "people.csv").write_text("participant_id,age,phase\na,75,ADNI1\nb,75,ADNI4")
    risks = prodromal.predict(run.folder, data=tmp_path / "people.csv", years=[5])["risk_5y"]
    assert 0 < risks[0] < 1
    assert risks[1] is None
