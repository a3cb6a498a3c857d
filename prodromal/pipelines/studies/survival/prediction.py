"""Absolute risks from a finished survival run."""

import polars as pl

from prodromal.pipelines.studies.prediction import Request
from prodromal.pipelines.studies.survival.people import from_file, from_warehouse
from prodromal.pipelines.studies.survival.scoring import Scorer
from prodromal.pipelines.studies.survival.settings import SurvivalStudy


def predict(study: SurvivalStudy, request: Request) -> tuple[pl.DataFrame, bool]:
    """The risks of a file's people or a cohort's, and whether those people are simulated.

    The cohort is the study's, with those not yet followed up, unless a view or query is named. The
    model is the study's primary one, without its missingness indicators unless they are asked for.
    """
    scorer = Scorer.choose(study, request.models, request.model, request.indicators)
    horizons = scorer.horizons(request.years)
    if request.data:
        source = request.manifest["source"]
        people, simulated = from_file(request.data, request.rename, scorer, source)
    else:
        with request.connect() as (connection, release):
            people = from_warehouse(connection, release, study, scorer, request.cohort)
        simulated = release.simulated
    return scorer.score(people, horizons), simulated
