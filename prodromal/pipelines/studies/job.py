"""What the runner hands to a kind of study, and what it gets back."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from time import perf_counter
from typing import Any, NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from prodromal.errors import InputError
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.settings import Study
from prodromal.stats import cluster

logger = logging.getLogger(__name__)

# A run records their versions, and so needs the same ones on a cluster's workers.
LIBRARIES = (
    *("duckdb", "formulaic", "matplotlib", "numba", "numpy", "polars"),
    *("imbalanced-learn", "scikit-learn", "scikit-survival", "scipy", "statsmodels"),
)


class Analysis(NamedTuple):
    results: Results
    predictions: pl.DataFrame
    # Each fitted model by name, as JSON values and NumPy arrays.
    models: dict[str, dict[str, Any]]


def require_libraries(study: Study) -> None:
    if absent := study.not_installed:
        raise InputError(
            f"This study's networks need {' and '.join(absent)}. In your clone of prodromal, run: "
            f'pip install ".[deep]"\nWithout a clone: pip install {" ".join(absent)}\n'
            "Or leave the networks out of the study's models."
        )


def usable_threads(jobs: int | None) -> int | None:
    """`jobs`, up to the cores that this process may use: a SLURM job's, or a container's."""
    if jobs is None:
        return None
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"jobs is {jobs!r} but must be a whole number, 1 or more.")
    cores: int = cpu_count()
    return min(jobs, cores)


@dataclass
class Job:
    connection: DuckDBPyConnection
    release: Release
    threads: int | None
    scheduler: cluster.Scheduler | None = None
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str, message: str) -> Iterator[None]:
        logger.info("%s", message)
        started = perf_counter()
        yield
        self.seconds[name] = round(perf_counter() - started, 3)

    def analyse(self, protocols: Mapping[str, Study]) -> Analysis:
        """Run `<kind>.analysis.analyse`, and add the results that every kind has."""
        study = next(iter(protocols.values()))
        require_libraries(study)
        kind = import_module(f"{__package__}.{study.kind}.analysis")
        libraries = (*LIBRARIES, *study.deep_learning)
        with (
            nullcontext() if self.scheduler is None else cluster.connect(self.scheduler, libraries),
            # The studies spread their own tasks over the cores; these would only compete.
            threadpool_limits({"blas": 1, "openmp": self.threads}),
        ):
            analysis: Analysis = kind.analyse(protocols, self)
        results, release = analysis.results, self.release
        for table in release.tables:
            results.add(f"source.{table.name}.rows", table.rows)
        if release.simulated:
            results.add("simulated_data", 1)
        elif study.published and study.published.source == release.source:
            for key, figures in study.published.results.items():
                results.add(f"published.{key}", *figures)
        return analysis
