import numpy as np
import polars as pl
import pytest

import prodromal
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.release import describe_release

VISITS_STUDY = """
kind = "survival"
title = "A planted cohort"
contrasts = ["marker-base"]
validation = { replicates = 200, repeats = 3 }
models.base.predictors = ["age", "female"]
models.marker = { extends = "base", predictors = ["signal"] }
"""


@pytest.fixture(scope="session")
def quick():
    """Changes that keep every analysis of the shipped study but shorten it."""
    return {"audit.ecog.permutations": 19, "validation.replicates": 200, "validation.repeats": 3}


@pytest.fixture(scope="session")
def download(tmp_path_factory):
    folder = tmp_path_factory.mktemp("download")
    prodromal.simulate(folder, participants=3000, seed=1)
    return folder


@pytest.fixture(scope="session")
def simulated(download, tmp_path_factory):
    """A warehouse of the simulated download."""
    folder = tmp_path_factory.mktemp("simulated") / "warehouse"
    prodromal.ingest(download, warehouse=folder)
    return folder


@pytest.fixture(scope="session")
def ecog_run(simulated, quick, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "ecog"
    return prodromal.run("ecog-dyad", warehouse=simulated, out=out, settings=quick)


@pytest.fixture(scope="session")
def planted_visits():
    """Yearly visits of 600 people. `signal` raises the hazard. `noise` does not, but having it
    measured does. `complete` is noise that everyone has."""
    random, people = np.random.default_rng(0), 600
    signal, has_noise = random.normal(size=people), random.random(people) < 0.5
    onset = 1 + random.exponential(14 * np.exp(-0.9 * signal - 1.2 * has_noise))
    entry = pl.DataFrame(
        {
            "participant_id": [f"PERSON{number}" for number in range(people)],
            "entry_age": random.normal(72, 5, people),
            "female": random.integers(2, size=people),
            "signal": np.where(random.random(people) < 0.7, signal, np.nan),
            "noise": np.where(has_noise, random.normal(size=people), np.nan),
            "complete": random.normal(size=people),
            "onset": onset,
            "visits": random.integers(3, 9, people),
        },
        nan_to_null=True,
    )
    year = pl.col("year")
    return (
        entry.join(pl.DataFrame({"year": range(8)}), how="cross")
        .filter(year < pl.col("visits"))
        .select(
            "participant_id",
            "female",
            pl.when(year == 0).then(pl.col("signal", "noise", "complete")).name.keep(),
            day=365 * year,
            age=pl.col("entry_age") + year,
            diagnosis=pl.when(year < pl.col("onset")).then(pl.lit("CN")).otherwise(pl.lit("MCI")),
        )
    )


@pytest.fixture(scope="session")
def planted(planted_visits, tmp_path_factory):
    """A warehouse of the planted visits, and a small study file for it."""
    folder = tmp_path_factory.mktemp("planted")
    planted_visits.write_csv(folder / "visits.csv")
    prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
    (folder / "study.toml").write_text(VISITS_STUDY)
    return folder / "study.toml", folder / "warehouse"


@pytest.fixture(scope="session")
def planted_run(planted, tmp_path_factory):
    study, warehouse = planted
    audits = {
        name: {"predictors": [name], "reference": "base", "permutations": 99, "windows": [30]}
        for name in ("signal", "noise", "complete")
    }
    out = tmp_path_factory.mktemp("runs") / "planted"
    return prodromal.run(study, warehouse=warehouse, out=out, settings={"audit": audits})


@pytest.fixture(scope="session")
def analyse():
    """Run a study's analyses without writing its report, which takes most of a run's time."""

    def analyse(study, warehouse, changes, threads=None):
        with prodromal.connect(warehouse) as connection:
            job = Job(connection, describe_release(connection), threads)
            return job.analyse(study_file.load(str(study), changes))

    return analyse
