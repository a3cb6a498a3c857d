"""The area under the ROC curve of many scores for one yes-or-no outcome."""

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import Flags, Floats, Integers


def pairs(outcome: Flags) -> int:
    """How many pairs have one row with the outcome and one without."""
    cases = int(np.count_nonzero(outcome))
    return cases * (len(outcome) - cases)


def auc(scores: Floats, outcome: Flags) -> Floats:
    """For each row of `scores`, the share of pairs whose case is higher. Ties count a half."""
    scores = np.ascontiguousarray(np.atleast_2d(scores), np.float64)
    if scores.shape[1] != len(outcome) or not np.isfinite(scores).all():
        raise ValueError("scores must be finite, with a column for each outcome.")
    if not pairs(outcome):
        raise NotEstimableError("An AUC needs rows with and without the outcome.")
    cases, controls = np.flatnonzero(outcome), np.flatnonzero(~outcome)
    # Only the rarer class is sorted; the other is looked up in it.
    few, many = sorted((cases, controls), key=len)
    share = _halves_below(np.sort(scores[:, few]), scores, many) / (2 * pairs(outcome))
    return 1 - share if few is cases else share


def difference_error(first: Floats, second: Floats, outcome: Flags) -> float:
    """DeLong's standard error of the difference between two AUCs, for independent rows."""
    variance = 0.0
    for side in (outcome, ~outcome):
        change = _placements(first[side], first[~side]) - _placements(second[side], second[~side])
        variance += change.var() / max(len(change) - 1, 1)
    return float(np.sqrt(variance))


def _placements(scores: Floats, others: Floats) -> Floats:
    """The share of `others` below each score."""
    ordered = np.sort(others)
    halves = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return halves / (2 * len(others))


@kernel
def _halves_below(ordered: Floats, scores: Floats, many: Integers) -> Floats:
    """For each row: 2 for every pair in which `ordered` is below a score in `many`, 1 if equal."""
    size = ordered.shape[1]
    halves, tied = np.empty(len(scores)), np.ones(size, np.int64)
    values, place = np.empty(len(many)), np.empty(len(many), np.uint64)
    for row in range(len(scores)):
        few = ordered[row]
        for i in range(size - 2, -1, -1):
            tied[i] = tied[i + 1] + 1 if few[i] == few[i + 1] else 1
        for i in range(len(many)):
            values[i], place[i] = scores[row, many[i]], 0
        # All searches halve their range in step, so none waits on a branch or on the last load.
        length = size
        while length > 1:
            step = np.uint64(length // 2)
            for i in range(len(many)):
                place[i] += step * np.uint64(few[place[i] + step - np.uint64(1)] < values[i])
            length -= length // 2
        total = 0
        for i in range(len(many)):
            found = few[place[i]]
            total += 2 * (np.int64(place[i]) + (found < values[i]))
            total += tied[place[i]] * (found == values[i])
        halves[row] = total
    return halves
