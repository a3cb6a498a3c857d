"""One fit of one model, with everything that it learnt, as JSON values and arrays.

Held-out respondents and new ones are scored by the same function, from the form that is saved.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from prodromal.models.domains import baselines
from prodromal.models.domains.answers import Answers, Sample, Vocabulary
from prodromal.models.networks.domain_recipe import Recipe
from prodromal.stats.inputs import Flags, Floats, Integers

Member = dict[str, Any]


def fit_member(
    model: str,
    answers: Answers,
    scores: Floats,
    validation: Flags,
    recipe: Recipe | None,
    seed: int,
) -> Member:
    """Fit `model` to a training fold, of which the `validation` rows tune it and stop it."""
    answers = _as_seen_by(model, answers)
    vocabulary = Vocabulary.learn(answers.rows(~validation))
    centre, spread = np.nanmean(scores, axis=0), np.nanstd(scores, axis=0)
    spread[spread == 0] = 1
    entries, standardised = vocabulary.encode(answers), (scores - centre) / spread
    fitting, held = (Sample(entries[r], standardised[r]) for r in (~validation, validation))
    if model == "network":
        from prodromal.models.networks.domain_fitting import fit_network

        assert recipe
        fitted = fit_network(vocabulary, fitting, held, recipe, seed)
    elif model == "boosting":
        fitted = baselines.fit_boosting(vocabulary, fitting, held, seed)
    else:
        fitted = baselines.fit_ridge(vocabulary, fitting, held)
    return {
        "vocabulary": asdict(vocabulary),
        "centre": centre,
        "spread": spread,
        "range": np.array([np.nanmin(scores, axis=0), np.nanmax(scores, axis=0)]),
        "fitted": fitted,
    }


def predict_member(model: str, member: Member, answers: Answers) -> Floats:
    """Each respondent's scores, kept within the range of those in training."""
    predict: Callable[[Vocabulary, dict[str, Any], Integers], Floats] = baselines.predict_ridge
    if model == "network":
        from prodromal.models.networks.domain_fitting import predict_network as predict
    elif model == "boosting":
        predict = baselines.predict_boosting
    vocabulary = Vocabulary(**member["vocabulary"])
    entries = vocabulary.encode(_as_seen_by(model, answers))
    predicted = member["centre"] + member["spread"] * predict(vocabulary, member["fitted"], entries)
    kept: Floats = predicted.clip(*member["range"])
    return kept


def member_attention(member: Member, answers: Answers) -> Floats:
    """A network's CLS attention by respondent, layer and domain."""
    from prodromal.models.networks.domain_fitting import cls_attention

    vocabulary = Vocabulary(**member["vocabulary"])
    return cls_attention(vocabulary, member["fitted"], vocabulary.encode(answers))


def _as_seen_by(model: str, answers: Answers) -> Answers:
    return answers.gaps_only() if model == "missingness" else answers
