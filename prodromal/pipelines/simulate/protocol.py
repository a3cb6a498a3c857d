"""Who is screened in which phase, and which of their visits take place."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from prodromal.pipelines.simulate.course import CN, MCI, Columns, markers, severity

YEAR = 365.25
MONTH = YEAR / 12
LAST_DAY = date(2030, 12, 31)
LONGEST_DELAY = 45
# Each further ADNI's worth of people takes the same RIDs plus a multiple of this.
RID_STRIDE = 20_000
WITHDRAWN_SITE = 381
SITES = (*range(2, 170, 3), 941, WITHDRAWN_SITE)


class Phase(NamedTuple):
    """One funding period. Counts are of CN, MCI and dementia at the default size."""

    name: str
    first_rid: int
    opens: date
    recruits_until: date
    enrolled: tuple[int, int, int]
    failed: tuple[int, int, int]
    mean_age: float
    female_share: float


PHASES = (
    Phase("ADNI1", 2, date(2005, 9, 1), date(2007, 9, 1), (230, 400, 190), (70, 320, 130), 75, 0.5),
    Phase("ADNIGO", 2000, date(2009, 10, 1), date(2011, 2, 1), (0, 130, 0), (20, 200, 0), 70, 0.58),
    Phase(
        "ADNI2", 4000, date(2011, 3, 1), date(2013, 9, 1), (295, 320, 150), (80, 310, 80), 72, 0.55
    ),
    Phase(
        "ADNI3", 6000, date(2017, 1, 1), date(2020, 3, 1), (440, 220, 75), (110, 190, 40), 70, 0.61
    ),
    Phase(
        "ADNI4", 10000, date(2023, 7, 1), date(2026, 8, 1), (420, 290, 70), (220, 110, 20), 68, 0.67
    ),
    Phase("TEAM", 12000, date(2026, 2, 1), date(2026, 9, 1), (30, 0, 0), (0, 0, 0), 68, 0.67),
)
ADNI1, ADNIGO, ADNI2, ADNI3, ADNI4, TEAM = range(len(PHASES))
DEFAULT_PARTICIPANTS = sum(sum(phase.enrolled + phase.failed) for phase in PHASES)

# Months from baseline of every visit that anyone can have; the two before it are only labels.
SCREENING, SCREENING_MRI, BASELINE, EARLY_MRI = -2, -1, 0, 3
MONTHS = np.array([SCREENING, SCREENING_MRI, BASELINE, EARLY_MRI, 6, 12, 18, *range(24, 312, 12)])


def day_number(day: date) -> int:
    """Days since 1970, which is how Polars stores a date."""
    return (day - date(1970, 1, 1)).days


def recruit(count: int, batch: int, rng: np.random.Generator) -> Columns:
    """Share `count` people among phases and stages in ADNI's proportions."""
    cells = np.array([(phase.enrolled, phase.failed) for phase in PHASES])
    places = (np.arange(count) + 0.5) / count * cells.sum()
    cell = np.searchsorted(cells.cumsum(), places, side="right")
    phase, failed, stage = np.unravel_index(cell, cells.shape)

    opens = np.array([day_number(each.opens) for each in PHASES])[phase]
    closes = np.array([day_number(each.recruits_until) for each in PHASES])[phase]
    screened = rng.integers(opens, closes)
    # RIDs are handed out in order of screening within a phase.
    place = np.lexsort((screened, phase)).argsort() - np.searchsorted(phase, phase)
    rid = np.array([each.first_rid for each in PHASES])[phase] + place + batch * RID_STRIDE

    # The withdrawn site joined in ADNI3 and screened about 60 people in ADNI4.
    joins_late = rng.random(count) < np.select([phase == ADNI3, phase == ADNI4], [0.01, 0.06])
    site = np.where(joins_late, len(SITES) - 1, rng.integers(len(SITES) - 1, size=count))
    has_ecog = (phase >= ADNIGO) & (phase <= ADNI3) & (failed == 0)
    return {
        "rid": rid,
        "site": site,
        "withdrawn": joins_late & (rid >= 10_000) & (rid < 11_000),
        "entry_phase": phase,
        "stage": stage,
        "failed": failed == 1,
        "screened": screened,
        "mean_age": np.array([each.mean_age for each in PHASES])[phase],
        "female_share": np.array([each.female_share for each in PHASES])[phase],
        "ecog_available": has_ecog & (rng.random(count) < 0.96),
    }


