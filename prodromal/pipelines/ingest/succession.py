"""How a download follows the current release: what it replaces, and whom it withdraws."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import duckdb
import polars as pl

from prodromal.pipelines.ingest.codebook import CODEBOOK
from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.manifest import Manifest, SourceFile
from prodromal.pipelines.quoting import literal, source_relation
from prodromal.schemas.contracts import Source
from prodromal.schemas.violations import FEW_VALUES

# A table that loses more of its participants than this is taken for a partial export.
MAX_SHARE_LOST = 0.2

WITHDRAWN_BY_STUDY = "Withdrawn by ADNI (PTID 381_S_10###)"


def next_files(
    source: Source, current: Mapping[str, SourceFile], incoming: Mapping[str, SourceFile]
) -> dict[str, SourceFile]:
    """Each table's file once `incoming` has replaced what it replaces. The rest carries over."""

    def layout_year(table: str) -> int:
        return source.contracts[table].since if table in source.contracts else -1

    files = dict(current)
    if source.survey:
        # A user's description can lose a table.
        files = {t: f for t, f in current.items() if t in source.contracts or t in CODEBOOK}
    for table in sorted(incoming, key=layout_year):
        for replaced in source.contracts[table].replaces if table in source.contracts else ():
            files.pop(replaced, None)
        new, old = incoming[table], current.get(table)
        same = old and (old.sha256, old.rename) == (new.sha256, new.rename)
        files[table] = (
            old if old and same and (new.downloaded_on or "") <= (old.downloaded_on or "") else new
        )
    return dict(sorted(files.items()))


