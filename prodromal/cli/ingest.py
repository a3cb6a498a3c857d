"""The `ingest` and `rebuild` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodromal.cli.failures import EXPECTED, failure
from prodromal.cli.options import JsonOption, WarehouseOption, assignments
from prodromal.cli.output import SIMULATED, print_json, print_table
from prodromal.errors import IngestRefusedError

if TYPE_CHECKING:
    from prodromal.pipelines.ingest import Summary

_CONCLUSIONS = {
    "published": "Published release {}.",
    "unchanged": "Nothing has changed: the warehouse is still at release {}.",
    "checked": "The download passes, and would be release {}. Nothing was published.",
}


def _print_summary(summary: "Summary") -> None:
    if summary.status != "unchanged":
        counts = ("rows_read", "rows_kept", "rows_set_aside", "values_quarantined")
        print_table(summary.tables, ("table", "file", "change", *counts))
        typer.echo(
            f"{summary.rows_read:,} rows read: {summary.rows_kept:,} kept and "
            f"{summary.rows_set_aside:,} set aside (the table set_aside says why). "
            f"Values in quarantine: {summary.values_quarantined:,}. "
            f"Participants withdrawn: {summary.participants_withdrawn:,}."
        )
    for note in summary.notes:
        typer.echo(f"Note: {note}")
    for file, error in summary.broken_views.items():
        typer.echo(f"Warning: views/{file} is left out: {error}", err=True)
    conclusion = _CONCLUSIONS[summary.status].format(summary.release)
    typer.echo(f"{conclusion} {SIMULATED}" if summary.simulated else conclusion)


def _report(action: Callable[[], "Summary"], as_json: bool) -> None:
    """With --json a monitor gets a document whatever happens, beside the exit status."""
    if not as_json:
        _print_summary(action())
        return
    try:
        print_json(action().as_dict())
    except EXPECTED as error:
        problems = error.problems if isinstance(error, IngestRefusedError) else [str(error)]
        print_json({"status": failure(error).status, "problems": problems})
        raise


def ingest(
    paths: Annotated[list[Path], typer.Argument(help="Folders, archives or files.")],
    source: Annotated[
        str | None,
        typer.Option(
            help="adni, visits, mhas, nhanes, or a folder with a survey.yaml. Default: the "
            "warehouse's own, or else adni.",
            autocompletion=lambda: ["adni", "visits", "mhas", "nhanes"],
        ),
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Read a column under another name. Repeatable."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Validate, but do not publish.")] = False,
    allow_older: Annotated[
        bool, typer.Option("--allow-older", help="Accept files older than the warehouse's.")
    ] = False,
    allow_partial: Annotated[
        bool,
        typer.Option("--allow-partial", help="Accept a table that has lost many participants."),
    ] = False,
    as_json: JsonOption = False,
    warehouse: WarehouseOption = None,
) -> None:
    """Check a download and publish it as a new release."""
    from prodromal.pipelines.ingest import ingest

    _report(
        lambda: ingest(
            paths,
            warehouse=warehouse,
            source=source,
            rename=assignments("--rename", rename),
            check=check,
            allow_older=allow_older,
            allow_partial=allow_partial,
        ),
        as_json,
    )


def rebuild(as_json: JsonOption = False, warehouse: WarehouseOption = None) -> None:
    """Build the stored files again, with today's code and views."""
    from prodromal.pipelines.ingest import rebuild

    _report(lambda: rebuild(warehouse), as_json)
