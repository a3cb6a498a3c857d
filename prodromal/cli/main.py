"""The `prodromal` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from prodromal import __version__
from prodromal.cli import compare, ingest, query, releases, simulate, studies
from prodromal.cli.failures import EXPECTED, failure

app = typer.Typer(
    help="A checked, versioned warehouse and prognosis studies for dementia cohorts.",
    no_args_is_help=True,
    rich_markup_mode=None,
    # A traceback with local variables would print participants' data.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    simulate.demo,
    simulate.simulate,
    ingest.ingest,
    query.sql,
    query.status,
    releases.releases,
    releases.diff,
    ingest.rebuild,
    releases.prune,
    studies.new,
    studies.run,
    studies.predict,
    studies.reproduce,
    compare.compare,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"prodromal {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def run(arguments: list[str] | None = None) -> None:
    """Run one command and exit: 0 on success, 2 on bad input, 75 when the warehouse is busy."""
    try:
        app(arguments, prog_name="prodromal")
    except EXPECTED as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(failure(error).exit_code)


def main() -> None:
    """The entry point of the installed command."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("prodromal").setLevel(logging.INFO)
    # A scheduler's SIGTERM unwinds as Ctrl-C does, so scratch folders are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The collector's last sweep of every library's objects takes a tenth of a small query's time.
    atexit.register(gc.freeze)
    run()