def schedule(
    people: Columns, effects: Mapping[str, float], rng: np.random.Generator
) -> pl.DataFrame:
    """One row per visit due, missed ones too, with the person's traits and state on that day."""
    each = {name: values[:, None] for name, values in people.items()}
    entry_phase, shape = each["entry_phase"], (len(people["rid"]), len(MONTHS))
    wait = rng.integers(10, 60, (shape[0], 1))
    after_baseline = MONTHS * MONTH + (MONTHS > 0) * rng.normal(5, 15, shape).clip(-35, 35)
    offset = np.where(MONTHS < 0, (1 + MONTHS / 2) * wait, wait + after_baseline).astype(int)
    day, years = each["screened"] + offset, offset / YEAR
    level = severity(each, years)

    openings = [day_number(phase.opens) for phase in PHASES[:TEAM]]
    current = np.maximum(np.searchsorted(openings, day, side="right") - 1, entry_phase)
    phase = np.where(MONTHS < 12, entry_phase, current)
    rolls_over = np.diff(phase, prepend=entry_phase) > 0

    due = np.select(
        [np.isin(MONTHS, (SCREENING_MRI, EARLY_MRI)), MONTHS == 6, MONTHS == 18],
        [
            np.isin(entry_phase, (ADNIGO, ADNI2)),
            entry_phase <= ADNI2,
            (entry_phase == ADNI1) & (each["stage"] == MCI),
        ],
        default=True,
    )
    # From ADNI3 on, many of the unimpaired are seen every other year.
    biennial = (each["stage"] == CN) & (rng.random((shape[0], 1)) < 0.6)
    due &= ~(biennial & (phase >= ADNI3) & (MONTHS % 24 == 12) & ~rolls_over)
    due &= (MONTHS == SCREENING) | ~(each["failed"] | (entry_phase == TEAM))

    # People leave at a rate that grows with severity, and more of them when a phase ends.
    exposure = 0.045 * np.diff(years, prepend=0) + 0.09 * rolls_over
    hazard = exposure * np.exp(effects["dropout"] * np.roll(level, 1, axis=1)) * (MONTHS > 0)
    left = hazard.cumsum(axis=1) > rng.exponential(size=(shape[0], 1))
    # Scans and diagnoses trail their visit, so nobody attends in the last weeks of life.
    died_on = people["screened"] + (people["death_at"].clip(0.35, 99) * YEAR).astype(int)
    dead = day + LONGEST_DELAY >= died_on[:, None]
    due &= ~left & ~dead & (day <= day_number(LAST_DAY))
    missed = (MONTHS > 0) & (rng.random(shape) < 0.05 + 0.02 * level)

    left_on = np.where(left, day, 10**6).min(axis=1)
    person, slot = np.nonzero(due)
    rows = {name: values[person] for name, values in people.items()}
    visits = pl.DataFrame(
        rows
        | markers(rows, years[due])
        | {
            "person": person,
            "born": (rows["screened"] - rows["age"] * YEAR).astype(int),
            "month": MONTHS[slot],
            "phase": phase[due],
            "day": day[due],
            "done": ~missed[due],
            "left_on": left_on[person],
            "died_on": died_on[person],
        }
    )
    return _label(visits)


def _label(visits: pl.DataFrame) -> pl.DataFrame:
    """Add ADNI's identifiers and both visit codes."""
    month, phase = pl.col("month"), pl.col("phase")
    rollover = phase != pl.col("entry_phase")
    # Years in this phase: a rollover's first visit is year 0, whatever their month.
    year = (month - pl.when(rollover).then(month.min().over("rid", "phase")).otherwise(0)) // 12
    translated = month.replace_strict(
        {SCREENING: "sc", SCREENING_MRI: "scmri", BASELINE: "bl"},
        default="m" + month.cast(pl.String).str.zfill(2),
    )
    adni2 = month.replace_strict(
        {SCREENING: "v01", SCREENING_MRI: "v02", BASELINE: "v03", EARLY_MRI: "v04", 6: "v05"},
        default=pl.when(year == 0).then(pl.lit("v06")).otherwise(pl.format("v{}1", year)),
    )
    prefix = pl.when(phase == ADNI4).then(pl.lit("4_")).otherwise(pl.lit(""))
    code = (
        pl.when(phase == ADNI2)
        .then(adni2)
        .when((phase < ADNI2) | (month <= BASELINE))
        .then(prefix + translated)
        .when(year == 0)
        .then(prefix + "init")
        .when(phase == ADNI3)
        .then(pl.format("y{}", year))
        .otherwise(pl.format("4_m{}", 12 * year))
    )
    marked_failed = pl.col("failed") & (phase == ADNI1)
    site = pl.col("site").replace_strict(dict(enumerate(SITES))).cast(pl.String).str.zfill(3)
    return visits.with_columns(
        PHASE=phase.replace_strict({index: each.name for index, each in enumerate(PHASES)}),
        PTID=site + "_S_" + pl.col("rid").cast(pl.String).str.zfill(4),
        RID="rid",
        SITEID=pl.col("site") + 1,
        VISCODE=pl.when(marked_failed).then(pl.lit("f")).otherwise(code),
        VISCODE2=pl.when(marked_failed).then(pl.lit("f")).otherwise(translated),
        year=year,
        opens_phase=month == month.min().over("rid", "phase"),
        last=month == month.filter("done").max().over("rid"),
    )
