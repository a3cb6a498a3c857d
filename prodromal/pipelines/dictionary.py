"""Writes the data dictionary from the contracts.

python -m prodromal.pipelines.dictionary > docs/data-dictionary.md
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from prodromal.schemas.contracts import Column, Contract, load_source

_INTRODUCTION = """\
# Data dictionary

Generated from the [contracts](contracts.md) by `python -m prodromal.pipelines.dictionary`.
[ADNI's tables](adni.md) says how derived variables are scored. The core tables and the views
describe themselves: see the [SQL cookbook](sql.md).
"""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for cells in (headings, ["---"] * len(headings), *rows):
        yield f"| {' | '.join(cells)} |"
    yield ""


def _columns(columns: Iterable[Column]) -> Iterator[str]:
    """Columns that are read under their own header and share their rules take one row."""
    rows = defaultdict(list)
    for column in columns:
        headers = "" if column.headers == (column.name.upper(),) else ", ".join(column.headers)
        required = f"one of the `{column.required}` group" if column.required else ""
        rules = (headers, column.expected, ", ".join(column.missing))
        rows[*rules, "yes" if column.required is True else required].append(f"`{column.name}`")
    yield from _table(
        ("Column", "Header, if different", "Values", "Missing codes", "Required"),
        ((", ".join(names), *rules) for rules, names in rows.items()),
    )


def _variables(contracts: Iterable[Contract]) -> Iterator[str]:
    suppliers = defaultdict(list)
    for contract in sorted(contracts, key=lambda contract: contract.rank):
        for variable in contract.variables:
            suppliers[f"`{variable.name}`", variable.label, variable.unit or ""].append(
                contract.name
            )
    yield from _table(
        ("Variable", "Meaning", "Unit", "Source tables"),
        ((*variable, ", ".join(tables)) for variable, tables in sorted(suppliers.items())),
    )


def _lines() -> Iterator[str]:
    adni = list(load_source("adni").contracts.values())
    # ROSTER has no column of its own, only those that every table shares.
    common = load_source("adni").contracts["roster"].columns
    common = tuple(replace(c, required=False) if c.name == "ptid" else c for c in common)
    yield _INTRODUCTION
    yield "## ADNI variables"
    yield from _variables(adni)
    yield "## Columns of every ADNI table"
    yield from _columns(common)
    for contract in adni:
        yield f"## `source.{contract.name}`\n"
        yield f"{contract.title}. File: {' or '.join(contract.names)}."
        yield from _columns(c for c in contract.columns if c not in common)
    yield "## `source.visits`\n\nThe one table of [the `visits` source](own-cohort.md)."
    yield from _columns(load_source("visits").contracts["visits"].columns)


def data_dictionary() -> str:
    """The dictionary, as Markdown."""
    return "\n".join(_lines())


if __name__ == "__main__":
    print(data_dictionary(), end="")
