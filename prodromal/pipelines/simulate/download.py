"""Writes one download of a simulated study."""

import math
from collections.abc import Iterator, Mapping
from datetime import date
from numbers import Integral
from os import PathLike
from pathlib import Path

from prodromal import __version__
from prodromal.errors import InputError
from prodromal.pipelines.simulate import (
    clinical,
    cognition,
    enrolment,
    fluids,
    folder,
    imaging,
    mhas,
)
from prodromal.pipelines.simulate.course import draw_people
from prodromal.pipelines.simulate.effects import MEANINGS, resolve_effects
from prodromal.pipelines.simulate.layouts import FIRST_DOWNLOAD, file_name
from prodromal.pipelines.simulate.protocol import DEFAULT_PARTICIPANTS, LAST_DAY, recruit, schedule
from prodromal.pipelines.simulate.records import Batch, stream

DEFAULT_AS_OF = date(2026, 10, 6)
MAX_PARTICIPANTS = 1_000_000
WRITERS = (
    *(enrolment.roster, enrolment.demographics, enrolment.genotypes),
    *(enrolment.adverse_events, enrolment.dispositions),
    *(clinical.diagnoses, clinical.cdr, clinical.faq, clinical.ecog),
    *(cognition.mmse, cognition.adas, cognition.moca, cognition.battery, cognition.composites),
    *(imaging.mri, imaging.amyloid_pet, imaging.tau_pet, imaging.fdg_pet),
    *(fluids.csf, fluids.plasma),
)
# Each source's default and greatest number of participants.
_SIZES = {
    "adni": (DEFAULT_PARTICIPANTS, MAX_PARTICIPANTS),
    "mhas": (mhas.DEFAULT_RESPONDENTS, mhas.MAX_RESPONDENTS),
}


def simulate(
    directory: str | PathLike[str],
    *,
    source: str = "adni",
    participants: int | None = None,
    seed: int = 0,
    as_of: date | str | None = None,
    effects: Mapping[str, float] | None = None,
) -> list[Path]:
    """Write a simulated download, and return its files: the tables, then SIMULATED.json.

    For `adni`, `participants` counts everyone screened by October 2026, screen failures included.
    Calls that differ only in `as_of` give downloads of the same study on different days. `effects`
    changes entries of `DEFAULT_EFFECTS`.

    For `mhas`, `participants` counts the survey's respondents, of whom two in five are tested, and
    `effects` changes entries of `DOMAIN_EFFECTS`.

    The folder must be new, empty or hold only an earlier simulation, which is replaced.
    """
    if source not in _SIZES:
        raise InputError(f"source is {source!r}, but only {' and '.join(_SIZES)} can be simulated.")
    usual, most = _SIZES[source]
    size = usual if participants is None else participants
    if not isinstance(size, Integral) or not 1 <= size <= most:
        raise InputError(
            f"participants is {participants!r} but must be a whole number from 1 to {most:,}. The "
            f"default is {usual:,}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed is {seed!r} but must be a whole number, 0 or more.")
    truth = {
        "prodromal": __version__,
        "source": source,
        "participants": int(size),
        "seed": int(seed),
    }
    if source == "adni":
        day, planted = _download_day(as_of), resolve_effects(effects or {})
        truth |= {"as_of": day.isoformat(), "effects": planted, "meanings": MEANINGS}
    elif as_of is None:
        truth["effects"] = planted = mhas.resolve_domain_effects(effects or {})
    else:
        raise InputError("as_of applies only to adni: the simulated survey is one wave.")
    directory = Path(directory).expanduser()
    try:
        with folder.replacing(directory, truth) as staging:
            if source == "adni":
                _write_adni(staging, size, seed, day, planted)
            else:
                mhas.write_survey(staging, size, seed, planted)
            names = sorted(path.name for path in staging.iterdir())
    except OSError as error:
        raise InputError(
            f"Cannot write to {directory}: {error.strerror or error}. "
            "Choose a folder that you can write to and that has room."
        ) from error
    return [directory / name for name in (*names, folder.TRUTH_FILE)]


def _write_adni(
    staging: Path, participants: int, seed: int, day: date, effects: Mapping[str, float]
) -> None:
    for batch in _batches(participants, seed, day, effects):
        for table, rows in (pair for writer in WRITERS for pair in writer(batch)):
            if not rows.is_empty():
                with (staging / file_name(table, day)).open("ab") as file:
                    rows.write_csv(file, include_header=not file.tell(), quote_style="always")


def _download_day(as_of: date | str | None) -> date:
    expectation = f"must be a date from {FIRST_DOWNLOAD} to {LAST_DAY}, written as YYYY-MM-DD"
    try:
        day = date.fromisoformat(as_of) if isinstance(as_of, str) else as_of or DEFAULT_AS_OF
    except ValueError:
        raise InputError(f"as_of is {as_of!r} but {expectation}.") from None
    day = date(day.year, day.month, day.day)
    if not FIRST_DOWNLOAD <= day <= LAST_DAY:
        raise InputError(f"as_of is {day} but {expectation}.")
    return day


def _batches(
    participants: int, seed: int, as_of: date, effects: Mapping[str, float]
) -> Iterator[Batch]:
    """Equal batches no larger than ADNI, which bounds memory and keeps RIDs in their ranges."""
    count = math.ceil(participants / DEFAULT_PARTICIPANTS)
    for number in range(count):
        recruits = recruit((participants + number) // count, number, stream(seed, number, "sites"))
        people = draw_people(recruits, effects, stream(seed, number, "course"))
        visits = schedule(people, effects, stream(seed, number, "visits"))
        yield Batch(visits, number, seed, as_of, effects)
