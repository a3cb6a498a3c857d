"""Writes one download of a simulated study."""

import math
from collections.abc import Iterator, Mapping
from datetime import date
from numbers import Integral
from os import PathLike
from pathlib import Path

from prodromal import __version__
from prodromal.errors import InputError
from prodromal.pipelines.simulate import clinical, cognition, enrolment, fluids, folder, imaging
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


def simulate(
    directory: str | PathLike[str],
    *,
    participants: int = DEFAULT_PARTICIPANTS,
    seed: int = 0,
    as_of: date | str | None = None,
    effects: Mapping[str, float] | None = None,
) -> list[Path]:
    """Write a simulated ADNI download, and return its files: the tables, then SIMULATED.json.

    `participants` counts everyone screened by October 2026, screen failures included. Calls that
    differ only in `as_of` give downloads of the same study on different days. `effects` changes
    entries of `DEFAULT_EFFECTS`. The folder must be new, empty or hold only an earlier
    simulation, which is replaced.
    """
    if not isinstance(participants, Integral) or not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(
            f"participants is {participants!r} but must be a whole number from 1 to "
            f"{MAX_PARTICIPANTS:,}. ADNI's own size is about {DEFAULT_PARTICIPANTS:,}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed is {seed!r} but must be a whole number, 0 or more.")
    day, planted = _download_day(as_of), resolve_effects(effects or {})
    truth = {
        "prodromal": __version__,
        "participants": int(participants),
        "seed": int(seed),
        "as_of": day.isoformat(),
        "effects": planted,
        "meanings": MEANINGS,
    }
    directory = Path(directory)
    names: set[str] = set()
    try:
        with folder.replacing(directory, truth) as staging:
            for batch in _batches(participants, seed, day, planted):
                for table, rows in (pair for writer in WRITERS for pair in writer(batch)):
                    if rows.is_empty():
                        continue
                    name = file_name(table, day)
                    with (staging / name).open("ab") as file:
                        rows.write_csv(file, include_header=name not in names, quote_style="always")
                    names.add(name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {directory}: {error.strerror or error}. "
            "Choose a folder that you can write to and that has room."
        ) from error
    return [directory / name for name in (*sorted(names), folder.TRUTH_FILE)]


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
