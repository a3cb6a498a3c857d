"""Plans every fit of a study, runs them, and gathers each respondent's held-out predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from prodromal.errors import InputError
from prodromal.models.networks.domain_recipe import POSITIONS, Recipe, compact_bert, most_tokens
from prodromal.models.stacking import stacking_weights
from prodromal.pipelines.studies.domains.fitting import (
    FINAL,
    Fit,
    Split,
    Task,
    on_test_rows,
    on_validation_rows,
    run_task,
    split_households,
)
from prodromal.pipelines.studies.domains.members import Member
from prodromal.pipelines.studies.domains.settings import DomainsStudy, Network
from prodromal.pipelines.studies.domains.survey import Survey
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.tasks import map_processes

# The ablations' reference: every domain, fitted once in each fold just as they are.
ALL = "all"


@dataclass(frozen=True)
class Crossed:
    """Held-out predictions, each as [respondent, score], and the fits to everyone.

    `main` is by model and averages a fold's fits. `single` has each of those fits apart, and
    `ablated` is by ablation, then model. `weights` is the final blend's, as [model, score], and
    `attention` is [layer, domain].
    """

    folds: Integers
    main: dict[str, Floats]
    single: dict[str, list[Floats]]
    ablated: dict[str, dict[str, Floats]]
    attention: Floats | None
    members: dict[str, list[Member]]
    weights: Floats | None


def cross_validate(survey: Survey, study: DomainsStudy, jobs: int | None) -> Crossed:
    folds, splits = split_households(survey, study)
    recipe = None
    if "network" in study.models:
        recipe = network_recipe(study.network, len(survey.domains))
    fits: dict[str, list[list[Fit]]] = {}
    ablated: dict[str, dict[str, Floats]] = {ALL: {}}
    for model in study.learners:
        task = Task(model, survey.answers, survey.scores, survey.predictors, [])
        if model == "network":
            task = replace(task, recipe=recipe)
        fits[model], ablations = _fit_model(task, survey, study, splits, jobs)
        for name, predicted in ablations.items():
            ablated.setdefault(name, {})[model] = predicted

    tested = {model: by_fold[:FINAL] for model, by_fold in fits.items()}
    single = {
        model: [on_test_rows(list(part)) for part in zip(*by_fold, strict=True)]
        for model, by_fold in tested.items()
    }
    ablated[ALL] = {model: parts[0] for model, parts in single.items()}
    means = [np.nanmean(survey.scores[folds != fold], axis=0) for fold in range(study.folds)]
    main = {"mean": np.array(means)[folds]} | {m: np.mean(p, axis=0) for m, p in single.items()}
    weights = None
    if study.blended:
        by_fold = zip(*(fits[model] for model in study.blended), strict=True)
        weights = np.array([_blend_weights(survey, fold, study.seed) for fold in by_fold])
        main["blend"] = np.einsum("mps,pms->ps", [main[m] for m in study.blended], weights[folds])
    looks = [f.attention for own in tested.get("network", []) for f in own]
    return Crossed(
        folds,
        main,
        single,
        ablated,
        np.sum(np.array(looks), axis=0) / (len(folds) * study.inner_folds) if looks else None,
        {model: [f.member for f in own[FINAL] if f.member] for model, own in fits.items()},
        None if weights is None else weights[FINAL],
    )


def _fit_model(
    task: Task, survey: Survey, study: DomainsStudy, splits: list[list[Split]], jobs: int | None
) -> tuple[list[list[Fit]], dict[str, Floats]]:
    """One model's fits to all domains, by fold, and its held-out predictions in each ablation."""
    main = [replace(task, splits=own, with_attention=bool(task.recipe)) for own in splits]
    # Every ablation has the same rows and seed as the first fit to all domains.
    once = replace(task, splits=[own[0] for own in splits[:FINAL]])
    ablations = {name: replace(once, columns=kept) for name, kept in _columns(survey, study)}
    if task.recipe:
        from prodromal.models.networks.training import network_jobs

        jobs = network_jobs(jobs)
        if "no_domain_embeddings" in study.ablations:
            recipe = replace(task.recipe, domain_embeddings=False)
            ablations = {"no_domain_embeddings": replace(once, recipe=recipe), **ablations}
    # The fits to everyone are the longest, and at the end would leave the other workers idle.
    tasks = [main[FINAL], *main[:FINAL], *ablations.values()]
    final, *done = map_processes(run_task, tasks, jobs, f"Fitting {task.model}")
    held_out = map(on_test_rows, done[study.folds :])
    return [*done[: study.folds], final], dict(zip(ablations, held_out, strict=True))


def _columns(survey: Survey, study: DomainsStudy) -> Iterator[tuple[str, Flags]]:
    """The variables of each ablation, the longest fits first so that workers finish together."""
    if "with_cognition" in study.ablations and not survey.predictors.all():
        yield "with_cognition", np.ones_like(survey.predictors)
    for domain in survey.domains if len(survey.domains) > 1 else ():
        if "without" in study.ablations:
            yield f"without.{domain}", survey.predictors & ~survey.in_domain(domain)
    for domain in survey.domains:
        if "alone" in study.ablations:
            yield f"alone.{domain}", survey.in_domain(domain)


def _blend_weights(survey: Survey, fits: tuple[list[Fit], ...], seed: int) -> Floats:
    """One fold's weights as [model, score], from predictions for its training rows alone."""
    predicted = np.stack([on_validation_rows(own) for own in fits], axis=-1)
    households = survey.people["household_id"].rank("dense").to_numpy()
    training, weights = ~fits[0][0].split.test, []
    for score, observed in enumerate(survey.scores.T):
        rows = training & ~np.isnan(observed)
        found = stacking_weights(predicted[rows, score], observed[rows], households[rows], seed)
        weights.append(found)
    return np.array(weights).T


def network_recipe(network: Network, domains: int) -> Recipe:
    """The network that the settings describe. A pretrained BERT is fetched here, once."""
    _require_room(network.tokens, domains, POSITIONS)
    training = network.model_dump(
        include={"tokens", "dropout", "epochs", "patience", "batch_size", "learning_rate"}
    )
    if network.pretrained is None:
        assert network.width and network.layers and network.heads  # noqa: PT018
        return Recipe(compact_bert(network.width, network.layers, network.heads), None, **training)
    from prodromal.models.networks.domain_fitting import fetch_pretrained

    try:
        bert, weights = fetch_pretrained(network.pretrained)
    except (OSError, ValueError) as error:
        raise InputError(
            f"network.pretrained: cannot load {network.pretrained}. {str(error).splitlines()[0]}\n"
            "It must name a BERT on the Hugging Face Hub, which needs a connection the first time, "
            "or a folder that holds one. The compact configuration needs no download."
        ) from None
    _require_room(network.tokens, domains, bert["max_position_embeddings"])
    return Recipe(bert, weights, **training)


def _require_room(tokens: int, domains: int, positions: int) -> None:
    if tokens > (room := most_tokens(domains, positions)):
        raise InputError(
            f"{domains} domains of {tokens} summary tokens, with CLS and separators, take "
            f"{1 + domains * (tokens + 1):,} positions, and BERT has {positions}. "
            + (f"Set network.tokens={room}, or leave" if room > 0 else "Leave")
            + " domains out with `exclude`."
        )
