import numpy as np
import polars as pl
import pytest

import prodromal
from prodromal.models.forecast.fitting import Sample
from prodromal.models.forecast.histories import Histories
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.release import describe_release
from validation.courses import simulate_course

QUICK = {
    "target": "score",
    "anchor_diagnosis": "any",
    "predictors": ["marker", "noise"],
    "seeds": 1,
    "inner_folds": 2,
    "replicates": 100,
    "ablations": False,
    "networks.trials": 1,
    "networks.epochs": 2,
}


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def visits():
    return simulate_course("momentum", people=150)[0]


@pytest.fixture(scope="session")
def ingested(tmp_path_factory):
    def ingest(table: pl.DataFrame):
        folder = tmp_path_factory.mktemp("forecast")
        table.write_csv(folder / "visits.csv")
        prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
        return folder / "warehouse"

    return ingest


@pytest.fixture(scope="session")
def warehouse(ingested, visits):
    return ingested(visits)


@pytest.fixture(scope="session")
def forecast():
    """Run the analyses without writing a report."""

    def analyse(warehouse, **changes):
        with prodromal.connect(warehouse) as connection:
            job = Job(connection, describe_release(connection), 1)
            return job.analyse(study_file.load("cdrsb-forecast", QUICK | changes))

    return analyse


@pytest.fixture(scope="session")
def sample():
    """60 people with two anchors each, and histories of three variables at shared dates."""
    random, tokens = np.random.default_rng(0), []
    for anchor in range(120):
        for visit, years in enumerate(np.cumsum([0, *random.random(random.integers(5))])):
            measured = [v for v in range(3) if random.random() < 0.6 or (v, visit) == (0, 0)]
            tokens += [(anchor, variable, years, random.normal()) for variable in measured]
    columns = (np.array(column) for column in zip(*tokens, strict=True))
    histories = Histories.from_tokens(random.normal(size=(120, 2)), *columns, 3)
    change = histories.summary("latest")[:, 0] + random.normal(size=120)
    return Sample(histories, change, np.arange(120) // 2, np.arange(120) // 2 % 3)
