"""Reads the YAML contracts. docs/contracts.md describes their keys."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase, translate
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from prodromal.errors import InputError, near_matches

if TYPE_CHECKING:
    from prodromal.schemas.codes import Described
    from prodromal.schemas.surveys import Survey

CONTRACTS = Path(__file__).parents[1] / "data_contracts"
SURVEY_FILE = "survey.yaml"
MAX_SURVEY_FILE_BYTES = 2**20

# In a survey's table of households, what stands in the place of the participant's id.
HOUSEHOLD_KEY = "household_key"

# The simulator adds this column to every table, so that its label survives renaming and zipping.
SIMULATED = "SIMULATED"

# The range of a column that takes anything but infinity.
ANY_NUMBER = (-sys.float_info.max, sys.float_info.max)

_TYPES_IN_WORDS = {
    "number": "a number",
    "censored": "a number",
    "serial": "a positive whole number",
    "record": "a record number",
    "date": "a date",
    "timestamp": "a date and time",
    "month": "a month (MM/YYYY)",
    "year": "a year",
    "genotype": "an APOE genotype such as 3/4",
    "text": "text in UTF-8",
    "visit": "a visit code",
}


@dataclass(frozen=True)
class Column:
    """One typed column, and the headers that can hold it. The first with a value wins."""

    name: str
    headers: tuple[str, ...]
    type: str = "number"
    range: tuple[Any, Any] | None = None
    values: list[Any] | None = None
    labels: Mapping[Any, list[str]] = field(default_factory=dict)
    missing: Iterable[str] = ()
    case: str | None = None
    # True, or the name of a group of which the file needs any one column.
    required: bool | str = False
    # The name of a set of columns of which a file must have all or none.
    together: str | None = None
    # A bad value sets its whole row aside.
    essential: bool = False
    # A value that cannot be read is missing, not bad.
    lenient: bool = False
    # A survey's codes, which are possible whatever the range.
    codes: tuple[float, ...] = ()
    expectation: str | None = None

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        if self.expectation:
            return self.expectation
        if self.values:
            *others, last = map(str, self.values)
            return f"{', '.join(others)} or {last}"
        kind = _TYPES_IN_WORDS.get(self.type, self.type)
        if not self.range or self.range == ANY_NUMBER:
            return kind
        low, high = self.range
        span = f"{low} to {'today' if high is None else high}"
        return span if kind == "a number" else f"{kind} from {span}"


class Variable(NamedTuple):
    """A variable that a table supplies, and the staged columns with its value and limit flag."""

    name: str
    label: str
    unit: str | None
    by_pipeline: bool
    column: str
    limit_column: str | None


@dataclass(frozen=True)
class Contract:
    """What one layout of one source table must look like, and what it supplies."""

    name: str
    title: str
    names: list[str]
    columns: tuple[Column, ...]
    variables: tuple[Variable, ...]
    unused: tuple[str, ...]
    instrument: str
    find_in: str | None = None
    traits: Iterable[str] = ()
    key: Iterable[str] = ("phase", "visit_code")
    staging: str | None = None
    pipeline: str | None = None
    rank: int = 1
    since: int = 0
    replaces: Iterable[str] = ()
    independent_values: bool = False
    open_columns: bool = False

    @property
    def headers(self) -> set[str]:
        """Every header that is read."""
        return {header for column in self.columns for header in column.headers}

    def lacking(self, header: Iterable[str]) -> list[str]:
        """The required columns that `header` lacks, each with its alternatives."""
        groups: dict[object, list[str]] = defaultdict(list)
        for column in self.columns:
            if column.required:
                group = (column.name,) if column.required is True else column.required
                groups[group].extend(column.headers)
        present = set(header)
        begun = {column.together for column in self.columns if present & {*column.headers}}
        for column in self.columns:
            if column.together and column.together in begun:
                groups[column.name, "together"].extend(column.headers)
        return [" or ".join(choices) for choices in groups.values() if present.isdisjoint(choices)]

    def unknown(self, header: Iterable[str]) -> list[str]:
        """The columns of `header` that the contract neither reads nor lists as unused."""
        known = self.headers | {"", SIMULATED}
        unused = re.compile("|".join(map(translate, self.unused)))
        return [name for name in header if name not in known and not unused.match(name)]


@dataclass(frozen=True)
class Source:
    """A kind of download: its contracts, and what they share."""

    name: str
    contracts: dict[str, Contract]
    census: list[str]
    # The header of the participant's id, by which a header line is told from a title.
    id_header: str
    diagnoses_in: str = ""
    staged_columns: Iterable[str] = ()
    withdrawn_ids: str | None = None
    look_alikes: Iterable[str] = ()
    survey: "Survey | None" = None
    # The text of a user's own survey.yaml, which a release keeps.
    description: str | None = None
    # What a survey's codebook says, by source table (empty for any) and header.
    codebook: Mapping[tuple[str, str], list["Described"]] = field(default_factory=dict)


def read_yaml(path: Path) -> Any:
    """The content of one of the package's own YAML files."""
    return yaml.load(path.read_bytes(), Loader=yaml.CSafeLoader)


