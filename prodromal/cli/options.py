"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from prodromal.errors import InputError

WarehouseOption = Annotated[
    Path | None,
    typer.Option(
        "--warehouse",
        "-w",
        metavar="DIR",
        help="The warehouse folder. Default: $PRODROMAL_WAREHOUSE, or else ./warehouse.",
        show_default=False,
    ),
]
ReleaseOption = Annotated[
    str | None,
    typer.Option(
        "--release",
        metavar="R",
        help="A release's id (or the start of it), `previous` or `latest` (the default).",
        show_default=False,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]


def assignments(option: str, given: list[str] | None) -> dict[str, str]:
    """The values of a repeatable NAME=VALUE option, by name."""
    pairs = [text.partition("=") for text in given or []]
    for name, sign, value in pairs:
        if not (name.strip() and value.strip()):
            raise InputError(f"{option} takes NAME=VALUE, not {name + sign + value!r}.")
    return {name.strip(): value.strip() for name, _, value in pairs}
