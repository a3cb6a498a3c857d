import duckdb
import pytest

from prodromal.pipelines.ingest.sql_files import sql_files
from tests.downloads import day

DIAGNOSES = ("CN", "MCI", "Dementia")


class Core:
    """The cohort SQL over core tables that a test fills directly."""

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})
        for script in (*sql_files("core").values(), *sql_files("macros", "cohorts").values()):
            self.connection.execute(script)

    def given(self, **histories):
        """Each person's records, as `DAY WHAT, ...`.

        WHAT is a diagnosis (`MCI`, or `MCI/AD` when put down to AD), `visit`, `died` or
        `variable=value`.
        """
        rows = {"participants": [], "diagnoses": [], "measurements": [], "visits": [], "deaths": []}
        for person, history in histories.items():
            rows["participants"].append(f"'{person}', date '1940-01-01'")
            for record in filter(str.strip, history.split(",")):
                number, *entries = record.split()
                start = f"'{person}', date '{day(int(number))}'"
                for entry in entries:
                    name, _, value = entry.replace("/", "=").partition("=")
                    if name in DIAGNOSES:
                        rows["diagnoses"].append(f"{start}, '{name}', {int(value == 'AD')}, '', 0")
                    elif name == "died":
                        rows["deaths"].append(f"{start}, 'day', '', 0")
                    elif name == "visit":
                        rows["visits"].append(start)
                    else:
                        rows["measurements"].append(f"{start}, '{name}', {value}, '', 0")
        columns = {
            "participants": "birth_date",
            "diagnoses": "date, diagnosis, due_to_ad, source_file, source_line",
            "measurements": "date, variable, value, source_file, source_line",
            "visits": "date",
            "deaths": "death_date, known_to, source_file, source_line",
        }
        for table, values in rows.items():
            self.connection.execute(f"delete from {table}")
            if values:
                self.connection.execute(
                    f"insert into {table} (participant_id, {columns[table]}) "
                    f"values ({'), ('.join(values)})"
                )
        self.connection.execute(
            "delete from variables; insert into variables "
            "select distinct variable, '', '', '', 0, 0 from measurements"
        )

    def rows(self, query):
        """The rows of a query, with dates as day numbers."""
        return [
            tuple((cell - day(0)).days if hasattr(cell, "year") else cell for cell in row)
            for row in self.connection.sql(query).fetchall()
        ]

    def by_person(self, columns, relation):
        rows = self.rows(f"select participant_id, {columns} from {relation}")
        assert len({row[0] for row in rows}) == len(rows)
        return {person: rest[0] if len(rest) == 1 else tuple(rest) for person, *rest in rows}


@pytest.fixture(scope="session")
def core():
    return Core()
