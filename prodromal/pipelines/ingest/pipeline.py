"""The steps of an ingest, in order: find, choose, check, compare, build, publish."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import duckdb

from prodromal.errors import IngestRefusedError, InputError, abridged, near_matches
from prodromal.pipelines.ingest.building import Plan, build_release
from prodromal.pipelines.ingest.choosing import Choice, Offer, choose, signature
from prodromal.pipelines.ingest.codebook import CODEBOOK, with_codebook
from prodromal.pipelines.ingest.discovery import discover
from prodromal.pipelines.ingest.identity import release_id
from prodromal.pipelines.ingest.loading import Loaded, TableRefusedError, load_table
from prodromal.pipelines.ingest.own_views import read_own_views
from prodromal.pipelines.ingest.succession import Succession, next_files, withdrawn_by_study
from prodromal.pipelines.ingest.summary import Status, Summary, summarise
from prodromal.pipelines.ingest.text_table import normal
from prodromal.pipelines.manifest import Manifest, SourceFile
from prodromal.pipelines.publishing import Draft, changing, trying
from prodromal.pipelines.warehouse import ERASED, Warehouse
from prodromal.schemas.contracts import Source, find_source, load_source

Location = str | os.PathLike[str]


def _load(
    source: Source, files: Mapping[str, SourceFile], paths: Mapping[str, Path], problems: list[str]
) -> dict[str, Loaded]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        futures = {
            name: pool.submit(load_table, paths[name], files[name], name, source)
            for name in sorted(files, key=lambda name: -paths[name].stat().st_size)
        }
    tables = {}
    for name in files:
        try:
            tables[name] = futures[name].result()
        except TableRefusedError as refusal:
            problems += refusal.args
    return tables


def _load_all(
    source: Source, files: Mapping[str, SourceFile], paths: Mapping[str, Path], problems: list[str]
) -> dict[str, Loaded]:
    """Check every table, so that all the problems of a download are listed at once."""
    book = {name: file for name, file in files.items() if source.survey and name in CODEBOOK}
    tables = _load(source, book, paths, problems)
    source = with_codebook(source, tables, problems)
    if book and problems:
        raise IngestRefusedError(problems)
    tables |= _load(source, {n: f for n, f in files.items() if n not in book}, paths, problems)
    tables = dict(sorted(tables.items()))
    real = [table.file.name for table in tables.values() if table.contract and not table.simulated]
    simulated = [table.file.name for table in tables.values() if table.simulated]
    if real and simulated:
        problems.append(
            f"{simulated[0]} holds simulated data and {real[0]} does not. Keep simulated data in a "
            "warehouse of their own."
        )
    return tables


def _idle_renames(offered: list[Loaded]) -> list[str]:
    """A --rename that changes nothing is mistyped, and its column would go unread."""
    names = {name for table in offered for name in table.header}
    renames = {old: new for table in offered for old, new in table.file.rename.items()}
    return [
        f"--rename {old}={new}: no file has a column {old}.{near_matches(normal(old), names)}"
        for old, new in renames.items()
        if normal(new) not in names
    ]


def _build(
    draft: Draft, plan: Plan, offers: Iterable[Offer], check: bool
) -> tuple[Manifest, list[str]]:
    """Build the database, and meanwhile copy the files that are to be stored."""
    offers = list(offers)
    with ThreadPoolExecutor(1) as pool:
        copies = [] if check else [pool.submit(draft.keep, o.path, o.hash()) for o in offers]
        manifest, notes = build_release(plan, draft.database)
    for copy in copies:
        copy.result()
    if moving := [o.file.name for o in offers if signature(o.path) != o.signature]:
        raise IngestRefusedError(
            [f"{name} changed while it was being read. Wait until it is whole." for name in moving]
        )
    return manifest, [*(note for table in plan.tables.values() for note in table.notes), *notes]


def _source(given: Location | None, current: Manifest | None, warehouse: Warehouse) -> Source:
    if current and not given:
        return load_source(current.source, current.description)
    source = find_source(os.fspath(given or "adni"))
    if current and current.source != source.name:
        raise InputError(
            f"{warehouse.path} holds the {current.source} source, and a warehouse holds only one. "
            f"Give the {source.name} data their own with --warehouse."
        )
    before = current and load_source(current.source, current.description).survey
    if before and source.survey and before.person != source.survey.person:
        raise InputError(
            f"{warehouse.path} knows a person by {' + '.join(before.person)}, and {given} would "
            "change everyone's id. Start another warehouse with --warehouse."
        )
    return source


def _choose(
    paths: list[Path], source: Source, rename: Mapping[str, str], draft: Draft, is_first: bool
) -> Choice:
    problems: list[str] = []
    choice = choose(discover(paths, draft.scratch, draft.warehouse.path, problems), source, rename)
    choice.problems[:0] = problems
    known = source.contracts.keys() & choice.offers
    if not choice.problems and not (known if is_first else choice.offers):
        advice = (
            "ADNI's are known by their file names (DXSUM, CDR, MMSE, ...); for another cohort's "
            "table, use --source visits, and for a survey, --source mhas, nhanes or a folder."
        )
        if source.survey:
            names = [contract.names[0] for contract in source.contracts.values()]
            advice = f"They are known by their file names: {abridged(names)}."
        choice.problems.append(
            f"No table of the {source.name} source is in {', '.join(map(str, paths))}. {advice}"
        )
    return choice


def _ingest(
    draft: Draft,
    choice: Choice,
    current: Manifest | None,
    *,
    check: bool = False,
    allow_older: bool = False,
    allow_partial: bool = False,
) -> Summary:
    warehouse, source, problems = draft.warehouse, choice.source, choice.problems
    incoming = {name: offer.file for name, offer in choice.offers.items()}
    files = next_files(source, current.files if current else {}, incoming)
    own_views = read_own_views(warehouse.views)
    identify = partial(release_id, files, own_views=own_views, description=source.description)
    if current and not problems and identify(current.withdrawn) == current.id:
        return summarise("unchanged", current, current, incoming, choice.notes)

    offers = {name: offer for name, offer in choice.offers.items() if name in files}
    choice.notes += [
        f"{file.name} is not used: another file holds a newer layout of that table."
        for name, file in incoming.items()
        if name not in files
    ]
    paths = {
        name: offers[name].path if name in offers else warehouse.stored(file)
        for name, file in files.items()
    }
    tables = _load_all(source, files, paths, problems)
    if offers.keys() <= tables.keys():
        problems += _idle_renames([tables[name] for name in offers])
    with ExitStack() as stack:
        withdrawn, succession = {}, None
        if current:
            connection = stack.enter_context(warehouse.connect(current.id))
            succession = Succession(source, tables, offers, current, connection)
            withdrawn = succession.withdrawn()
            erased = [name for name in tables if paths[name].suffix == ERASED]
            problems += succession.erased(withdrawn, erased)
            problems += [] if allow_older else succession.older()
            problems += [] if allow_partial else succession.partial()
        if problems:
            raise IngestRefusedError(problems)

        if source.survey:
            from prodromal.pipelines.ingest.households import without_empty_households

            tables = without_empty_households(source.survey, tables)
        withdrawn = dict(sorted((withdrawn | withdrawn_by_study(source, tables.values())).items()))
        plan = Plan(identify(withdrawn), source, tables, withdrawn, own_views)
        manifest, notes = _build(draft, plan, offers.values(), check)
        if succession and not allow_partial:
            with duckdb.connect(draft.database, read_only=True) as built:
                if problems := succession.emptied(built):
                    raise IngestRefusedError(problems)
    if not check:
        draft.publish(manifest)
    status: Status = "checked" if check else "published"
    return summarise(status, manifest, current, incoming, [*choice.notes, *notes])


def ingest(
    paths: Location | Iterable[Location],
    *,
    warehouse: Location | None = None,
    source: Location | None = None,
    rename: Mapping[str, str] | None = None,
    check: bool = False,
    allow_older: bool = False,
    allow_partial: bool = False,
) -> Summary:
    """Check a download and publish it as a new release of the warehouse.

    Args:
        paths: Folders, archives or files.
        warehouse: The warehouse folder, which is created if need be.
        source: `adni`, `visits`, `mhas`, `nhanes`, or a folder whose survey.yaml describes a
            survey. By default the warehouse's own, or `adni` for a new one.
        rename: The name to read each column under, by its name in the file.
        check: Do everything but publish.
        allow_older: Accept files that are older than those they replace.
        allow_partial: Accept a table that has lost over a fifth of its participants or values.

    Raises:
        InputError: The download is refused, and the warehouse is as it was.
        WarehouseBusyError: Another ingest is running.
    """
    locations = [paths] if isinstance(paths, str | os.PathLike) else paths
    places = [Path(location).expanduser() for location in locations]
    target = Warehouse(warehouse)
    with trying(target) if check else changing(target) as draft:
        current = target.current()
        chosen = _source(source, current, target)
        choice = _choose(places, chosen, rename or {}, draft, is_first=current is None)
        return _ingest(
            draft,
            choice,
            current,
            check=check,
            allow_older=allow_older,
            allow_partial=allow_partial,
        )


def rebuild(warehouse: Location | None = None) -> Summary:
    """Publish the current release's stored files again, with today's code and own views."""
    target = Warehouse(warehouse)
    target.release()
    with changing(target) as draft:
        current = target.release()
        return _ingest(draft, Choice(_source(None, current, target)), current)
