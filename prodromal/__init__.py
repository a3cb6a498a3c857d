"""A checked, versioned DuckDB warehouse and prognosis studies for dementia cohorts."""

from typing import TYPE_CHECKING

from prodromal.errors import InputError
from prodromal.lazy import on_first_use

if TYPE_CHECKING:
    from prodromal.pipelines.ingest import ingest
    from prodromal.pipelines.simulate import simulate
    from prodromal.pipelines.studies.comparison import compare
    from prodromal.pipelines.studies.prediction import predict
    from prodromal.pipelines.studies.reproduction import reproduce
    from prodromal.pipelines.studies.runner import run
    from prodromal.pipelines.warehouse import connect

__version__ = "0.3.0"
__all__ = ["InputError", "compare", "connect", "ingest", "predict", "reproduce", "run", "simulate"]

# Imported on first use, so that a SQL query never pays for Numba or Polars.
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "pipelines.ingest": ["ingest"],
        "pipelines.simulate": ["simulate"],
        "pipelines.studies.comparison": ["compare"],
        "pipelines.studies.prediction": ["predict"],
        "pipelines.studies.reproduction": ["reproduce"],
        "pipelines.studies.runner": ["run"],
        "pipelines.warehouse": ["connect"],
    },
)
