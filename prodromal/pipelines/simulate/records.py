"""Turns visits into the rows of a table as they stood on the day of a download.

The whole study is drawn up to its last day and then cut at `as_of`. Nothing that is drawn may
depend on `as_of`, in number or in order, or two downloads would stop being the same study.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.course import SEVERITIES, Array
from prodromal.pipelines.simulate.protocol import (
    ADNI1,
    ADNI2,
    BASELINE,
    EARLY_MRI,
    SCREENING,
    SCREENING_MRI,
    TEAM,
    day_number,
)

Tables = Iterator[tuple[str, pl.DataFrame]]
Cells = dict[str, Any]

MONTH, PHASE = pl.col("month"), pl.col("phase")
ATTENDED = pl.col("done") & ~MONTH.is_in([SCREENING_MRI, EARLY_MRI])
# Baseline is spread over two visits: some tests are given at screening, the others weeks later.
FROM_SCREENING = ATTENDED & (MONTH != BASELINE)
FROM_BASELINE = ATTENDED & (MONTH != SCREENING)
NOT_TEAM = PHASE != TEAM
IDS_PER_BATCH = 100_000


def stream(seed: int, batch: int, name: str) -> np.random.Generator:
    """Independent random numbers for each table, so that none disturbs another."""
    return np.random.default_rng([seed, batch, zlib.crc32(name.encode())])


def only(where: Array, values: Any, otherwise: Any = None) -> pl.Expr:
    """A column that holds `values` where `where` is true."""
    return pl.when(pl.Series(where)).then(_column(values)).otherwise(_column(otherwise))


def as_date(days: Array) -> pl.Expr:
    """Day numbers as a column of dates."""
    return pl.lit(pl.Series(days.astype(np.int32))).cast(pl.Date)


def _column(values: Any) -> pl.Expr:
    if isinstance(values, np.ndarray):
        return pl.lit(pl.Series(values.astype(np.int8) if values.dtype == bool else values))
    return values if isinstance(values, pl.Expr) else pl.lit(values)


@dataclass(frozen=True)
class Records:
    """The rows of one table, in order of data entry, and ways to draw their values."""

    frame: pl.DataFrame
    as_of: date
    rng: np.random.Generator

    def __getitem__(self, name: str) -> Array:
        return self.frame[name].to_numpy()

    def noise(self, sd: float | Array = 1.0) -> Array:
        """A normal error for each row."""
        return sd * self.rng.normal(size=self.frame.height)

    def trait(self, sd: float = 1.0) -> Array:
        """A normal value that stays with a person from visit to visit."""
        person = self["person"]
        values: Array = self.rng.normal(0, sd, person.max(initial=0) + 1)[person]
        return values

    def chance(self, probability: float | Array) -> Array:
        """True in about this share of rows."""
        return self.rng.random(self.frame.height) < probability

    def pick(self, shares: Mapping[Any, float], per_person: bool = False) -> pl.Expr:
        """One of the keys for each row, in the given shares."""
        person = self["person"] if per_person else np.arange(self.frame.height)
        lots = self.rng.choice(len(shares), person.max(initial=0) + 1, p=list(shares.values()))
        return pl.lit(pl.Series(list(shares)).gather(lots[person]))

    def level(self, means: Sequence[float], ability: float | Array = 0.0) -> Array:
        """The expected score, given its means at severities 0, 1, 2, 3 and 5."""
        expected: Array = np.interp(self["severity"] - ability, SEVERITIES, means)
        return expected

    def score(self, expected: Array, sd: float | Array, maximum: int, minimum: int = 0) -> Array:
        """A whole-number score around its expected value."""
        return (expected + self.noise(sd)).round().clip(minimum, maximum).astype(np.int16)

    def with_gaps(self, values: Any, share: float = 0.004) -> pl.Expr:
        """Lose a few values: -1 in ADNI1, -4 in ADNIGO and ADNI2, then an empty cell."""
        code = pl.when(PHASE == ADNI1).then(-1).when(PHASE <= ADNI2).then(-4)
        return only(self.chance(share), code, values)

    def mistyped(self, values: Any, impossible: float) -> pl.Expr:
        """An impossible value in every 2,000th row entered, so never in a small table."""
        return only(np.arange(self.frame.height) % 2000 == 1999, impossible, values)

    def table(self, *columns: str | Cells) -> pl.DataFrame:
        """The rows that a download held. A string names identifiers, separated by spaces."""
        cells: Cells = {}
        for part in columns:
            cells |= (
                {name: pl.col(name) for name in part.split()} if isinstance(part, str) else part
            )
        cells |= {"update_stamp": pl.col("update_stamp"), "SIMULATED": 1}
        table = self.frame.select(_column(values).alias(name) for name, values in cells.items())
        return table.filter(self.frame["released"])

    def form(self, cells: Cells, dated_by: str = "VISDATE") -> pl.DataFrame:
        """A case report form, with the identifiers of its day around `cells`."""
        undated = self.chance(0.01)
        if self.as_of >= layouts.DATED_NAMES:
            return self.table(
                "PHASE PTID RID VISCODE VISCODE2",
                {dated_by: only(~undated, pl.col("date"))} | cells,
                "ID SITEID USERDATE USERDATE2",
            )
        # After ADNI1, old forms left their date to REGISTRY.
        undated |= (self["phase"] > ADNI1) & (dated_by == "VISDATE")
        return self.table(
            {"Phase": pl.col("PHASE")},
            "ID RID SITEID VISCODE VISCODE2 USERDATE USERDATE2",
            {"EXAMDATE": only(~undated, pl.col("date"))} | cells,
        )


@dataclass(frozen=True)
class Batch:
    """Up to one ADNI's worth of people, and the settings of the download."""

    visits: pl.DataFrame
    number: int
    seed: int
    as_of: date
    effects: Mapping[str, float]

    def records(
        self,
        name: str,
        where: pl.Expr,
        *,
        share: float | pl.Expr = 0.99,
        on: pl.Expr | None = None,
        within: int = 0,
        lag: tuple[int, int] = (1, 30),
        repeats: float = 0.0,
    ) -> Records:
        """Rows for `share` of the visits in `where`, and a second row for `repeats` of those.

        Each is dated up to `within` days after `on` (by default the visit), and reaches the
        database `lag` days later.
        """
        rng = stream(self.seed, self.number, name)
        frame = self.visits.filter(where)
        frame = frame.filter(pl.lit(pl.Series(rng.random(frame.height))) < share)
        delay = pl.Series(rng.integers(0, within + 1, frame.height))
        frame = frame.with_columns(day=(pl.col("day") if on is None else on) + delay)
        frame = pl.concat([frame, frame.filter(rng.random(frame.height) < repeats)])

        entered = frame["day"].to_numpy() + rng.integers(*lag, frame.height, endpoint=True)
        edited = entered + rng.integers(30, 900, frame.height)
        revised = rng.random(frame.height) < 0.01
        today = day_number(self.as_of)
        frame = frame.with_columns(
            # Until it is corrected, a form that is revised later overstates the impairment.
            severity=pl.col("severity") + 0.4 * pl.Series(revised & (edited > today)),
            date=pl.col("day").cast(pl.Date),
            USERDATE=as_date(entered),
            USERDATE2=only(revised & (edited <= today), as_date(edited)),
            released=pl.Series(entered <= today)
            & ~(pl.col("withdrawn") & (self.as_of >= layouts.SITE_WITHDRAWN)),
        )
        midnight = " 00:00:00" if self.as_of >= layouts.DATED_NAMES else " 00:00:00.0"
        frame = frame.sort("USERDATE", maintain_order=True).with_columns(
            ID=pl.int_range(1, pl.len() + 1) + self.number * IDS_PER_BATCH,
            update_stamp=pl.coalesce("USERDATE2", "USERDATE").cast(pl.String) + midnight,
        )
        return Records(frame, self.as_of, rng)
