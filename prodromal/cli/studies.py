"""The `new`, `run`, `predict` and `reproduce` commands."""

import os
from pathlib import Path
from typing import Annotated

import typer

from prodromal.cli import options
from prodromal.cli.options import ReleaseOption, WarehouseOption

MAX_DIFFERENCES_SHOWN = 20
# Written out, because finding them would slow `--help`. A test holds them to the files.
KINDS = ("survival", "forecast", "items", "domains")
SHIPPED = ("ecog-dyad", "cdrsb-forecast", "adas-items", "survey-domains")

StudyArgument = Annotated[
    str,
    typer.Argument(
        help=f"A study file, or a shipped study: {', '.join(SHIPPED)}.",
        autocompletion=lambda: SHIPPED,
    ),
]
TemplateArgument = Annotated[
    str,
    typer.Argument(
        help=f"A kind ({', '.join(KINDS)}) or a shipped study ({', '.join(SHIPPED)}).",
        autocompletion=lambda: KINDS + SHIPPED,
    ),
]


def _limit_threads(jobs: int | None) -> int | None:
    """Libraries size their pools when they are imported, which is after the options are read."""
    if jobs:
        for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
            os.environ[variable] = str(min(jobs, os.cpu_count() or 1))
    return jobs


JobsOption = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        callback=_limit_threads,
        help="Use at most N cores of this machine. Default: all.",
        show_default=False,
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Run the long tasks on a Dask cluster, such as tcp://HOST:8786. Participants' data "
        "travel to its workers.",
    ),
]


def new(study: TemplateArgument) -> None:
    """Print a commented study file to edit."""
    from prodromal.pipelines.studies.study_file import template

    typer.echo(template(study), nl=False)


def run(
    study: StudyArgument,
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
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a study and print the path of its report."""
    from prodromal.pipelines.studies.runner import run
    from prodromal.pipelines.studies.study_file import parse_assignment

    settings = dict(map(parse_assignment, assignments or []))
    finished = run(
        study,
        out=out,
        warehouse=warehouse,
        release=release,
        settings=settings,
        jobs=jobs,
        scheduler=scheduler,
    )
    typer.echo(finished.report)


def predict(
    run_dir: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .json or .parquet file.")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Score the rows of this table, not a warehouse. It needs participant_id and a "
            "column for each of the model's variables.",
        ),
    ] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename a column of --data.")
    ] = None,
    warehouse: WarehouseOption = None,
    release: ReleaseOption = None,
    cohort: Annotated[
        str | None,
        typer.Option(
            metavar="SQL",
            help="Score a view or query with participant_id and landmark_date. Default: the "
            "study's cohort, including people with no follow-up yet.",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the study's primary model.")
    ] = None,
    years: Annotated[
        list[float] | None,
        typer.Option(metavar="Y", help="A horizon; repeatable. Default: the study's, or 2 and 5."),
    ] = None,
    indicators: Annotated[
        bool,
        typer.Option(
            "--indicators", help="Keep the model's indicators of what was measured in whom."
        ),
    ] = False,
) -> None:
    """Score participants with a finished run's model. Prints the file's path.

    A survival run gives absolute risks, a forecast run each participant's next change, and a
    domains run each respondent's scores.
    """
    from prodromal.pipelines.studies.prediction import predict

    predict(
        run_dir,
        out=out,
        data=data,
        rename=options.assignments("--rename", rename),
        warehouse=warehouse,
        release=release,
        cohort=cohort,
        model=model,
        years=years,
        indicators=indicators,
    )
    typer.echo(out)


def reproduce(
    run_dir: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    warehouse: WarehouseOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Rerun a study on the release it used and compare every number. Exits 1 if any differs."""
    from prodromal.pipelines.studies.reproduction import reproduce

    outcome = reproduce(run_dir, warehouse=warehouse, jobs=jobs, scheduler=scheduler)
    for difference in outcome.differences[:MAX_DIFFERENCES_SHOWN]:
        typer.echo(difference)
    typer.echo(outcome.summary)
    if not outcome.matches:
        raise typer.Exit(1)