@dataclass(frozen=True)
class Succession:
    """The next release's tables beside the current release."""

    source: Source
    tables: Mapping[str, Loaded]
    # The tables that the download has, changed or not.
    offered: Collection[str]
    current: Manifest
    connection: duckdb.DuckDBPyConnection

    @cached_property
    def _changed(self) -> list[str]:
        before = self.current.files
        return [
            name
            for name, table in self.tables.items()
            if name not in before or before[name].sha256 != table.file.sha256
        ]

    def _predecessors(self, name: str) -> list[str]:
        """The current tables that `name` is another version or layout of."""
        replaces = {other: c.replaces for other, c in self.source.contracts.items()}
        if name in self.current.tables:
            return [name]
        return [
            other
            for other in self.current.tables
            if other in replaces.get(name, ()) or name in replaces.get(other, ())
        ]

    def _had(self, names: Iterable[str]) -> set[str]:
        queries = (
            f"select distinct participant_id from {source_relation(name)} "
            "where participant_id is not null"
            for name in names
        )
        return {row[0] for query in queries for row in self.connection.sql(query).fetchall()}

    def older(self) -> list[str]:
        """A sentence for each file that is older than the one it would replace."""
        problems = []
        for name in self._changed:
            new = self.tables[name]
            for old in (self.current.tables[other] for other in self._predecessors(name)):
                measure, ours, theirs = "downloaded", new.file.downloaded_on, old.file.downloaded_on
                if not (ours and theirs):
                    measure, ours, theirs = "last edited", new.last_edited, old.last_edited
                if ours and theirs and ours[:10] < theirs[:10]:
                    problems.append(
                        f"{new.file.name} ({measure} {ours[:10]}) is older than the warehouse's "
                        f"{old.file.name} ({theirs[:10]}). If that is meant, add --allow-older."
                    )
        return problems

    def partial(self) -> list[str]:
        """A sentence for each file that lacks too many of its predecessor's participants."""
        problems = []
        for name in self._changed:
            new = self.tables[name]
            had, has = self._had(self._predecessors(name)), new.participants
            if name not in self.current.tables and new.contract:
                # One layout can give way to several files that cover the phases between them.
                for other in self.tables.values():
                    if other.contract and other.contract.instrument == new.contract.instrument:
                        has |= other.participants
            if len(lost := had - has) > MAX_SHARE_LOST * len(had):
                problems.append(
                    f"{new.file.name} lacks {len(lost)} of the {len(had)} participants that the "
                    "warehouse has in this table, so it looks like a partial export. Download it "
                    "for all subjects or, if that is meant, add --allow-partial."
                )
        return problems

    def withdrawn(self) -> dict[str, str]:
        """Who is withdrawn: those before who are not listed again, and those no longer listed.

        The download's leading census table decides, but anyone in a census table that has changed
        is listed. ADNIMERGE, which is frozen, counts only when there is no other.
        """
        census = [name for name in self.source.census if name in self.tables]
        census = [name for name in census if name != "adnimerge"] or census
        offered = [name for name in census if name in self.offered]
        # Each cycle of a survey lists people of its own.
        leading = slice(None if self.source.survey else 1)
        listing = {*self._changed, *census[leading]}.intersection(offered)
        listed = set().union(*(self.tables[name].participants for name in listing))
        withdrawn = {
            person: reason
            for person, reason in self.current.withdrawn.items()
            if reason == WITHDRAWN_BY_STUDY or person not in listed
        }
        for name in offered[leading]:
            if name in listing and name in self.current.tables:
                reason = f"No longer in {self.tables[name].file.name}"
                withdrawn |= dict.fromkeys(self._had([name]) - listed, reason)
        return withdrawn

    def erased(self, withdrawn: Collection[str], erased_tables: Iterable[str]) -> list[str]:
        """A sentence for each stored file that has been erased of people who are listed again."""
        back = self.current.withdrawn.keys() - withdrawn
        return [
            f"{len(people)} participants are listed again, but their rows were erased from the "
            f"stored {self.tables[name].file.name}. Include that table in this download."
            for name in erased_tables
            if back and (people := back & self.tables[name].participants)
        ]

    def _coverage(self, connection: duckdb.DuckDBPyConnection) -> dict[str, tuple[str, int]]:
        """The table behind each variable, trait and the diagnoses, and how many people have it."""
        counts = [
            "select variable, source_table, participants from variables",
            f"select 'diagnosis', {literal(self.source.diagnoses_in)}, "
            "count(distinct participant_id) from diagnoses",
            *(
                f"select '{trait}', '{name}', count({trait}) from participants"
                for name, contract in self.source.contracts.items()
                for trait in contract.traits
            ),
        ]
        if self.source.survey:
            counts = ["select variable, source_table, participants from questions"]
        rows = connection.sql(" union all ".join(counts)).fetchall()
        return {name: (table, people) for name, table, people in rows}

    def emptied(self, built: duckdb.DuckDBPyConnection) -> list[str]:
        """A sentence for each replaced table that keeps its rows but has lost too many values."""
        after, lost = self._coverage(built), defaultdict(list)
        for name, (tables, had) in self._coverage(self.connection).items():
            suppliers, has = after.get(name, (tables, 0))
            # The older ADAS and amyloid tables supply a variable between them.
            replaced = [table for table in tables.split(", ") if table in self._changed]
            if not replaced or not {*suppliers.split(", ")} <= {*tables.split(", ")}:
                continue
            loaded = self.tables[replaced[0]]
            # In a file of one's own, a column that is gone altogether was left out on purpose.
            if (
                loaded.contract
                and loaded.contract.open_columns
                and name.upper() not in loaded.header
            ):
                continue
            if has < (1 - MAX_SHARE_LOST) * had and (not has or had - has > FEW_VALUES):
                lost[loaded.file.name].append(f"{name} for {has} participants, down from {had}")
        return [
            f"{file} gives {'; '.join(losses[:5])}. A column may have been emptied or recoded. If "
            "that is meant, add --allow-partial."
            for file, losses in lost.items()
        ]


def withdrawn_by_study(source: Source, tables: Iterable[Loaded]) -> dict[str, str]:
    """The participants whom the study has withdrawn by id, found in any table that has the id."""
    if source.withdrawn_ids is None:
        return {}
    withdrawn: dict[str, str] = {}
    for table in tables:
        for column in {"ptid", "subject_id"} & {*table.rows.columns}:
            named = pl.col(column).str.contains(source.withdrawn_ids)
            people = table.rows.filter(named)["participant_id"].drop_nulls()
            withdrawn |= dict.fromkeys(people, WITHDRAWN_BY_STUDY)
    return withdrawn
