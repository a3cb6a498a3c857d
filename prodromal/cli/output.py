"""Prints results to standard output. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer

from prodromal.errors import abridged

SIMULATED = "These are simulated data."


def print_json(value: Any) -> None:
    """Print one JSON document."""
    typer.echo(json.dumps(value, indent=2, default=str))


def print_table(rows: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> None:
    """Print the chosen keys of each row, under headings made from those keys."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        return Text(f"{value:,}" if isinstance(value, int) else str(value or ""))

    keys = list(columns)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for key in keys:
        is_count = any(isinstance(row[key], int) for row in rows)
        heading = key.replace("_", " ").capitalize()
        table.add_column(heading, justify="right" if is_count else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell(row[key]) for key in keys))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
    typer.echo()


def print_names(what: str, names: Sequence[str], everything: bool = False) -> None:
    """Print an indented line with how many names there are, and the first few or all of them."""
    listed = ", ".join(names) if everything else abridged(names)
    typer.echo(f"  {what}: {len(names):,}" + (f": {listed}" if names else ""))


def print_heading(text: str, simulated: bool) -> None:
    """Print the line that says which data are described, and a blank one."""
    typer.echo(f"{text} {SIMULATED}\n" if simulated else f"{text}\n")
