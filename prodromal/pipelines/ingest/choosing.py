"""Decides which table each file of a download is, and which of several copies counts."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from prodromal.errors import abridged
from prodromal.pipelines.ingest.codebook import CODEBOOK
from prodromal.pipelines.ingest.discovery import DELIMITED, R_FORMATS, Found
from prodromal.pipelines.ingest.loading import TableRefusedError, load_table, open_source_table
from prodromal.pipelines.ingest.naming import (
    FileName,
    match_contracts,
    parse_name,
    raw_table_name,
    survey_table,
)
from prodromal.pipelines.ingest.readers import r_date
from prodromal.pipelines.ingest.text_table import UnreadableError
from prodromal.pipelines.manifest import SourceFile
from prodromal.schemas.contracts import Contract, Source


@dataclass
class Offer:
    """A file of the download."""

    path: Path
    name: FileName
    file: SourceFile
    prefix: str
    # Its size and modification time, to notice a file that is still being written.
    signature: tuple[int, int]

    def hash(self) -> str:
        """Fill in and return the hash of its content."""
        if not self.file.sha256:
            with self.path.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            self.file = replace(self.file, sha256=digest)
        return self.file.sha256


def signature(path: Path) -> tuple[int, int]:
    """What changes when a file is written to."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass
class Choice:
    """The download's file for each table, with what the user should know of the choosing."""

    source: Source
    offers: dict[str, Offer] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def _header(self, offer: Offer) -> list[str]:
        try:
            return open_source_table(offer.path, offer.file, self.source).header
        except UnreadableError:
            return []  # Loading it will say why.

    def _layout(self, offer: Offer, layouts: Sequence[Contract]) -> Contract:
        """Of the contracts that share a name, the one that reads most of this header."""
        if len(layouts) == 1:
            return layouts[0]
        header = self._header(offer)
        return max(layouts, key=lambda c: (len(c.headers & {*header}), -len(c.lacking(header))))

    def _look_alikes(self, table: str, offers: list[Offer], shared: set[str]) -> list[Offer]:
        """Files beside a true copy of `table` that have a prefix, and a header, of their own."""
        if len({offer.prefix for offer in offers}) == 1:
            return []
        contract = self.source.contracts[table]
        unlike = [offer for offer in offers if contract.lacking(self._header(offer))]
        return [o for o in unlike if o.prefix not in shared] if len(unlike) < len(offers) else []

    def _note_if_misnamed(self, offer: Offer) -> None:
        """A known table with something after its name would leave the old copy in use unnoticed."""
        stem = offer.name.stem
        while stem := stem.rpartition("_")[0]:
            for contract in match_contracts(stem, self.source)[1]:
                if not contract.lacking(self._header(offer)):
                    self.notes.append(
                        f"{offer.file.name} has the columns of {contract.names[0]} but not its "
                        f"name, so it is loaded as text only. To use it, call it "
                        f"{contract.names[0]}.{offer.file.format}."
                    )
                    return

    def group(self, files: Sequence[Offer]) -> dict[str, list[Offer]]:
        """The files that claim to be each table."""
        groups = defaultdict(list)
        others = []
        for offer in files:
            offer.prefix, layouts = match_contracts(offer.name.stem, self.source)
            if offer.file.format == "txt" and self.source.id_header not in self._header(offer):
                continue  # Somebody's notes.
            if layouts:
                groups[self._layout(offer, layouts).name].append(offer)
            elif not re.search(r"(^|_)DICT($|_)", offer.name.stem):
                others.append(offer)
        uses = Counter(
            prefix for offers in groups.values() for prefix in {o.prefix for o in offers}
        )
        shared = {prefix for prefix, count in uses.items() if count > 1} | {"", "ALL_SUBJECTS_"}
        for table, offers in groups.items():
            for offer in self._look_alikes(table, offers, shared):
                self.notes.append(f"{offer.file.name} is not {table.upper()}, by its header.")
                offers.remove(offer)
                others.append(offer)
        prefixes = {offer.prefix for offers in groups.values() for offer in offers}
        for offer in others:
            if offer.file.format in ("csv", *R_FORMATS):
                self._note_if_misnamed(offer)
                groups[raw_table_name(offer.name.stem, prefixes)].append(offer)
            elif offer.file.format not in DELIMITED:
                self.notes.append(f"{offer.file.name} is not a known table, and is not read.")
        return groups

    def group_survey(self, files: Sequence[Offer]) -> dict[str, list[Offer]]:
        """The files that claim to be each table of a survey, or of its codebook."""
        groups, others = defaultdict(list), []
        for offer in files:
            book = f"raw.{offer.name.stem.lower()}"
            if table := book if book in CODEBOOK else survey_table(offer.name.stem, self.source):
                groups[table].append(offer)
            else:
                others.append(offer.file.name)
        if others:
            self.notes.append(
                f"These files are not tables of {self.source.name}, and are not read: "
                f"{abridged(sorted(others))}. A table is known by its file's name."
            )
        for table, offers in list(groups.items()):
            if len({offer.name.stem for offer in offers}) > 1:
                self.problems.append(
                    f"{' and '.join(sorted(o.file.name for o in groups.pop(table)))} could each "
                    f"be the table {table}. A warehouse holds one wave: name the files of one."
                )
        return groups

    def newest(self, table: str, copies: list[Offer]) -> Offer:
        """The newest copy, by the dates in the names and then by the latest edit inside."""

        def last_edited(offer: Offer) -> str:
            if self.source.survey:
                return ""  # Its rows carry no stamps.
            return load_table(offer.path, offer.file, table, self.source).last_edited or ""

        def keep_latest(key: Callable[[Offer], Any]) -> None:
            if len(left) > 1:
                keys = [key(offer) for offer in left]
                left[:] = [offer for offer, own in zip(left, keys, strict=True) if own == max(keys)]

        left = sorted(copies, key=lambda offer: offer.file.name)
        # Exports of different cohorts are not versions of each other, unless they are dated.
        comparable = len({offer.prefix for offer in left}) == 1
        if comparable or any(offer.file.downloaded_on for offer in left):
            keep_latest(lambda offer: offer.file.downloaded_on or last_edited(offer)[:10])
        if len({offer.prefix for offer in left}) == 1 and len(set(map(Offer.hash, left))) > 1:
            keep_latest(lambda offer: offer.name.released)
            keep_latest(last_edited)
            keep_latest(lambda offer: offer.name.copy)
        if len(set(map(Offer.hash, left))) > 1:
            raise TableRefusedError(
                f"{' and '.join(offer.file.name for offer in left)} are different copies of one "
                "table, and neither is plainly newer. Remove all but one."
            )
        if older := [offer.file.name for offer in copies if offer not in left]:
            self.notes.append(f"{left[0].file.name} is used, and not the older {', '.join(older)}.")
        return left[0]


