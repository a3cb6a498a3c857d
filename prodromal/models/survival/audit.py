"""The observation-process audit: what a block of predictors adds, and what being measured adds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prodromal.models.inputs.columns import Table, read_columns, take
from prodromal.models.survival.cross_validation import DEFAULT_SETTINGS, CrossValidated, nested_cv
from prodromal.models.survival.design import Design, require_design
from prodromal.models.survival.folds import CVSettings
from prodromal.models.survival.permutation import PermutationTest, permutation_test
from prodromal.models.survival.sample import read_sample
from prodromal.stats import Comparison, Estimate, NotEstimableError, compare_c
from prodromal.stats.inputs import Column, Flags, outcome, whole_number

MAX_PERMUTATIONS = 100_000
INDICATOR = "(block not measured)"
# Each gain is the first model's C minus the second's.
GAINS = {
    "total": ("full", "reference"),
    "availability": ("availability", "reference"),
    "values_beyond_availability": ("full", "availability"),
    "values_without_indicator": ("values_only", "reference"),
    "among_measured": ("measured_full", "measured_reference"),
}


@dataclass(frozen=True)
class Audit:
    """A block's gain in Harrell's C, taken apart.

    `models` has the held-out predictions and `c` the concordance of:

    - `reference`;
    - `availability`: the reference plus whether the block was measured;
    - `full`: the reference, availability and the values;
    - `values_only`: the reference plus the imputed values, with no indicator;
    - `measured_reference`, `measured_full`: without and with the values, on the measured rows only.

    `gains` has paired contrasts:

    - `total`: full − reference, the naive gain;
    - `availability`: availability − reference;
    - `values_beyond_availability`: full − availability;
    - `values_without_indicator`: values_only − reference;
    - `among_measured`: measured_full − measured_reference.

    A part that the data cannot support is absent, and `skipped` gives the reason under the gain's
    name or under `permutation`. `measured` flags the rows that have the whole block;
    `partly_measured` counts those with only some of it, who are treated as not measured.
    `undefined_draws` counts, for each gain, the resamples that had no comparable pair.
    """

    measured: Flags
    partly_measured: int
    models: dict[str, CrossValidated]
    c: dict[str, Estimate]
    gains: dict[str, Estimate]
    undefined_draws: dict[str, int]
    permutation: PermutationTest | None
    skipped: dict[str, str]


def audit_block(
    data: Table,
    time: Column,
    event: Column,
    reference: Design,
    block: Sequence[str],
    settings: CVSettings = DEFAULT_SETTINGS,
    *,
    replicates: int = 1000,
    permutations: int = 1000,
    threads: int | None = None,
) -> Audit:
    """Split the gain from the columns `block` over `reference` into availability and values.

    `reference` may have a formula, strata and exempt terms. The block is numeric, and enters
    linearly and penalised.

    Folds, resamples and shuffles all follow from `settings.seed`, never from `threads`.
    `permutations=0` leaves out the permutation test, which takes most of the time. Raises
    `NotEstimableError` only if the whole cohort cannot be cross-validated or nobody was measured.
    """
    require_design("reference", reference)
    permutations = whole_number("permutations", permutations, minimum=0, maximum=MAX_PERMUTATIONS)
    times, events = outcome(time, event)
    block = Design(block).terms
    if shared := [name for name in block if name in reference.columns]:
        raise ValueError(f"{shared} cannot be in both the block and the reference.")
    if reference.imputations or reference.learner != "cox":
        raise ValueError("The audit needs a Cox reference model without multiple imputation.")
    columns = reference.read(data, len(times)) | read_columns(data, block, len(times))
    recorded = ~np.isnan([columns[name] for name in block])
    measured: Flags = np.logical_and.reduce(recorded)
    if not measured.any():
        raise NotEstimableError(f"Nobody has all of {block} measured.")
    columns |= {name: np.where(measured, columns[name], np.nan) for name in block}

    values = [*reference.values, *block]
    indicators = {**reference.indicators, INDICATOR: block}
    designs = {
        "reference": reference,
        "availability": replace(reference, indicators=indicators),
        "full": replace(reference, values=values, indicators=indicators),
        "values_only": replace(reference, values=values),
    }
    models: dict[str, CrossValidated] = {}
    comparisons: dict[str, Comparison] = {}
    skipped: dict[str, str] = {}

    def compare(rows: Flags, candidates: dict[str, Design]) -> None:
        subset = take(columns, rows)
        followed = times[rows], events[rows]
        fitted = {
            name: nested_cv(subset, *followed, design, settings, threads=threads)
            for name, design in candidates.items()
        }
        risks = {name: model.risk for name, model in fitted.items()}
        result = compare_c(*followed, risks, "harrell", replicates, settings.seed, threads=threads)
        models.update(fitted)
        comparisons.update(dict.fromkeys(fitted, result))

    compare(np.ones(len(times), np.bool_), designs)
    if measured.all():
        reason = "Everyone was measured, so the whole gain belongs to the values."
        skipped = dict.fromkeys(("availability", "values_without_indicator"), reason)
    try:
        compare(
            measured, {"measured_reference": reference, "measured_full": designs["values_only"]}
        )
    except NotEstimableError as error:
        skipped["among_measured"] = f"Among the {measured.sum():,} people measured: {error}"

    test = None
    if permutations == 0:
        skipped["permutation"] = "No permutations were asked for."
    elif not events[measured].any():
        skipped["permutation"] = "Nobody who was measured had an event."
    else:
        fixed = read_sample(columns, times, events, designs["availability"])
        tested = Design(block).matrix(columns)
        try:
            test = permutation_test(fixed, tested, settings, permutations, threads)
        except NotEstimableError as error:
            skipped["permutation"] = str(error)

    kept = {gain: pair for gain, pair in GAINS.items() if gain not in skipped}
    return Audit(
        measured=measured,
        partly_measured=int(np.count_nonzero(recorded.any(axis=0) & ~measured)),
        models=models,
        c={name: comparisons[name].estimate(name) for name in models},
        gains={gain: comparisons[pair[0]].contrast(*pair) for gain, pair in kept.items()},
        undefined_draws={gain: comparisons[pair[0]].undefined for gain, pair in kept.items()},
        permutation=test,
        skipped=skipped,
    )
