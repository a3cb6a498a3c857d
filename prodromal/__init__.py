"""A checked, versioned DuckDB warehouse and prognosis studies for dementia cohorts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prodromal.errors import InputError

if TYPE_CHECKING:
    from prodromal.pipelines.ingest import ingest
    from prodromal.pipelines.simulate import simulate
    from prodromal.pipelines.studies.comparison import compare
    from prodromal.pipelines.studies.prediction import predict
    from prodromal.pipelines.studies.reproduction import reproduce
    from prodromal.pipelines.studies.runner import run
    from prodromal.pipelines.warehouse import connect

__version__ = "0.2.0"
__all__ = ["InputError", "compare", "connect", "ingest", "predict", "reproduce", "run", "simulate"]

# Imported on first use, so that a SQL query never pays for Numba or Polars.
_HOMES = {
    "compare": "studies.comparison",
    "connect": "warehouse",
    "ingest": "ingest",
    "predict": "studies.prediction",
    "reproduce": "studies.reproduction",
    "run": "studies.runner",
    "simulate": "simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prodromal' has no attribute {name!r}")
    return getattr(import_module(f"prodromal.pipelines.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """What a notebook offers for completion."""
    return [*__all__, "__version__"]
