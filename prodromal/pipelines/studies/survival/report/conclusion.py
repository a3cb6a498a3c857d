"""Conclusions in plain words, which follow from the results table by fixed rules."""

from typing import NamedTuple

from prodromal.pipelines.report.numbers import (
    Result,
    capitalised,
    count,
    number,
    p_phrase,
    percent,
    with_ci,
)
from prodromal.pipelines.studies.results import Results

LEVEL = 0.05
_ALREADY_KNOWN = (
    "The reference model already has an indicator for exactly these people, so this audit cannot "
    "tell what availability adds."
)


class Conclusion(NamedTuple):
    headline: str
    summary: str
    reasoning: str


def limits_on_both(gain: Result, splits: Result | None) -> tuple[list[float], list[float]]:
    """The lower limits, then the upper, of a gain's interval as it is and moved to `splits`.

    A bootstrap of held-out predictions does not see the luck of the split into folds, which can
    be as large. A verdict must therefore also hold at the median of the other splits.
    """
    shifts = [0.0, splits.estimate - gain.estimate] if splits else [0.0]
    low, high = gain.limits
    return [low + shift for shift in shifts], [high + shift for shift in shifts]


def judge_contrast(change: str, gain: Result, splits: Result | None) -> str:
    lows, highs = limits_on_both(gain, splits)
    if min(lows) <= 0 < max(lows):
        return f"Whether {change} clearly improves discrimination depends on the split into folds."
    verb = (
        "improved" if min(lows) > 0 else "worsened" if max(highs) < 0 else "did not clearly improve"
    )
    return f"{capitalised(change)} {verb} discrimination."


def conclude(results: Results, key: str, block: str, negligible: float) -> Conclusion:
    """What the audit under `key` shows about `block`, where a gain below `negligible` is none."""
    beyond = results[f"{key}.values_beyond_availability"]
    among = results.get(f"{key}.among_measured")
    availability = results.get(f"{key}.availability")
    splits = results.get(f"{key}.availability.other_splits.median")
    test = results.get(f"{key}.permutation.p")

    detected = test.estimate <= LEVEL if test else beyond.limits[0] > 0
    informative = detected and beyond.estimate > 0
    # A strong predictor that few people have also adds little overall, so ask those people too.
    slight = among is not None and max(beyond.limits[1], among.limits[1]) < negligible
    if slight and informative:
        values = f"the values of {block} carry information, but add little"
    elif slight:
        values = f"the values of {block} add little or nothing"
    elif informative:
        values = f"the values of {block} carry information of their own"
    else:
        values = f"these data cannot tell whether the values of {block} add anything"
    if availability and min(limits_on_both(availability, splits)[0]) > 0:
        headline = f"Who was measured predicts the outcome; {values}."
    else:
        headline = f"{capitalised(values)}."

    if f"{key}.availability_in_reference" in results:
        on_availability = _ALREADY_KNOWN
    else:
        on_availability = _availability(availability, splits, negligible) if availability else ""
    sentences = [
        _who_was_measured(results, key),
        on_availability,
        ("Beyond availability, the" if availability else "The")
        + f" values changed C by {with_ci(beyond)}"
        + (
            f", and among only those measured by {with_ci(among)}."
            if among and availability
            else "."
        ),
        _test(test, beyond, informative),
    ]
    summary = (
        f"Availability alone changed C by {with_ci(availability)}, and the values beyond it by "
        if availability
        else "Everyone was measured. The values changed C by "
    ) + with_ci(beyond)
    summary += f"; permutation {p_phrase(test.estimate)}." if test else "."
    if test and detected and beyond.limits[0] <= 0:
        summary += f" They beat shuffled values, but {_reservation(informative)}."
    if availability and min(lows := limits_on_both(availability, splits)[0]) <= 0 < lows[0]:
        summary += " The gain from availability is not clear on other splits into folds."
    if on_availability == _ALREADY_KNOWN:
        summary += f" {_ALREADY_KNOWN}"
    return Conclusion(headline, summary, " ".join(filter(None, sentences)))


def _who_was_measured(results: Results, key: str) -> str:
    if f"{key}.availability" not in results:
        return "Everyone was measured, so availability can explain nothing."
    people, share = results[f"{key}.measured.count"], results[f"{key}.measured.share"]
    return f"It was measured in {count(people.estimate)} people ({percent(share.estimate)})."


def _availability(gain: Result, splits: Result | None, negligible: float) -> str:
    lows, highs = limits_on_both(gain, splits)
    if min(lows) > 0:
        meaning = "That gain reflects how the data were collected, and may not hold elsewhere."
    elif max(highs) < negligible:
        meaning = "So availability adds little or nothing to what the reference model has."
    else:
        meaning = "So we cannot tell whether availability matters."
    others = f", and by a median of {number(splits.estimate)} on other splits" if splits else ""
    return f"Knowing only who was measured changed C by {with_ci(gain)}{others}. {meaning}"


def _test(test: Result | None, beyond: Result, informative: bool) -> str:
    clear = beyond.limits[0] > 0
    if test is None:
        return "There was no permutation test, so this rests on intervals that ignore refitting."
    p = p_phrase(test.estimate)
    if test.estimate > LEVEL:
        clash = ", which the interval alone would have suggested" if clear else ""
        return f"The observed values did not clearly beat shuffled ones ({p}){clash}."
    if clear:
        return f"The observed values beat shuffled ones ({p})."
    return f"The observed values beat shuffled ones ({p}), but {_reservation(informative)}."


def _reservation(informative: bool) -> str:
    return "the size of the gain in C is uncertain" if informative else "C did not rise"
