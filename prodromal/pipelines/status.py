"""What a release can serve, and which files would supply the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from prodromal.pipelines.differences import cohorts_in
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.study_file import SHIPPED, load
from prodromal.pipelines.warehouse import Warehouse
from prodromal.schemas.contracts import Contract, Source, load_source

# What a study of kind `domains` needs, by the role of the questions that supply it.
_ROLES = {"predictor": "a survey's answers", "test": "a survey's test scores"}


@dataclass(frozen=True)
class StudyStatus:
    """Whether a shipped study can run. Without what it merely `lacks`, it skips some analyses."""

    study: str
    can_run: bool
    needs: list[str]
    lacks: list[str]
    fetch: list[str]
    # The libraries that its networks need. Its other models run without them.
    not_installed: list[str]


@dataclass(frozen=True)
class Status:
    """One release, as `prodromal status` shows it."""

    release: str
    created_at: str
    source: str
    simulated: bool
    tables: list[dict[str, Any]]
    # Participants in each cohort.
    cohorts: dict[str, int]
    views: list[str]
    broken_views: dict[str, str]
    variables: list[str]
    # A survey's domains, each with its label, role and number of variables.
    domains: list[dict[str, Any]]
    studies: list[StudyStatus]
    # For each table that is absent, where to find it and what it would add.
    missing_tables: list[dict[str, str]]


def _supplies(contract: Contract, source: Source) -> list[str]:
    if source.survey:
        is_listing, part = contract.name in source.census, source.survey.parts[contract.name]
        return [_ROLES["test"]] * part.table.tests + [_ROLES["predictor"]] * is_listing
    names = [variable.name for variable in contract.variables]
    return [*["diagnosis"] * (contract.name == source.diagnoses_in), *names, *contract.traits]


def _where(contract: Contract) -> str:
    if not contract.find_in:
        return contract.names[0]
    return f"{contract.names[0]} (Study Files > {contract.find_in})"


def _to_fetch(source: Source, loaded: Iterable[str]) -> list[Contract]:
    """The absent tables of a survey, or those that ADNI still offers."""
    absent = [contract for contract in source.contracts.values() if contract.name not in loaded]
    return [contract for contract in absent if source.survey or contract.find_in]


def status(warehouse: Warehouse, release: str | None = None) -> Status:
    """Describe a release."""
    manifest = warehouse.release(release)
    source = load_source(manifest.source, manifest.description)
    with warehouse.connect(manifest.id) as connection:

        def column(query: str) -> list[Any]:
            return [row[0] for row in connection.sql(query).fetchall()]

        variables = column("select variable from variables order by all")
        traits = column(
            "select name from (unpivot (select count(columns(*)) from participants) on columns(*)) "
            "where value > 0 union all select distinct 'diagnosis' from diagnoses"
        )
        domains = []
        if source.survey:
            domains = column(
                "select {domain: domain, label: domain_label, role: role, variables: count(*)} "
                "from questions group by domain, domain_label, role order by role desc, domain"
            )
            answered = "from questions where participants > 0"
            variables = column(f"select variable {answered} order by all")
            traits += map(_ROLES.get, column(f"select distinct role {answered}"))
        views = column("select view_name from duckdb_views() where not internal order by all")
        cohorts = {
            name: column(f"select count(distinct participant_id) from {name}")[0]
            for name in ([] if source.survey else cohorts_in(connection))
        }
    present = {*variables, *traits}
    absent = _to_fetch(source, manifest.tables)
    studies = []
    for shipped in SHIPPED:
        study, *_ = load(shipped, {}).values()
        basics = ["diagnosis"]
        if isinstance(study, DomainsStudy):
            unnamed = ["--set outcomes=NAME,NAME"] * bool(source.survey)
            basics = [*_ROLES.values(), *(study.outcomes_for(manifest.source) or unnamed)]
        needs = [name for name in (*basics, *study.needs) if name not in present]
        lacks = [name for name in study.uses if name not in present]
        fetch = [_where(c) for c in absent if {*_supplies(c, source)} & {*needs, *lacks}]
        studies.append(StudyStatus(shipped, not needs, needs, lacks, fetch, study.not_installed))
    return Status(
        release=manifest.id,
        created_at=manifest.created_at,
        source=manifest.source,
        simulated=manifest.simulated,
        tables=[{"table": name, **table.counts()} for name, table in manifest.tables.items()],
        cohorts=cohorts,
        views=views,
        broken_views=manifest.broken_views,
        variables=variables,
        domains=domains,
        studies=studies,
        missing_tables=[
            {"fetch": _where(contract), "for": contract.title}
            for contract in absent
            if source.survey
            or not (supplied := _supplies(contract, source))
            or not present >= {*supplied}
        ],
    )
