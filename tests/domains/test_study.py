"""The shipped study on a simulated survey, in which three domains carry all the signal."""

import sys

import numpy as np
import polars as pl
import pyreadstat
import pytest

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.simulate.mhas import DOMAIN_EFFECTS
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.domains.report.evidence import Evidence
from prodromal.pipelines.studies.domains.report.findings import cautions
from prodromal.pipelines.studies.domains.settings import DomainsStudy, Network
from prodromal.pipelines.studies.domains.survey import read_survey
from prodromal.pipelines.studies.folder import read_models
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.results import Results

PLANTED = {domain for domain, effect in DOMAIN_EFFECTS.items() if effect}
NOISE = {"housing", "health"}
SMALL = {
    "exclude": sorted(DOMAIN_EFFECTS.keys() - PLANTED - NOISE),
    "folds": 2,
    "inner_folds": 2,
    "replicates": 200,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("domains")
    prodromal.simulate(folder / "download", source="mhas", participants=2500, seed=1)
    prodromal.ingest(folder / "download", source="mhas", warehouse=folder / "warehouse")
    return folder


def run(folder, name, **settings):
    place = {"warehouse": folder / "warehouse", "out": folder / name}
    return prodromal.run("survey-domains", **place, settings=SMALL | settings, jobs=1)


@pytest.fixture(scope="module")
def full(folder):
    pytest.importorskip("transformers")
    ablations = ["alone", "no_domain_embeddings"]
    models = ["ridge", "network", "blend"]
    return run(folder, "full", models=models, ablations=ablations, network={"epochs": 4})


@pytest.fixture(scope="module")
def ridge(folder):
    """A run with no network, made while PyTorch cannot be imported."""
    with pytest.MonkeyPatch.context() as patch:
        ours = [name for name in sys.modules if name.endswith((".training", ".domain_fitting"))]
        for name in ("torch", "transformers", *ours):
            patch.setitem(sys.modules, name, None)
        return run(folder, "ridge", models="Ridge", outcomes="MMSE, csid_self")


def results(finished):
    return finished.results.rows_by_key("key", named=True, unique=True)


def test_planted_domains_come_first_and_noise_does_no_better_than_the_mean(full):
    found = results(full)
    for model in ("ridge", "network"):
        alone = {d: found[f"alone.{d}.rmse.all_scores.{model}-mean"] for d in PLANTED | NOISE}
        assert all(alone[domain]["high"] < 0 for domain in PLANTED)
        assert all(alone[domain]["high"] >= 0 for domain in NOISE)
        assert set(sorted(alone, key=lambda domain: alone[domain]["estimate"])[:3]) == PLANTED
    assert "3 of 5 domains clearly beat the mean" in full.report.read_text()
    assert 0 < sum(found[f"attention.{domain}"]["estimate"] for domain in PLANTED | NOISE) < 1
    assert found["agreement.alone"]["n"] == 5
    assert found["no_domain_embeddings.rmse.mmse.network-all"]["estimate"] != 0


def test_only_planted_domains_are_missed_and_the_cognition_section_helps(ridge):
    found = results(ridge)
    key = "without.{}.rmse.all_scores.ridge-all"
    missed = {d for d in PLANTED | NOISE if found[key.format(d)]["estimate"] > 0.015}
    assert missed == PLANTED
    assert found["with_cognition.rmse.mmse.ridge-all"]["high"] < 0
    assert "3 of 5 domains clearly added to the others" in ridge.report.read_text()


def test_the_errors_are_those_of_the_predictions_and_households_stay_whole(full):
    predictions = pl.read_parquet(full.folder / "predictions.parquet")
    assert predictions.n_unique(["household_id", "fold"]) == predictions.n_unique("household_id")
    rmse = (pl.col("observed") - pl.col("predicted")).pow(2).mean().sqrt()
    errors = predictions.group_by("outcome", "model").agg(rmse, pl.len()).rows()
    found = results(full)
    assert len(errors) == 3 * 4
    for outcome, model, error, people in errors:
        reported = found[f"rmse.{outcome}.{model}"]
        assert (reported["estimate"], reported["n"]) == (pytest.approx(error), people)


def test_a_run_is_reproduced_and_compared(ridge, full):
    assert prodromal.reproduce(ridge.folder, jobs=1).matches
    comparison = prodromal.compare(ridge.folder, full.folder)
    assert "rmse.mmse.network" in comparison.only_after
    assert not comparison.cohort.left


def test_no_outcome_test_or_cognition_question_is_a_predictor(folder):
    finished = run(folder, "own", models="ridge", outcomes="I1_21", ablations=[])
    used = read_models(finished.folder)["survey"]["questions"]
    assert "i2_21" in used["variable"]
    assert not {"i1_21", "mmse", "e1_21", "pc1_21", "factori_21"} & set(used["variable"])


NAMESAKES = """
name: village
person: id
cycles: [a, b_2]
tables:
  people: {files: people, domain: rest}
  test_scores: {files: scores, tests: true}
  later: {files: later, domain: rest}
domains: {rest: {}}
"""


def test_no_namesake_of_an_outcome_is_a_predictor_whichever_file_comes_first(tmp_path):
    columns = {"people": "recall mood age", "scores": "recall speed", "later": "recall speed mood"}
    for name, variables in columns.items():
        for first, cycle in ((0, "a"), (60, "b_2")):
            table = dict.fromkeys(variables.split(), np.arange(60) % 5)
            people = pl.DataFrame({"id": first + np.arange(60), **table})
            people.write_csv(tmp_path / f"{name}_{cycle}.csv")
    (tmp_path / "survey.yaml").write_text(NAMESAKES)
    prodromal.ingest(list(tmp_path.glob("*.csv")), source=tmp_path, warehouse=tmp_path / "w")
    everything = {"age", "recall", "mood", "later_recall", "later_speed", "later_mood"}
    for outcome, left_out in (
        ("test_scores_recall", {"recall", "later_recall"}),
        ("speed", {"later_speed"}),
        ("mood", {"mood", "later_mood"}),
        ("later_mood", {"mood", "later_mood"}),
    ):
        study = DomainsStudy(kind="domains", title="", outcomes=[outcome])
        with prodromal.connect(tmp_path / "w") as connection:
            survey = read_survey(connection, describe_release(connection), study, Results())
        assert set(survey.questions["variable"]) == everything - left_out


def test_new_respondents_are_scored_even_with_a_code_never_seen(full, tmp_path):
    prodromal.simulate(tmp_path / "new", source="mhas", participants=400, seed=1)
    (file,) = tmp_path.glob("new/sect_a_*")
    table, meta = pyreadstat.read_dta(file)
    labels = meta.variable_value_labels
    asked = read_models(full.folder)["survey"]["questions"]
    coded = [
        v for v, kind in zip(asked["variable"], asked["kind"], strict=True) if kind != "numeric"
    ]
    variable = next(name for name in coded if name in labels)
    table.loc[0, variable], labels[variable] = 55, labels[variable] | {55: "A new answer"}
    pyreadstat.write_dta(table, file, variable_value_labels=labels)
    prodromal.ingest(tmp_path / "new", source="mhas", warehouse=tmp_path / "new-warehouse")

    scored = prodromal.predict(full.folder, warehouse=tmp_path / "new-warehouse")
    assert scored["model"].unique().to_list() == ["blend"]
    assert scored["predicted_mmse"].is_between(0, 28).sum() == 400
    assert scored["unfamiliar"].str.split(", ").list.contains(variable).sum() == 1

    (households,) = tmp_path.glob("new/sect_g_*")
    households.unlink()
    prodromal.ingest(tmp_path / "new", source="mhas", warehouse=tmp_path / "partial")
    with pytest.raises(InputError, match="in these domains: family, housing"):
        prodromal.predict(full.folder, warehouse=tmp_path / "partial")


def test_the_saved_models_agree_with_the_held_out_ones(full, folder):
    held_out = pl.read_parquet(full.folder / "predictions.parquet").filter(outcome="mmse")
    for model in ("network", "blend"):
        scored = prodromal.predict(full.folder, warehouse=folder / "warehouse", model=model)
        both = held_out.filter(model=model).join(scored, on="participant_id")
        assert np.corrcoef(both["predicted"], both["predicted_mmse"])[0, 1] > 0.9
        assert abs((both["observed"] - both["predicted_mmse"]).mean()) < 0.3
    with pytest.raises(InputError, match=r"must be one of ridge, network, blend\. Did you mean"):
        prodromal.predict(full.folder, model="netwrk")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcomes": ["MSSE"]}, "no variable msse. Did you mean mmse"),
        ({"outcomes": ["csid"]}, "Did you mean csid_informant or csid_self"),
        ({"exclude": ["employmnt"]}, "neither a variable nor a domain. Did you mean employment"),
        ({"exclude": list(DOMAIN_EFFECTS)}, "No predictor is left"),
        ({"models": ["mean"]}, "needs one of missingness"),
        ({"models": ["ridge", "blend"]}, "a blend needs two"),
        ({"network": {"width": 9, "heads": 2}}, "must be a multiple of heads"),
        ({"network": {"configuration": "paper", "width": 8}}, "the pretrained BERT's"),
    ],
)
def test_mistakes_in_a_study_are_explained(folder, settings, message):
    with pytest.raises(InputError, match=message):
        run(folder, "refused", **{"models": "ridge"} | settings)