def _offers(found: Sequence[Found], rename: Mapping[str, str]) -> list[Offer]:
    # The ADNIMERGE2 package keeps one download date for all its tables.
    stamps = [file for file in found if file.name.upper() == "DATA_DOWNLOADED_DATE.RDA"]
    package_date = r_date(stamps[0].path) if len(stamps) == 1 else None
    offers = []
    for file in {
        (file.name, file.path.resolve()): file for file in found if file not in stamps
    }.values():
        name = parse_name(file.name)
        day = name.downloaded_on or (package_date if file.format in R_FORMATS else None)
        described = SourceFile(file.name, "", file.format, str(day) if day else None, dict(rename))
        offers.append(Offer(file.path, name, described, "", signature(file.path)))
    return offers


def choose(found: Sequence[Found], source: Source, rename: Mapping[str, str]) -> Choice:
    """Identify the files of a download, and hash those that count."""
    choice = Choice(source)
    offers = _offers(found, rename)
    if source.survey:
        groups = choice.group_survey(offers)
    elif len(source.contracts) > 1:
        groups = choice.group(offers)
    elif len(offers) > 1:
        names = ", ".join(offer.file.name for offer in offers[:5])
        choice.problems.append(
            f"The {source.name} source is one table, not {len(offers)}: {names}."
        )
        return choice
    else:
        groups = {table: offers for table in source.contracts if offers}
    with ThreadPoolExecutor() as pool:
        chosen = {table: pool.submit(choice.newest, table, groups[table]) for table in groups}
    for table, future in chosen.items():
        try:
            choice.offers[table] = future.result()
        except TableRefusedError as refusal:
            choice.problems += refusal.args
    choice.notes.sort()
    return choice
