"""How the cohort, the settings, the release and each estimate differ between two runs."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.studies.folder import read_run
from prodromal.pipelines.studies.study_file import KINDS, dotted, validate

# Processors sum in different orders. This is far below the last digit that a report prints.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Change:
    """What `key` was in the first run and is in the second. None is absent or unset."""

    key: str
    before: Any
    after: Any


@dataclass(frozen=True)
class CohortChange:
    """Participants by id. `outcome_changed` is keyed by id too.

    In a survival study an outcome is `event` and `time_days`, so follow-up that only grew longer
    is a change; `event_changed` lists those whose event itself came or went. In other kinds a
    participant has several outcomes, and each column is a list.
    """

    before: int
    after: int
    entered: list[str]
    left: list[str]
    event_changed: list[str]
    outcome_changed: list[Change]


@dataclass(frozen=True)
class RunComparison:
    """Everything that differs. A result is `estimate low high n events`, as in `results.csv`.

    `provenance` covers the release, its source tables and the versions of the software.
    `unchanged` counts the results that agree to within the tolerance of `reproduce`. `main` has
    the keys of the moved estimates that a report leads with. `defaults` has the keys of the changed
    settings that nobody chose: those that came or went with their table, at their default.
    """

    kind: str
    releases: tuple[str, str]
    simulated: bool
    provenance: list[Change]
    settings: list[Change]
    cohort: CohortChange
    moved: list[Change]
    main: list[str]
    only_before: list[str]
    only_after: list[str]
    unchanged: int
    defaults: list[str]


@dataclass(frozen=True)
class _Run:
    kind: str
    simulated: bool
    provenance: dict[str, Any]
    settings: dict[str, Any]
    chosen: set[str]
    outcomes: dict[str, Any]
    results: dict[str, Any]

    @classmethod
    def read(cls, run_dir: str | os.PathLike[str]) -> Self:
        folder = Path(run_dir).expanduser()
        manifest, results, predictions = read_run(folder)
        study = validate(manifest["settings"], str(folder / "manifest.json"))
        try:
            tables = {table.pop("name"): table for table in manifest["source_tables"]}
            provenance = {key: manifest[key] for key in ("release", "data", "versions")}
            if results["estimate"].has_nulls():
                raise ValueError("results.csv has a row without an estimate")
            outcome = study.outcome_columns
            people = predictions.select("participant_id", *outcome).unique(maintain_order=True)
            if "event" not in outcome:
                in_order = pl.col(outcome).sort_by(outcome)
                people = people.group_by("participant_id", maintain_order=True).agg(in_order)
            return cls(
                manifest["kind"],
                manifest["simulated"],
                dict(dotted(provenance | {"source_tables": tables})),
                dict(dotted(manifest["settings"])),
                {key for key, _ in dotted(study.model_dump(exclude_defaults=True))},
                _by_key(people, "participant_id"),
                _by_key(results, "key"),
            )
        except (
            AttributeError,
            KeyError,
            TypeError,
            ValueError,
            pl.exceptions.PolarsError,
        ) as error:
            raise InputError(
                f"{folder} has been changed since it was run ({type(error).__name__}: "
                f"{str(error).splitlines()[0]}). Run the study again."
            ) from None


def compare(run_a: str | os.PathLike[str], run_b: str | os.PathLike[str]) -> RunComparison:
    """Compare the folders of two finished runs. No warehouse is needed, and nothing is written."""
    before, after = _Run.read(run_a), _Run.read(run_b)
    if before.kind != after.kind:
        raise InputError(
            f"{run_a} is a {before.kind} study and {run_b} a {after.kind} study, which have no "
            "estimates in common. Name two runs of one kind."
        )
    outcomes = _changes(before.outcomes, after.outcomes, shared_only=True)
    changed = _changes(before.results, after.results, shared_only=True)
    moved = [change for change in changed if not same(change.before, change.after)]
    settings = _changes(before.settings, after.settings)
    is_main = re.compile(KINDS[after.kind].main_results).fullmatch
    return RunComparison(
        kind=after.kind,
        releases=(before.provenance["release"], after.provenance["release"]),
        simulated=before.simulated or after.simulated,
        provenance=_changes(before.provenance, after.provenance),
        settings=settings,
        cohort=CohortChange(
            before=len(before.outcomes),
            after=len(after.outcomes),
            entered=_only_in(after.outcomes, before.outcomes),
            left=_only_in(before.outcomes, after.outcomes),
            event_changed=[
                c.key for c in outcomes if c.before.get("event") != c.after.get("event")
            ],
            outcome_changed=outcomes,
        ),
        moved=moved,
        main=[c.key for c in moved if is_main(c.key) and c.after["low"] is not None],
        only_before=_only_in(before.results, after.results),
        only_after=_only_in(after.results, before.results),
        unchanged=sum(same(row, after.results.get(key)) for key, row in before.results.items()),
        defaults=[c.key for c in settings if c.key not in before.chosen | after.chosen],
    )


def same(old: Any, new: Any) -> bool:
    """Equality of JSON-like values: floats within the tolerance, all else exactly."""
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old.shape == new.shape and np.allclose(old, new, 0, TOLERANCE, equal_nan=True)
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, float) and isinstance(new, float):
        both_nan = math.isnan(old) and math.isnan(new)
        return both_nan or math.isclose(old, new, rel_tol=0, abs_tol=TOLERANCE)
    return bool(old == new)


def _by_key(frame: pl.DataFrame, key: str) -> dict[str, Any]:
    if frame[key].is_duplicated().any():
        raise ValueError(f"rows with one {key} disagree or repeat")
    return frame.rows_by_key(key, named=True, unique=True)


def _changes(
    before: dict[str, Any], after: dict[str, Any], *, shared_only: bool = False
) -> list[Change]:
    keys = [key for key in before if key in after] if shared_only else before | after
    changes = (Change(key, before.get(key), after.get(key)) for key in keys)
    return [change for change in changes if change.before != change.after]


def _only_in(these: dict[str, Any], others: dict[str, Any]) -> list[str]:
    return [key for key in these if key not in others]