def _survey_source(text: str, place: str) -> Source:
    # Pydantic takes a tenth of a second to import, which the other sources are spared.
    from prodromal.schemas.surveys import read_survey

    survey = read_survey(text, place)
    if (CONTRACTS / survey.name / "_source.yaml").exists():
        raise InputError(f"{place}: the name {survey.name} is taken by a built-in source.")
    contracts = {
        name: Contract(
            name=name,
            title=part.table.label or part.table.domain or part.table_name,
            names=part.files,
            columns=(),
            variables=(),
            unused=(),
            instrument=name,
            key=(HOUSEHOLD_KEY,),
            independent_values=True,
            open_columns=True,
        )
        for name, part in survey.parts.items()
    }
    return Source(survey.name, contracts, survey.census, survey.person[0].upper(), survey=survey)


def find_source(given: str) -> Source:
    """A built-in source by name, or the survey that a folder's survey.yaml describes."""
    known = sorted(path.name for path in CONTRACTS.iterdir() if path.is_dir())
    if given in known:
        return load_source(given)
    path = Path(given).expanduser()
    path = path / SURVEY_FILE if path.is_dir() else path
    if not path.is_file():
        raise InputError(
            f"There is no source called {given!r}; choose {', '.join(known)} or a folder that has "
            f"a {SURVEY_FILE}.{near_matches(given.lower(), known)}"
        )
    if path.stat().st_size > MAX_SURVEY_FILE_BYTES:
        raise InputError(f"{path} is over 1 MiB, too large to be a survey's description.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return replace(_survey_source(text, str(path)), description=text)


@cache
def load_source(name: str, description: str | None = None) -> Source:
    """The source of a release: a built-in one by name, or a survey by its kept description."""
    if description:
        return replace(_survey_source(description, SURVEY_FILE), description=description)
    if (built_in := CONTRACTS / name / SURVEY_FILE).exists():
        return _survey_source(built_in.read_text(encoding="utf-8"), name)
    files = {path.stem: read_yaml(path) for path in sorted((CONTRACTS / name).glob("*.yaml"))}
    shared, catalogue = files.pop("_source"), files.pop("_variables", {})
    contracts = {
        table: _contract(table, _inherited(table, files), shared, catalogue) for table in files
    }
    return Source(
        name=name,
        contracts=contracts,
        census=shared["census"],
        diagnoses_in=shared["diagnoses_in"],
        staged_columns=shared["staged_columns"],
        withdrawn_ids=shared.get("withdrawn_ids"),
        look_alikes=shared.get("look_alikes", []),
        id_header=next(iter(contracts.values())).columns[0].headers[0],
    )


def _expanded(columns: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """`a1-2 b: rules` stands for the three columns a1, a2 and b."""
    for names, rules in columns.items():
        for name in names.split():
            if run := re.fullmatch(r"(\D+)(\d+)-(\d+)", name):
                yield from ((f"{run[1]}{n}", rules) for n in range(int(run[2]), int(run[3]) + 1))
            else:
                yield name, rules


def _inherited(table: str, files: Mapping[str, Any]) -> dict[str, Any]:
    """A contract's keys, laid over those of the contract that it extends."""
    own = dict(files[table])
    parent = _inherited(own.pop("extends"), files) if "extends" in own else {"columns": {}}
    without = own.pop("without", [])
    columns = {
        name: rules
        for name, rules in parent["columns"].items()
        if not any(fnmatchcase(name, glob) for glob in without)
    }
    for name, rules in _expanded(own.get("columns", {})):
        columns[name] = {**columns.get(name, {}), **rules}
    return {**parent, **own, "columns": columns}


def _column(name: str, rules: Mapping[str, Any], shared: Mapping[str, Any]) -> Column:
    rules = dict(rules)
    while "like" in rules:
        kind = shared["kinds"][rules.pop("like")]
        rules = {**kind, **rules}
    rules.setdefault("missing", shared.get("missing", ()))
    return Column(name=name, headers=tuple(rules.pop("from", [name.upper()])), **rules)


def _contract(
    table: str, keys: dict[str, Any], shared: Mapping[str, Any], catalogue: Mapping[str, Any]
) -> Contract:
    described = {**shared["columns"], **keys.pop("columns")}
    supplied = {name: name for name in described if name in catalogue} | keys.pop("derived", {})
    limits = keys.pop("limits", {})
    variables = tuple(
        Variable(name, label, unit, bool(by_pipeline), column, limits.get(name))
        for name, column in supplied.items()
        for label, unit, *by_pipeline in [catalogue[name]]
    )
    return Contract(
        name=table,
        columns=tuple(_column(name, rules, shared) for name, rules in described.items()),
        variables=variables,
        unused=(*shared.get("unused", ()), *keys.pop("unused", ())),
        instrument=keys.pop("instrument", table),
        **keys,
    )
