"""Creates the one view whose columns depend on the data: it has one for each variable."""

import re

import duckdb

from prodromal.pipelines.ingest.comments import create_with_comments
from prodromal.pipelines.ingest.sql_files import sql_files
from prodromal.pipelines.quoting import identifier


def create_visits_wide(connection: duckdb.DuckDBPyConnection) -> None:
    """Create `visits_wide`, once `variables` is filled."""
    script = sql_files("cohorts")["visits_wide"]
    (line,) = re.findall(r"by_visit\.scores.* as each_variable", script)
    taken = connection.sql(script.partition("create view visits_wide as")[2]).columns
    query = "select variable, label, unit from variables order by variable"
    variables = connection.sql(query).fetchall()
    used = {*taken, *(variable for variable, _, _ in variables)}
    meanings, columns = {}, []
    for number, (variable, label, unit) in enumerate(variables, start=1):
        name = variable
        while variable in taken and name in used:
            name += "_value"
        meanings[name] = f"{label} ({unit})." if unit else f"The variable {label}."
        columns.append(line.replace("0", str(number)).replace("each_variable", identifier(name)))
    wide = script.replace(line, ", ".join(columns))
    create_with_comments(connection, {"visits_wide": wide}, meanings)
