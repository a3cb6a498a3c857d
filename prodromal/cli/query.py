"""The `sql` and `status` commands."""

import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodromal.cli.options import JsonOption, ReleaseOption, WarehouseOption
from prodromal.cli.output import SIMULATED, print_heading, print_json, print_table
from prodromal.errors import InputError, abridged

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation


class Format(StrEnum):
    """How `sql` writes its rows."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def _format(chosen: Format | None, out: Path | None) -> Format:
    if out is None and chosen == Format.PARQUET:
        raise InputError("Parquet goes to a file: add --out FILE.")
    if chosen or out is None:
        return chosen or Format.TABLE
    if (extension := out.suffix[1:].lower()) not in ("csv", "json", "parquet"):
        raise InputError(f"End {out} in .csv, .json or .parquet, or give --format.")
    return Format(extension)


def _deliver(rows: "DuckDBPyRelation", format: Format, out: Path | None) -> None:
    from prodromal.pipelines.export import write_relation

    if format == Format.TABLE and out is None and sys.stdout.isatty():
        rows.show(max_rows=60)
        return
    # The whole result is written aside first, so a query that fails leaves no half of a file.
    with tempfile.TemporaryDirectory(prefix="prodromal-") as scratch:
        whole = Path(scratch) / "rows"
        if format == Format.TABLE:
            with whole.open("w", encoding="utf-8") as text, redirect_stdout(text):
                rows.show(max_rows=10**9, max_width=10**6, max_col_width=10**4)
        else:
            write_relation(rows, whole, format)
        if out is None:
            with whole.open("rb") as content:
                shutil.copyfileobj(content, sys.stdout.buffer)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(whole, out)


def sql(
    query: Annotated[
        str | None, typer.Argument(help="DuckDB SQL. Default: standard input.", show_default=False)
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Default: table, or the extension of --out."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to a file.")] = None,
    release: ReleaseOption = None,
    warehouse: WarehouseOption = None,
) -> None:
    """Run a read-only query."""
    import duckdb

    from prodromal.pipelines.warehouse import Warehouse

    format = _format(format, out)
    if query is None and not sys.stdin.isatty():
        query = sys.stdin.read()
    if not (query and query.strip()):
        raise InputError('Give a query, as in: prodromal sql "from cu_cohort". Or pipe one in.')
    opened = Warehouse(warehouse)
    if out and (out.is_dir() or out.resolve().is_relative_to(opened.path)):
        raise InputError(f"--out names a file outside the warehouse, which {out} is not.")
    manifest = opened.release(release)
    if manifest.simulated:
        typer.echo(SIMULATED, err=True)
    with opened.connect(manifest.id) as connection:
        try:
            if (rows := connection.sql(query)) is not None:
                _deliver(rows, format, out)
        except duckdb.Error as error:
            raise InputError(str(error)) from error


def status(
    as_json: JsonOption = False, release: ReleaseOption = None, warehouse: WarehouseOption = None
) -> None:
    """Show the tables, views and studies available. Says what is missing, and why."""
    from prodromal.pipelines.status import status
    from prodromal.pipelines.warehouse import Warehouse

    found = status(Warehouse(warehouse), release)
    if as_json:
        print_json(asdict(found))
        return
    built = found.created_at[:10]
    print_heading(f"Release {found.release} ({found.source}), built {built}.", found.simulated)
    counts = ("participants", "rows_kept", "rows_set_aside", "values_quarantined")
    print_table(found.tables, ("table", "file", "downloaded_on", *counts))
    sizes = (f"{name} {people:,}" for name, people in found.cohorts.items())
    if found.cohorts:
        typer.echo(f"Participants by cohort: {', '.join(sizes)}")
    typer.echo(f"Views: {', '.join(found.views)}")
    for file, error in found.broken_views.items():
        typer.echo(f"Broken view: views/{file}: {error}")
    catalogue = "questions" if found.domains else "variables"
    typer.echo(f"Variables: {abridged(found.variables)} (the table `{catalogue}` describes them)\n")
    if found.domains:
        print_table(found.domains, ("domain", "label", "role", "variables"))
    for study in found.studies:
        verdict = "can run" if study.can_run else f"cannot run without {abridged(study.needs)}"
        lacking = f"; it would also use {abridged(study.lacks)}" if study.lacks else ""
        typer.echo(f"Study {study.study}: {verdict}{lacking}.")
        if study.can_run and study.not_installed:
            libraries = " ".join(study.not_installed)
            typer.echo(f"  Its networks need the deep extra first: pip install {libraries}")
        for file in study.fetch:
            typer.echo(f"  Fetch {file}")
    if found.missing_tables:
        typer.echo("\nNot in this warehouse:")
        print_table(found.missing_tables, ("fetch", "for"))
