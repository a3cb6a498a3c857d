"""The `simulate` and `demo` commands."""

from pathlib import Path
from typing import Annotated

import typer

from prodromal.cli.options import WarehouseOption, assignments
from prodromal.errors import InputError


def simulate(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[str, typer.Option(help="adni or mhas.")] = "adni",
    participants: Annotated[
        int | None,
        typer.Option(metavar="N", help="Default: as many as ADNI has screened; 5,000 for mhas."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="One seed is one study.")] = 0,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="The download's date, as YYYY-MM-DD.")
    ] = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Set a true log hazard ratio or, for mhas, a domain's effect. Repeatable.",
        ),
    ] = None,
    warehouse: WarehouseOption = None,
) -> None:
    """Write a simulated download in ADNI's or MHAS's layouts. It does not touch the warehouse."""
    from prodromal.pipelines.simulate import simulate

    given = assignments("--effect", effect)
    try:
        effects = {name: float(value) for name, value in given.items()}
    except ValueError as error:
        raise InputError(f"--effect takes NAME=NUMBER ({error}).") from error
    files = simulate(
        directory, source=source, participants=participants, seed=seed, as_of=as_of, effects=effects
    )
    typer.echo(f"Wrote {len(files)} files of simulated data to {directory}.")


def demo(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where the download and the runs go.")
    ] = Path("demo"),
    warehouse: Annotated[
        Path | None,
        typer.Option("--warehouse", "-w", metavar="DIR", help="Default: `warehouse` in DIR."),
    ] = None,
) -> None:
    """Run the four studies on simulated data. Prints the reports' paths."""
    from prodromal.pipelines.demo import demo

    for report in demo(directory, warehouse):
        typer.echo(report)
