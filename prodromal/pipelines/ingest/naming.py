"""What a file's name says: `[<prefix>_]<TABLE>[_<release stamp>][_<download date>][ (n)].csv`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from prodromal.schemas.contracts import Contract, Source
from prodromal.schemas.dates import read_date

_COPY = re.compile(r"(?:(?: ?\(|(?<=[A-Z]{3}\d{4})[_ -])(\d+)\)?| -? ?COPY(?: \d+)?)$")
_DOWNLOADED = re.compile(r"[_ -](\d{1,2}[A-Z]{3}(?:\d\d){1,2}|\d{4}-\d\d-\d\d)$")
_RELEASED = re.compile(r"_(?:(\d\d)_(\d\d)_(?:20)?(\d\d)|20(\d{6}))$")


@dataclass(frozen=True)
class FileName:
    """A file's name, taken apart. `stem` is the prefix and the table, in upper case."""

    stem: str
    downloaded_on: date | None
    # A laboratory's own stamp, as YYMMDD.
    released: str
    # The number that a browser gives a second download of one name.
    copy: int


def parse_name(name: str) -> FileName:
    """Take the stamps off a file's name."""
    stem = name.rpartition(".")[0].upper().strip()
    copy = _COPY.search(stem)
    stem = _COPY.sub("", stem)
    downloaded = _DOWNLOADED.search(stem)
    stem = _DOWNLOADED.sub("", stem)
    released = _RELEASED.search(stem)
    return FileName(
        stem=re.sub(r"[^A-Z0-9]+", "_", _RELEASED.sub("", stem)).strip("_"),
        downloaded_on=read_date(downloaded[1], None) if downloaded else None,
        released=(released[4] or released[3] + released[1] + released[2]) if released else "",
        copy=int(copy[1] or 0) if copy else 0,
    )


def _endings(stem: str) -> list[str]:
    """`stem` without ever more of its leading words, longest first."""
    words = stem.split("_")
    return ["_".join(words[start:]) for start in range(len(words))]


def match_contracts(stem: str, source: Source) -> tuple[str, list[Contract]]:
    """The prefix before the longest known table name that ends `stem`, and that name's layouts."""
    for ending in _endings(stem):
        if any(fnmatchcase(ending, glob) for glob in source.look_alikes):
            break
        layouts = [contract for contract in source.contracts.values() if ending in contract.names]
        if layouts:
            return stem.removesuffix(ending), layouts
    return "", []


def survey_table(stem: str, source: Source) -> str | None:
    """The first table of a survey whose file can have this name."""
    for name, contract in source.contracts.items():
        for glob in "|".join(contract.names).upper().split("|"):
            # A pattern may be written as the file is named, with an extension, spaces or hyphens.
            glob = re.sub(r"\.[A-Z7]{3,8}(\.GZ)?(?=_|$)", "", glob)
            if fnmatchcase(stem, re.sub(r"[ .-]+(?![^[]*\])", "_", glob)):
                return name
    return None


def raw_table_name(stem: str, prefixes: Iterable[str]) -> str:
    """The name of a table with no contract, less a prefix that the download's others carry."""
    for prefix in (*sorted(prefixes, key=len, reverse=True), "ALL_SUBJECTS_", "ADNI_"):
        stem = stem.removeprefix(prefix)
    return f"raw.{stem.lower() or 'unnamed'}"