def test_a_warehouse_that_is_no_survey_is_explained(tmp_path):
    (tmp_path / "visits.csv").write_text("participant_id,day,mmse\n1,0,28\n")
    prodromal.ingest(tmp_path / "visits.csv", source="visits", warehouse=tmp_path / "warehouse")
    with pytest.raises(InputError, match="a domains study needs a survey"):
        run(tmp_path, "refused", models="ridge")


def test_the_templates_commented_values_are_the_defaults(tmp_path):
    lines = study_file.template("domains").splitlines()
    switched_on = [
        line[2:] if line.partition(" = ")[0][2:].isidentifier() and line[0] == "#" else line
        for line in lines
        if "mmse" not in line
    ]
    (tmp_path / "study.toml").write_text("\n".join(switched_on))
    (study,) = study_file.load(str(tmp_path / "study.toml"), {}).values()
    assert {"folds", "models"} < study.model_fields_set
    assert study.network.model_dump() == Network().model_dump()
    assert study.model_dump() == type(study)(kind="domains", title=study.title).model_dump()


def test_a_network_that_fell_behind_does_not_lead_the_findings():
    study = DomainsStudy(kind="domains", title="", models=["ridge", "network"])
    for error, lead in ((0.54, "network"), (0.56, "ridge")):
        results = Results()
        results.add("all.rmse.all_scores.ridge", 0.5)
        results.add("all.rmse.all_scores.network", error)
        evidence = Evidence(study, results)
        assert evidence.lead == lead
        assert ("fell well behind" in " ".join(cautions(evidence))) == (lead == "ridge")
