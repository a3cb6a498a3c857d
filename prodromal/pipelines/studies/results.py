"""The results table: the only road from an analysis to its report.

An analysis sees participants and writes here. A report is handed this and never the cohort, so it
can print no estimate that `results.csv` lacks, and no participant's row.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from prodromal.pipelines.export import write_csv
from prodromal.pipelines.report.numbers import Result
from prodromal.stats.errors import NotEstimableError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from prodromal.stats import Estimate

logger = logging.getLogger(__name__)

# No summary describes fewer people than this, so that none stands for an individual.
SMALLEST_GROUP = 10

_COLUMNS = {
    "key": pl.String,
    "estimate": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "n": pl.Int64,
    "events": pl.Int64,
}


class Skip(NamedTuple):
    analysis: str
    reason: str


class Results:
    """Numbers by dotted key, the words that name them, and the analyses that were skipped."""

    def __init__(self) -> None:
        self._rows: dict[str, Result] = {}
        self._labels: dict[str, dict[str, str]] = {}
        self.skipped: dict[str, Skip] = {}

    def add(
        self,
        key: str,
        estimate: float,
        low: float | None = None,
        high: float | None = None,
        *,
        n: int | None = None,
        events: int | None = None,
    ) -> None:
        if key in self._rows:
            raise KeyError(f"Two results share the key {key}.")
        values = [None if x is None else float(x) for x in (low, high)]
        if not all(math.isfinite(x) for x in (estimate, *values) if x is not None):
            raise NotEstimableError(f"The data give no finite estimate of {key}.")
        self._rows[key] = Result(float(estimate), values[0], values[1], n, events)

    def add_estimate(
        self, key: str, estimate: "Estimate", *, n: int | None = None, events: int | None = None
    ) -> None:
        self.add(key, estimate.estimate, estimate.low, estimate.high, n=n, events=events)

    def add_median(self, key: str, values: "ArrayLike") -> None:
        """The median with its quartiles, unless there are too few values to hide anyone's."""
        if (n := np.size(values)) >= SMALLEST_GROUP:
            self.add(key, *np.quantile(np.asarray(values), [0.5, 0.25, 0.75]), n=n)

    def add_step(self, step: int, criterion: str, excluded: int, remaining: int) -> None:
        """One step of the flow of participants."""
        key = self.label("flow", step, criterion)
        self.add(f"{key}.excluded", excluded)
        self.add(f"{key}.remaining", remaining)

    def flow(self, group: str = "flow") -> list[tuple[str, float, float]]:
        """Each step's criterion, and the numbers that it excludes and leaves."""
        return [
            (label, self.value(f"{key}.excluded"), self.value(f"{key}.remaining"))
            for key, label in self.members(group)
        ]

    def __getitem__(self, key: str) -> Result:
        return self._rows[key]

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def get(self, key: str) -> Result | None:
        return self._rows.get(key)

    def value(self, key: str) -> float:
        return self._rows[key].estimate

    def label(self, group: str, name: str | int, label: str) -> str:
        """List `name` in a group whose members depend on the data, and return its key."""
        self._labels.setdefault(group, {})[str(name)] = label
        return f"{group}.{name}"

    def members(self, group: str) -> list[tuple[str, str]]:
        """The key and label of everything listed in `group`, in order."""
        return [(f"{group}.{name}", label) for name, label in self._labels.get(group, {}).items()]

    @contextmanager
    def attempt(self, key: str, analysis: str) -> Iterator[None]:
        """Run an analysis whole or not at all: if unsupported, it leaves only its reason."""
        rows, labels = dict(self._rows), {g: dict(names) for g, names in self._labels.items()}
        try:
            yield
        except NotEstimableError as reason:
            self._rows, self._labels = rows, labels
            self.skip(key, analysis, str(reason))

    def skip(self, key: str, analysis: str, reason: str) -> None:
        self.skipped[key] = Skip(analysis, reason)
        logger.info("Skipped: %s. %s", analysis, reason)

    def reason(self, *keys: str) -> str:
        """Why the first skipped one of `keys` was skipped, as a remark for a table."""
        return next(f"Skipped. {self.skipped[key].reason}" for key in keys if key in self.skipped)

    def frame(self) -> pl.DataFrame:
        rows = [(key, *result) for key, result in self._rows.items()]
        return pl.DataFrame(rows, schema=_COLUMNS, orient="row")

    def write(self, path: Path) -> None:
        write_csv(self.frame(), path)


def read_results(path: Path) -> pl.DataFrame:
    return pl.read_csv(path.read_bytes(), schema=_COLUMNS)
