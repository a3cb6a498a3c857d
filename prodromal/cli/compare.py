"""The `compare` command."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from prodromal.cli.options import JsonOption
from prodromal.cli.output import print_heading, print_json, print_names, print_table

if TYPE_CHECKING:
    from prodromal.pipelines.studies.comparison import Change, RunComparison

MAX_VALUE_LENGTH = 80


def compare(
    run_a: Annotated[Path, typer.Argument(help="The folder of the earlier run.")],
    run_b: Annotated[Path, typer.Argument(help="The folder of the later run.")],
    everything: Annotated[
        bool, typer.Option("--all", help="List every setting and result, not only the main ones.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show how two runs differ. Covers the cohort, the settings and the estimates."""
    from prodromal.pipelines.studies.comparison import compare

    found = compare(run_a, run_b)
    if as_json:
        print_json(asdict(found))
        return
    before, after = found.releases
    releases = (
        f"From release {before} to {after}." if before != after else f"Both on release {after}."
    )
    print_heading(releases, found.simulated)
    hidden = _print_inputs(found, everything)
    _print_cohort(found)

    typer.echo(f"\n{len(found.moved):,} results moved and {found.unchanged:,} did not.")
    print_names(f"only in {run_a}", found.only_before, everything)
    print_names(f"only in {run_b}", found.only_after, everything)
    typer.echo()
    shown = [change for change in found.moved if everything or change.key in found.main]
    if shown:
        _print_results(shown)
    if hidden or len(shown) < len(found.moved):
        typer.echo("--all lists every setting and result, and --json every participant too.")


def _print_inputs(found: "RunComparison", everything: bool) -> int:
    """Print the changes of release, software and settings, and return how many are left out."""
    settings = [c for c in found.settings if everything or c.key not in found.defaults]
    for title, changes in (("input", found.provenance), ("setting", settings)):
        rows = [
            {
                title: c.key,
                "before": _value(c.before, everything),
                "after": _value(c.after, everything),
            }
            for c in changes
        ]
        if rows:
            print_table(rows, rows[0])
        elif title == "input" or not found.settings:
            typer.echo(f"No {title} changed.\n")
    if hidden := len(found.settings) - len(settings):
        typer.echo(f"Settings that only one run has, at their defaults: {hidden:,}\n")
    return hidden


def _print_cohort(found: "RunComparison") -> None:
    cohort = found.cohort
    typer.echo(f"The cohort had {cohort.before:,} participants and has {cohort.after:,}.")
    others = [c.key for c in cohort.outcome_changed if c.key not in cohort.event_changed]
    print_names("entered", cohort.entered)
    print_names("left", cohort.left)
    if found.kind == "survival":
        print_names("event changed", cohort.event_changed)
        print_names("only the time changed", others)
    else:
        print_names("outcomes changed", others)


def _print_results(moved: list["Change"]) -> None:
    rows = [
        {
            "result": c.key,
            "before": _result(c.before),
            "after": _result(c.after),
            "change": f"{c.after['estimate'] - c.before['estimate']:+.3g}",
        }
        for c in moved
    ]
    print_table(rows, rows[0])


def _value(value: Any, whole: bool) -> str:
    text = "(not set)" if value is None else json.dumps(value, ensure_ascii=False)
    return text if whole or len(text) <= MAX_VALUE_LENGTH else text[: MAX_VALUE_LENGTH - 1] + "…"


def _result(row: Mapping[str, Any]) -> str:
    estimate = f"{row['estimate']:,.0f}" if row["estimate"] % 1 == 0 else f"{row['estimate']:.4g}"
    limits = "" if row["low"] is None else f" ({row['low']:.4g} to {row['high']:.4g})"
    return estimate + limits + ("" if row["n"] is None else f", n = {row['n']:,}")
