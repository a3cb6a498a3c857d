"""The absolute-risk step and its report section, on simulated risks."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import expit, logit

from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.report import risks as report
from prodromal.pipelines.studies.survival.report.evidence import Evidence
from prodromal.pipelines.studies.survival.risks import assess_risks
from prodromal.pipelines.studies.survival.risks_settings import Risks
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.stats import compare_accuracy
from tests.stats.referee import simulated

YEARS, STATUS, TRUTH = simulated(0, 600)
DAYS = 365.25 * YEARS
RISKS = {"extreme": expit(3 * logit(TRUTH)), "true": TRUTH}


def assess(horizons, risks=RISKS, status=STATUS, prefix="risks", contrast="true-extreme"):
    """A model whose risks are text gives that reason in their place."""
    study = SurvivalStudy.model_validate(
        {
            "kind": "survival",
            "title": "Risks",
            "outcome": "dementia",
            "models": {name: {"predictors": ["age"]} for name in risks},
            "contrasts": [contrast] if contrast else [],
            "validation": {"replicates": 200},
            "risks": {"horizons_years": horizons, "thresholds": [0.125, 0.29, 0.9]},
        }
    )
    fits = {name: SimpleNamespace(absolute={}, skipped={}) for name in risks}
    for name, risk in risks.items():
        held = fits[name].skipped if isinstance(risk, str) else fits[name].absolute
        held |= dict.fromkeys(study.risks.horizons_days, risk)
    results = Results()
    assess_risks(results, prefix, study, DAYS, status, fits, 1, among=" here")
    return Evidence(study, [], None, results)


def written(evidence, folder, *arguments):
    page = Page("Risks", "", simulated=True)
    report.section(page, evidence, *arguments)
    page.write(folder)
    return (folder / "report.html").read_text()


@pytest.fixture(scope="module")
def evidence():
    return assess([30, 5, 0.5])


def test_results_are_those_of_the_statistics(evidence):
    results, events = evidence.results, np.sum((YEARS <= 5) & (STATUS == 1))
    gain = compare_accuracy(DAYS, STATUS, RISKS, 1826.25, 200).brier.contrast("true", "extreme")
    recorded = results["risks.year_5.brier.true-extreme"]
    assert recorded == (gain.estimate, gain.low, gain.high, 600, events)
    assert gain.high < 0
    states = ("events", "deaths", "censored", "at_risk")
    assert [results[f"risks.year_5.{state}"].estimate for state in states] == [
        np.sum((YEARS <= 5) & (code == STATUS)) for code in (1, 2, 0)
    ] + [np.sum(YEARS > 5)]


def test_an_unusable_horizon_is_skipped_alone_and_names_the_last_usable_one(evidence):
    skipped = evidence.results.skipped
    assert list(skipped) == ["risks.year_0.5", "risks.year_30"]
    assert "Too few events by then: 0" in skipped["risks.year_0.5"].reason
    assert skipped["risks.year_30"].analysis == "Absolute risks at year 30 here"
    last = float(re.search(r"usable horizon is year (.*)\.", skipped["risks.year_30"].reason)[1])
    assert list(assess([last, last + 0.1]).results.skipped) == [f"risks.year_{last + 0.1:g}"]


def test_nothing_describes_under_ten_people():
    risk = np.full(600, 0.05)
    risk[np.flatnonzero(YEARS > 5)[:9]] = 0.2
    results = assess([5], {"few": risk}, contrast=None).results
    assert [results[f"{k}.observed"].n for k, _ in results.members("risks.year_5.groups.few")] == [
        591
    ]
    assert "risks.year_5.net_benefit.at_0.125.few" not in results
    assert results["risks.year_5.net_benefit.at_0.29.few"].estimate == 0


def test_a_group_without_events_claims_no_certainty():
    results = assess([5], {"a": np.where(YEARS > 5, 0.1, 0.3)}, contrast=None).results
    assert results["risks.year_5.groups.a.1.observed"] == (0, None, None, np.sum(YEARS > 5), 0)


def test_the_report_shows_every_horizon_and_says_who_the_controls_are(evidence, tmp_path):
    html = written(evidence, tmp_path)
    assert "The last usable horizon is year" in html
    assert "those who died undiagnosed" in html
    assert f"{evidence.results['risks.year_5.auc.true'].estimate:.3f} in true" in html
    assert "At 12.5% (95% CI)" in html
    figures = sorted(path.stem for path in (tmp_path / "figures").glob("*.svg"))
    assert figures == ["risks_calibration", "risks_decisions"]
    assert "5 years, with death as a competing event" in report.methods(evidence)[0]


def test_the_findings_call_out_miscalibration_and_only_that(evidence):
    ((_, fair),) = report.findings(evidence)
    ((_, poor),) = report.findings(assess([5], contrast="extreme-true"))
    assert " too " not in fair
    assert "which is too low" in poor
    assert "spread too widely" in poor


def test_another_validation_without_deaths_and_with_a_failed_model(tmp_path):
    risks = RISKS | {"extreme": "Its training rows end too soon."}
    other = assess([5], risks, STATUS == 1, "external.second")
    html = written(other, tmp_path, "external.second", "Second warehouse", "Supplement")
    assert "Skipped. Its training rows end too soon." in html
    assert "The AUC of true was" in html
    assert "Deaths" not in html
    assert report.findings(other) == report.methods(other) == []


def test_a_study_with_no_usable_horizon_says_so(tmp_path):
    assert "could not be assessed at any horizon" in written(assess([30]), tmp_path)


@pytest.mark.parametrize(
    "bad", [{"horizons_years": [2, 2.0]}, {"horizons_years": [730]}, {"thresholds": [10]}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValidationError, match=next(iter(bad))):
        Risks.model_validate(bad)
