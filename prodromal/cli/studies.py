"""The `run` and `reproduce` commands."""

import os
from pathlib import Path
from typing import Annotated

import typer

from prodromal.cli.options import ReleaseOption, WarehouseOption

MAX_DIFFERENCES_SHOWN = 20


def run(
    study: Annotated[str, typer.Argument(help="A study file, or a shipped study: ecog-dyad.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the run.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting, as in cohort.window_days=90. VALUE is TOML or plain text.",
        ),
    ] = None,
    warehouse: WarehouseOption = None,
    release: ReleaseOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use at most N threads.")
    ] = None,
) -> None:
    """Run a study and print the path of its report."""
    if jobs:
        # Polars reads its limit once, when it is imported.
        os.environ["POLARS_MAX_THREADS"] = str(min(jobs, os.cpu_count() or 1))
    from prodromal.pipelines import studies
    from prodromal.pipelines.studies.study_file import parse_assignment

    settings = dict(map(parse_assignment, assignments or []))
    finished = studies.run(
        study, out=out, warehouse=warehouse, release=release, settings=settings, jobs=jobs
    )
    typer.echo(finished.report)


def reproduce(
    run_dir: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    warehouse: WarehouseOption = None,
) -> None:
    """Rerun a study on the release it used and compare every number. Exits 1 if any differs."""
    from prodromal.pipelines import studies

    outcome = studies.reproduce(run_dir, warehouse=warehouse)
    for difference in outcome.differences[:MAX_DIFFERENCES_SHOWN]:
        typer.echo(difference)
    typer.echo(outcome.summary)
    if not outcome.matches:
        raise typer.Exit(1)
