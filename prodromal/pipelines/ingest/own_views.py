"""Builds the analysts' own views, the `.sql` files in `<warehouse>/views/`, into a release."""

import re
from collections.abc import Mapping
from pathlib import Path

import duckdb

from prodromal.pipelines.ingest.sql_files import opening_comment
from prodromal.pipelines.quoting import identifier, literal

_CREATE = re.compile(
    r"(?:\s|--[^\n]*|/\*.*?\*/)*+create\s+(?:or\s+replace\s+)?(view|macro|function)\s+"
    r"(?:if\s+not\s+exists\s+)?",
    re.IGNORECASE | re.DOTALL,
)
_OWN_VIEWS = "select schema_name, view_name from duckdb_views() where not internal"


def read_own_views(folder: Path) -> dict[str, str]:
    """The text of each view file, by file name."""
    views = {}
    for path in sorted(folder.glob("[!.]*.[sS][qQ][lL]")):
        try:
            views[path.name] = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            views[path.name] = f"select error({literal(f'Cannot be read: {error.strerror}')})"
    return views


def _definitions(connection: duckdb.DuckDBPyConnection, file: str, text: str) -> list[str]:
    statements = connection.extract_statements(text)
    if len(statements) == 1 and statements[0].type == duckdb.StatementType.SELECT:
        return [f"create view {identifier(file[:-4])} as {statements[0].query}"]
    definitions = []
    for statement in statements:
        start = _CREATE.match(statement.query)
        if start is None:
            raise duckdb.InvalidInputException(
                "A view file holds one SELECT, or only CREATE VIEW and CREATE MACRO statements. "
                "A PIVOT needs its list of values: ON name IN (...)."
            )
        # Without OR REPLACE, no file can take the place of a built-in definition.
        definitions.append(f"create {start[1]} {statement.query[start.end() :]}")
    return definitions


def _build(connection: duckdb.DuckDBPyConnection, file: str, text: str) -> None:
    before = set(connection.sql(_OWN_VIEWS).fetchall())
    for definition in _definitions(connection, file, text):
        connection.execute(definition)
    for parts in set(connection.sql(_OWN_VIEWS).fetchall()) - before:
        view = ".".join(map(identifier, parts))
        # Some mistakes, such as a cast that fails, show only when the rows are computed.
        connection.sql(f"select count(columns(*)) from {view}").fetchall()
        about = opening_comment(text) or f"From views/{file}."
        connection.execute(f"comment on view {view} is {literal(about)}")


def build_own_views(
    connection: duckdb.DuckDBPyConnection, views: Mapping[str, str]
) -> dict[str, str]:
    """Build each file that works, in whatever order they need. Returns the others' errors."""
    # A release is self-contained, so a view that reads other files is a broken one.
    connection.execute("set enable_external_access = false")
    waiting = dict(views)
    while True:
        broken = {}
        for file, text in waiting.items():
            connection.begin()
            try:
                _build(connection, file, text)
            except duckdb.Error as error:
                connection.rollback()
                broken[file] = str(error).partition("\n")[0]
            else:
                connection.commit()
        if len(broken) in (0, len(waiting)):
            return broken
        waiting = {file: views[file] for file in broken}
