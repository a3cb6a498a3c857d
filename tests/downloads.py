"""Small invented downloads, written as text tables that can be checked by eye."""

import csv
from datetime import date, timedelta
from itertools import count

import pytest

import prodromal
from prodromal.errors import IngestRefusedError


def cells(table):
    """The rows of a table whose cells are set apart by ` | `. A list of rows is left as it is."""
    if not isinstance(table, str):
        return table
    lines = (line for line in table.splitlines() if line.strip())
    return [
        [cell.strip() for cell in f"{line} ".replace(" | ", " \0 ").split("\0")] for line in lines
    ]


def write_table(path, table, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **{"quoting": csv.QUOTE_ALL, **dialect}).writerows(cells(table))
    return path


def records(*rows):
    """A table from one mapping a row; a column that a row lacks is empty there."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def day(number):
    return date(2010, 1, 1) + timedelta(days=number)


def mmse(people, score=28):
    """An MMSE table with one sound row for each RID."""
    return [["RID", "VISDATE", "MMSCORE"], *([rid, "2010-01-13", score] for rid in people)]


def roster(people):
    return [["RID", "PTID"], *([rid, f"002_S_{rid:04}"] for rid in people)]


def dxsum(people, later=1):
    """Everyone is CN in 2010, and has the diagnosis `later` in 2012."""
    visits = (("2010-01-13", 1), ("2012-01-13", later))
    return [
        ["RID", "EXAMDATE", "DIAGNOSIS"],
        *([rid, *visit] for rid in people for visit in visits),
    ]


class Study:
    """A warehouse, and downloads to put in it."""

    def __init__(self, folder):
        self.folder = folder
        self.warehouse = folder / "warehouse"
        self._numbers = count(1)

    def download(self, **tables):
        folder = self.folder / f"download{next(self._numbers)}"
        folder.mkdir(parents=True)
        for name, table in tables.items():
            write_table(folder / f"{name}.csv", table)
        return folder

    def ingest(self, path, **options):
        return prodromal.ingest(path, warehouse=self.warehouse, **options)

    def given(self, **tables):
        return self.ingest(self.download(**tables))

    def refusal(self, path, **options):
        with pytest.raises(IngestRefusedError) as refused:
            self.ingest(path, **options)
        return "\n".join(refused.value.problems)

    def rows(self, query, release=None):
        with prodromal.connect(self.warehouse, release) as connection:
            return connection.sql(query).fetchall()

    def column(self, query):
        return [row[0] for row in self.rows(query)]

    def values(self, variable):
        """A variable's value for each RID that has exactly one."""
        rows = self.rows(
            f"select participant_id::integer, value from measurements where variable = '{variable}'"
        )
        assert len(dict(rows)) == len(rows)
        return dict(rows)
