"""The shipped study on a simulated download, checked against the warehouse and outside code."""

import html
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from lifelines import KaplanMeierFitter
from lifelines.utils import concordance_index
from scipy.stats import chi2_contingency
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw
from sksurv.util import Surv

import prodromal
from prodromal.models import FittedPipeline
from prodromal.pipelines.report.numbers import number, percent
from prodromal.pipelines.studies import release, runner


@pytest.fixture(scope="module")
def estimates(ecog_run):
    return dict(pl.read_csv(ecog_run.folder / "results.csv").select("key", "estimate").rows())


@pytest.fixture(scope="module")
def cohort(simulated):
    with prodromal.connect(simulated) as connection:
        return connection.sql("from cu_cohort").pl()


def held_out(run, model):
    return pl.read_parquet(run.folder / "predictions.parquet").filter(model=model)


def visible_text(run):
    page = run.report.read_text(encoding="utf-8")
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL))


def test_the_folder_holds_all_of_the_paper(ecog_run):
    figures = {"flow", "discrimination", "stability", "schoenfeld_M3", "schoenfeld_M4"}
    figures |= {"risk_groups_all", "risk_groups_dyad", "audit_ecog", "audit_ecog_permutations"}
    assert {path.name for path in ecog_run.folder.glob("figures/*")} == {
        f"{name}.{suffix}" for name in figures for suffix in ("svg", "pdf")
    }
    assert {path.stem for path in ecog_run.folder.glob("tables/*.csv")} >= {
        *("characteristics", "audit_ecog_people", "discrimination", "sensitivity", "protocols"),
        *("further_sensitivity", "coefficients", "schoenfeld", "sources", "tripod_ai"),
    }
    table_3 = pl.read_csv(ecog_run.folder / "tables/sensitivity.csv")
    assert table_3["ΔC (95% CI)"].drop_nulls().len() == 9
    manifest = json.loads((ecog_run.folder / "manifest.json").read_text(encoding="utf-8"))
    assert (manifest["format_version"], manifest["skipped"]) == (1, {})


def test_everyone_in_the_sql_cohort_is_predicted_once_by_each_model(ecog_run, cohort):
    predictions = pl.read_parquet(ecog_run.folder / "predictions.parquet")
    assert predictions.columns == ["participant_id", "model", "fold", "time_days", "event", "risk"]
    assert predictions["model"].unique(maintain_order=True).to_list() == ["M0", "M2", "M3", "M4"]
    outcome = ["participant_id", "time_days", "event"]
    assert sorted(held_out(ecog_run, "M3")[outcome].rows()) == sorted(cohort[outcome].rows())
    assert predictions.n_unique(["participant_id", "fold"]) == cohort.height


def test_harrells_c_is_that_of_the_saved_predictions(ecog_run, estimates):
    for model in ("M0", "M2", "M3", "M4"):
        rows = held_out(ecog_run, model)
        c, *_ = concordance_index_censored(rows["event"] == 1, rows["time_days"], rows["risk"])
        assert estimates[f"harrell.{model}"] == pytest.approx(c, abs=1e-9)
    assert estimates["harrell.M3-M2"] == estimates["harrell.M3"] - estimates["harrell.M2"]


def test_the_audit_splits_exactly_the_primary_contrast(estimates):
    assert estimates["audit.ecog.total"] == estimates["harrell.M3-M2"]
    parts = estimates["audit.ecog.availability"], estimates["audit.ecog.values_beyond_availability"]
    assert sum(parts) == pytest.approx(estimates["harrell.M3-M2"])


def test_the_paper_protocol_uses_its_own_cohort_and_scikit_survivals_weights(
    analyse, simulated, quick, estimates
):
    results, predictions, _ = analyse("ecog-dyad", simulated, quick | {"protocol": "paper"})
    with prodromal.connect(simulated) as connection:
        view = connection.sql("select participant_id, time_days from cu_cohort_paper").fetchall()
        shipped = connection.sql("from landmark_cohort(paper := true, shipped_ecog := true)")
        [(dyads,)] = shipped.sum("dyad_available").fetchall()
    rows = predictions.filter(model="M3")
    assert sorted(rows["participant_id", "time_days"].rows()) == sorted(view)
    assert results["audit.ecog.measured.count"].estimate == dyads
    y = Surv.from_arrays(rows["event"] == 1, rows["time_days"])
    assert results["uno.M3"].estimate == pytest.approx(
        concordance_index_ipcw(y, y, rows["risk"])[0]
    )
    # Each protocol's report quotes the other's figures exactly.
    assert results["harrell.M3-M2"].estimate == estimates["protocol.paper.harrell.M3-M2"]
    assert results["protocol.default.uno.M3-M2"].estimate == estimates["uno.M3-M2"]


def test_table_1_describes_the_sql_cohort(estimates, cohort):
    volume, key = cohort["hippocampus"], "cohort.characteristic"
    assert estimates[f"{key}.hippocampus.mean"] == pytest.approx(volume.mean())
    assert estimates[f"{key}.hippocampus.sd"] == pytest.approx(volume.std())
    assert estimates[f"{key}.hippocampus.missing_share"] == pytest.approx(volume.is_null().mean())
    assert estimates[f"{key}.apoe4_carrier.share"] == pytest.approx(cohort["apoe4_carrier"].mean())
    years = cohort.filter(dyad_available=1)["time_days"].median() / 365.25
    assert estimates["audit.ecog.people.measured.follow_up_years.median"] == pytest.approx(years)


