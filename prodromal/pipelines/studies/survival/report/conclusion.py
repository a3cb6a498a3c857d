"""The audit's conclusion in plain words. It follows from the results table by fixed rules."""

from typing import NamedTuple

from prodromal.pipelines.report.numbers import Result, count, p_phrase, percent, with_ci
from prodromal.pipelines.studies.results import Results

LEVEL = 0.05


class Conclusion(NamedTuple):
    headline: str
    text: str


def conclude(results: Results, key: str, block: str, negligible: float) -> Conclusion:
    """What the audit under `key` shows about `block`, where a gain below `negligible` is none."""
    beyond = results[f"{key}.values_beyond_availability"]
    among = results.get(f"{key}.among_measured")
    availability = results.get(f"{key}.availability")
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
    if availability and availability.limits[0] > 0:
        headline = f"Who was measured predicts the outcome; {values}."
    else:
        headline = f"{values[0].upper()}{values[1:]}."

    sentences = [
        _who_was_measured(results, key),
        _availability(availability, negligible) if availability else "",
        f"{'Beyond that, the' if availability else 'The'} values changed C by {with_ci(beyond)}"
        + (
            f", and among only those measured by {with_ci(among)}."
            if among and availability
            else "."
        ),
        _test(test, beyond, informative),
    ]
    return Conclusion(headline, " ".join(filter(None, sentences)))


def _who_was_measured(results: Results, key: str) -> str:
    if f"{key}.availability" not in results:
        return "Everyone was measured, so availability can explain nothing."
    people, share = results[f"{key}.measured.count"], results[f"{key}.measured.share"]
    return f"It was measured in {count(people.estimate)} people ({percent(share.estimate)})."


def _availability(gain: Result, negligible: float) -> str:
    low, high = gain.limits
    if low > 0:
        meaning = "a gain that reflects how the data were collected and may not hold elsewhere"
    elif high < negligible:
        meaning = "which is little or nothing"
    else:
        meaning = "so we cannot tell whether availability matters"
    return f"Knowing only who was measured changed C by {with_ci(gain)}, {meaning}."


def _test(test: Result | None, beyond: Result, informative: bool) -> str:
    clear = beyond.limits[0] > 0
    if test is None:
        return "There was no permutation test, so this rests on intervals that ignore refitting."
    p = p_phrase(test.estimate)
    if test.estimate > LEVEL:
        clash = ", which the interval alone would have suggested" if clear else ""
        return f"The real values did not clearly beat shuffled ones ({p}){clash}."
    if clear:
        return f"The real values beat shuffled ones ({p})."
    but = "the size of the gain in C is uncertain" if informative else "C did not rise"
    return f"The real values beat shuffled ones ({p}), but {but}."
