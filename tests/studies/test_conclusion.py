"""The audit's verdict for each pattern of evidence. Intervals are (estimate, low, high)."""

import pytest

from prodromal.pipelines.report.numbers import Result
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.report.conclusion import conclude, judge_contrast

GAIN = (0.03, 0.01, 0.05)
VAGUE = (0.005, -0.02, 0.03)
NOTHING = (-0.001, -0.004, 0.003)
FALL = (-0.005, -0.03, 0.02)


def conclusion(availability, beyond, among, p, splits=None):
    results = Results()
    results.add("a.measured.count", 400)
    results.add("a.measured.share", 0.25)
    found = {
        "availability": availability,
        "values_beyond_availability": beyond,
        "among_measured": among,
        "availability.other_splits.median": splits and (splits,),
        "permutation.p": p and (p,),
    }
    for key, figures in found.items():
        if figures:
            results.add(f"a.{key}", *figures)
    return conclude(results, "a", "X", negligible=0.01)


@pytest.mark.parametrize(
    ("beyond", "among", "p", "verdict"),
    [
        (GAIN, GAIN, 0.001, "carry information of their own"),
        (VAGUE, VAGUE, 0.05, "carry information of their own"),
        (GAIN, GAIN, None, "carry information of their own"),
        (VAGUE, VAGUE, 0.051, "cannot tell"),
        (VAGUE, VAGUE, None, "cannot tell"),
        pytest.param(GAIN, GAIN, 0.2, "cannot tell", id="the test contradicts the interval"),
        pytest.param(FALL, FALL, 0.01, "cannot tell", id="C contradicts the test"),
        pytest.param(NOTHING, VAGUE, 0.5, "cannot tell", id="too few measured to rule it out"),
        pytest.param(NOTHING, None, 0.5, "cannot tell", id="too few events among the measured"),
        (NOTHING, NOTHING, 0.5, "add little or nothing"),
        ((0.003, 0.001, 0.005), NOTHING, 0.001, "carry information, but add little"),
    ],
)
def test_the_verdict_on_the_values(beyond, among, p, verdict):
    assert verdict in conclusion(NOTHING, beyond, among, p).headline


@pytest.mark.parametrize(
    ("availability", "words"),
    [
        (GAIN, "reflects how the data were collected"),
        (VAGUE, "cannot tell whether availability matters"),
        (NOTHING, "little or nothing"),
        (None, "Everyone was measured"),
    ],
)
def test_the_verdict_on_availability(availability, words):
    headline, _, text = conclusion(availability, GAIN, GAIN, 0.001)
    assert words in text
    assert headline.startswith("Who was measured predicts") == (availability == GAIN)


def test_a_gain_from_availability_that_other_splits_do_not_bear_out_is_not_claimed():
    headline, _, text = conclusion(GAIN, GAIN, GAIN, 0.001, splits=0.005)
    assert headline.startswith("The values")
    assert "cannot tell whether availability matters" in text


@pytest.mark.parametrize(
    ("gain", "splits", "verdict"),
    [
        (GAIN, None, "Adding X improved"),
        (GAIN, 0.025, "Adding X improved"),
        (GAIN, 0.005, "depends on the split"),
        (VAGUE, 0.03, "depends on the split"),
        (VAGUE, 0.0, "did not clearly improve"),
        ((-0.015, -0.027, -0.004), -0.002, "did not clearly improve"),
        ((-0.015, -0.027, -0.004), -0.015, "worsened"),
    ],
)
def test_a_contrast_is_clear_only_if_other_splits_agree(gain, splits, verdict):
    median = None if splits is None else Result(splits)
    assert verdict in judge_contrast("adding X", Result(*gain), median)


@pytest.mark.parametrize(
    ("availability", "splits", "is_doubted"),
    [(GAIN, 0.007, True), (GAIN, 0.028, False), (GAIN, None, False), (VAGUE, 0.0, False)],
)
def test_the_findings_say_when_availabilitys_gain_is_one_splits_luck(
    availability, splits, is_doubted
):
    summary = conclusion(availability, GAIN, GAIN, 0.001, splits).summary
    assert ("not clear on other splits" in summary) == is_doubted
