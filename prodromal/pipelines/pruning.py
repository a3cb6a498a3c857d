"""Deletes old releases, and erases withdrawn participants from the stored source files."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.ingest.loading import open_as_saved, raw_participant_ids, renamed_header
from prodromal.pipelines.ingest.readers import write_erased
from prodromal.pipelines.ingest.text_table import FIELDS, LINE
from prodromal.pipelines.manifest import Manifest, SourceFile
from prodromal.pipelines.publishing import Draft, changing, flush
from prodromal.pipelines.quoting import source_relation
from prodromal.pipelines.warehouse import ERASED, Warehouse
from prodromal.schemas.cells import read_cells
from prodromal.schemas.contracts import HOUSEHOLD_KEY, SIMULATED, Source, load_source
from prodromal.schemas.survey_checking import identities, row_keys
from prodromal.schemas.surveys import matches


@dataclass(frozen=True)
class Pruning:
    """What a prune would do."""

    releases: list[Manifest]
    # The release of each recorded run that could no longer be reproduced, by its folder.
    runs: dict[Path, str]
    erased_participants: list[str]

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to do."""
        return not (self.releases or self.erased_participants)


def _holds_any(warehouse: Warehouse, release: Manifest, people: Collection[str]) -> bool:
    tables = [source_relation(name) for name, table in release.tables.items() if table.header]
    everyone = " union ".join(f"select participant_id from {t}" for t in (*tables, "quarantine"))
    with warehouse.connect(release.id) as connection:
        return any(person in people for (person,) in connection.sql(everyone).fetchall())


def plan_pruning(warehouse: Warehouse, keep: int | None, erase_withdrawn: bool) -> Pruning:
    """Keep the `keep` newest releases (all, if None), the current one among them.

    To erase withdrawn people, every release that holds their rows has to go as well.
    """
    current = warehouse.release()
    others = [release for release in warehouse.releases() if release.id != current.id]
    people = current.withdrawn if erase_withdrawn else {}
    too_old = 0 if keep is None else len(others) - (keep - 1)
    doomed = [
        release
        for position, release in enumerate(others)
        if position < too_old or (people and _holds_any(warehouse, release, people))
    ]
    ids = {release.id for release in doomed}
    runs = {folder: used for folder, used in warehouse.recorded_runs().items() if used in ids}
    return Pruning(doomed, runs, list(people))


def _theirs(
    text: pl.DataFrame, name: str, source: Source, people: list[str]
) -> tuple[pl.Series, list[str]]:
    """Which rows are the people's, and the columns that say so."""
    owners = raw_participant_ids(text)
    if name in source.contracts:
        (ids,) = read_cells(text, source.contracts[name].columns[:1])
        owners = ids.values.cast(pl.String).fill_null(owners)
    naming = (header for header in text.columns if raw_participant_ids(text[[header]]).count())
    kept = [source.id_header] if source.id_header in text.columns else [*islice(naming, 1)]
    return owners.is_in(people).fill_null(False), kept


def _theirs_in_survey(
    text: pl.DataFrame, name: str, source: Source, people: list[str]
) -> tuple[pl.Series, list[str]]:
    """The same in a survey. In a table of households, `people` are households' keys."""
    assert source.survey
    keys = list(row_keys(source.survey, source.survey.parts[name], text.columns).values())
    kept = [header for header in text.columns if matches(header, [*source.survey.keys, SIMULATED])]
    return identities(text, keys).is_in(people).fill_null(False), kept


def _empty_households(warehouse: Warehouse, release: Manifest, name: str) -> list[str]:
    """The keys of the rows in a table of households that have no participant left."""
    with warehouse.connect(release.id) as connection:
        keys = connection.sql(
            f"select {HOUSEHOLD_KEY} from {source_relation(name)} where source_line in "
            "(select line from set_aside where source_table = ? and reason = 'Joins to nobody')",
            params=[name],
        )
        return [key for (key,) in keys.fetchall()]


def _erase_everywhere(draft: Draft, people: list[str]) -> None:
    warehouse = draft.warehouse
    stored = {
        table.file.sha256: (release, name)
        for release in warehouse.releases()
        for name, table in release.tables.items()
        if table.header
    }
    for release, name in stored.values():
        source, whose = load_source(release.source, release.description), people
        if source.survey and name not in source.contracts:
            continue  # A codebook.
        if source.survey and source.survey.parts[name].table.key:
            whose = _empty_households(warehouse, release, name)
        _erase(draft, release.files[name], name, source, whose)


def _erase(draft: Draft, file: SourceFile, name: str, source: Source, people: list[str]) -> None:
    """Blank the people's rows but for the id, which keeps every count and line number."""
    path = draft.warehouse.stored(file)
    # The erased table keeps the file's own header, so that a rename applies to it only once.
    table = open_as_saved(path, file, source)
    rows = table.rows(range(len(table.header)))
    headers = renamed_header(table, file)
    positions = {header: str(position) for position, header in enumerate(headers) if header}
    text = pl.DataFrame({header: rows[position] for header, position in positions.items()})
    find = _theirs_in_survey if source.survey else _theirs
    theirs, kept = find(text, name, source, people)
    # A malformed line could be anyone's, and the rewritten table keeps none of its text.
    if not theirs.any() and (path.suffix == ERASED or not rows[FIELDS].count()):
        return
    cells = pl.exclude(LINE, FIELDS, *(positions[header] for header in kept))
    draft_path = draft.scratch / "erased"
    write_erased(table, rows.with_columns(pl.when(~theirs).then(cells).name.keep()), draft_path)
    flush(draft_path)
    draft_path.replace(path.with_suffix(ERASED))
    path.with_suffix("").unlink(missing_ok=True)


def prune(warehouse: Warehouse, pruning: Pruning) -> None:
    """Carry out a plan that the user has agreed to."""
    with changing(warehouse) as draft:
        current = warehouse.release()
        doomed = {release.id for release in pruning.releases}
        if current.id in doomed or not current.withdrawn.keys() >= {*pruning.erased_participants}:
            raise InputError("An ingest has changed the warehouse meanwhile. Run prune again.")
        for release in warehouse.releases():
            if release.id in doomed:
                draft.discard_release(release.id)
        if pruning.erased_participants:
            _erase_everywhere(draft, pruning.erased_participants)