def test_availability_by_era_agrees_with_scipy(estimates, cohort):
    era = np.digitize(cohort["entry_date"].dt.year(), [2010, 2017, 2023])
    counts = [
        np.bincount(era[cohort["dyad_available"].to_numpy() == k], minlength=4) for k in (0, 1)
    ]
    test = chi2_contingency(counts)
    assert estimates["audit.ecog.era.p"] == pytest.approx(test.pvalue, rel=1e-6, abs=0)
    assert estimates["audit.ecog.era.cramers_v"] ** 2 == pytest.approx(test.statistic / len(era))
    assert estimates["audit.ecog.era.band.2010_to_2016.count"] == counts[1][1]


def test_availability_by_follow_up_agrees_with_lifelines(estimates, cohort):
    c = concordance_index(cohort["time_days"], cohort["dyad_available"], 1 - cohort["event"])
    assert estimates["audit.ecog.follow_up.c"] == pytest.approx(c)


def test_risk_group_curves_agree_with_lifelines_and_end_before_individuals_show(ecog_run):
    rows = held_out(ecog_run, "M3")
    high = rows.filter(pl.col("risk") > np.quantile(rows["risk"], 2 / 3))
    referee = KaplanMeierFitter().fit(high["time_days"].to_numpy(), high["event"].to_numpy())
    curve = ecog_run.results.filter(pl.col("key").str.contains("all.high.event_free", literal=True))
    assert curve.height > 10
    for key, estimate, *_, at_risk, _ in curve.rows():
        day = float(key.partition("year_")[2]) * 365.25
        assert estimate == pytest.approx(referee.predict(day))
        assert at_risk == (high["time_days"] >= day).sum() >= 10


def test_a_saved_model_scores_the_cohort_from_json_alone(ecog_run, cohort, estimates):
    saved = json.loads((ecog_run.folder / "models/M4.json").read_text(encoding="utf-8"))
    model = FittedPipeline(**saved["model"])
    assert model.indicators["dyad(missing)"] == ["ecog_mean", "ecog_gap"]
    assert "female(missing)" not in model.indicators
    assert model.coefficients == [estimates[f"coefficient.M4.{term}"] for term in model.terms]
    assert np.corrcoef(model.predict(cohort), held_out(ecog_run, "M4")["risk"])[0, 1] > 0.8


def test_every_number_in_the_findings_and_results_is_in_results_csv(ecog_run):
    text = visible_text(ecog_run)
    text = text[text.rindex("Findings", 0, text.index("developed")) : text.index("We studied")]
    text = re.sub(r"(Table|Figure) S?\d+|M\d|ε4|95%|< 0\.001|fewer than 10", "", text)
    values = set(ecog_run.results.drop("key").cast(pl.Float64).unpivot()["value"].drop_nulls())
    known = {number(v, digits) for v in values for digits in range(5)} | set(map(percent, values))
    printed = set(re.findall(r"−?\d(?:[\d,]*\d)?(?:\.\d+)?%?", text))
    assert len(printed) > 100
    assert printed - known == set()


def test_simulated_data_say_so_and_get_no_published_figures(ecog_run, estimates):
    files = [ecog_run.report, ecog_run.folder / "manifest.json"]
    files += [*ecog_run.folder.glob("*/*.svg"), *ecog_run.folder.glob("*/*.csv")]
    assert [f.name for f in files if "simulated data" not in f.read_text(encoding="utf-8")] == []
    assert "Published" not in visible_text(ecog_run)
    assert not [key for key in estimates if key.startswith("published")]


def test_the_report_loads_nothing_and_its_links_lead_to_files(ecog_run):
    targets = re.findall(r'(?:src|href)="([^"]*)"', ecog_run.report.read_text(encoding="utf-8"))
    files = [target for target in targets if not target.startswith(("#", "data:"))]
    assert files
    assert all((ecog_run.folder / target).is_file() for target in files)


@pytest.mark.usefixtures("no_drawing")
def test_real_adni_data_get_the_published_figures_beside_their_own(
    simulated, quick, tmp_path, monkeypatch
):
    def as_if_real(connection):
        return replace(release.describe_release(connection), simulated=False)

    monkeypatch.setattr(runner, "describe_release", as_if_real)
    settings = quick | {"risk_groups": {}, "schoenfeld.models": []}
    run = prodromal.run("ecog-dyad", warehouse=simulated, out=tmp_path / "run", settings=settings)
    table_3 = pl.read_csv(run.folder / "tables/sensitivity.csv")
    assert table_3["Published ΔC"].str.head(5).to_list() == [
        *("0.078", "0.052", "0.026", "0.010", "0.190", "0.105", "0.032", "0.080", "0.081")
    ]
    assert "Published figures are quoted, not computed here" in visible_text(run)
    assert "simulated data" not in visible_text(run)


def test_a_download_without_ecog_or_pet_still_gives_the_rest(download, quick, tmp_path):
    lacking = shutil.ignore_patterns("*ECOG*", "*AMY*")
    prodromal.ingest(
        shutil.copytree(download, tmp_path / "in", ignore=lacking), warehouse=tmp_path / "w"
    )
    run = prodromal.run("ecog-dyad", warehouse=tmp_path / "w", out=tmp_path / "run", settings=quick)
    keys, text = set(run.results["key"]), visible_text(run)
    assert {"harrell.M0", "harrell.M2", "sensitivity.indicators.M2-M2_no_indicators"} <= keys
    assert not {"harrell.M3", "harrell.M3-M2", "audit.ecog.total"} & keys
    assert "Skipped. Nobody in this cohort has ecog_mean recorded." in text
    assert "Nobody in this cohort has amyloid PET, so the models leave it out" in text
