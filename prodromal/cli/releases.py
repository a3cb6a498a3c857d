"""The `releases`, `diff` and `prune` commands."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from prodromal.cli.options import JsonOption, WarehouseOption
from prodromal.cli.output import SIMULATED, print_heading, print_json, print_names, print_table
from prodromal.errors import InputError

KEPT_BY_DEFAULT = 3


def releases(as_json: JsonOption = False, warehouse: WarehouseOption = None) -> None:
    """List the releases, oldest first."""
    from prodromal.pipelines.warehouse import Warehouse

    opened = Warehouse(warehouse)
    current, runs = opened.release(), list(opened.recorded_runs().values())
    rows = [
        {
            "release": release.id,
            "current": release.id == current.id,
            "created_at": release.created_at,
            "downloaded_on": max(f.downloaded_on or "" for f in release.files.values()) or None,
            "tables": len(release.tables),
            "rows": sum(table.rows_kept for table in release.tables.values()),
            "runs": runs.count(release.id),
            "simulated": release.simulated,
            "format_version": release.format_version,
        }
        for release in opened.releases()
    ]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        row["built_(utc)"] = str(row["created_at"])[:19].replace("T", " ")
        row["current"] = "yes" if row["current"] else ""
    print_table(
        rows, ("release", "current", "built_(utc)", "downloaded_on", "tables", "rows", "runs")
    )
    if current.simulated:
        typer.echo(SIMULATED)


def diff(
    before: Annotated[str, typer.Argument(help="The earlier release.")] = "previous",
    after: Annotated[str, typer.Argument(help="The later release.")] = "latest",
    as_json: JsonOption = False,
    warehouse: WarehouseOption = None,
) -> None:
    """Show how two releases differ, in tables and in cohorts."""
    from prodromal.pipelines.differences import diff
    from prodromal.pipelines.warehouse import Warehouse

    found = diff(Warehouse(warehouse), before, after)
    if as_json:
        print_json(asdict(found))
        return
    print_heading(f"From release {found.before} to {found.after}.", found.simulated)
    print_table(
        [asdict(table) for table in found.tables], ("table", "added", "revised", "withdrawn")
    )
    for cohort in found.cohorts:
        changed = list(dict.fromkeys(row["participant_id"] for row in cohort.outcome_changed))
        left = [f"{person} ({reason})" for person, reason in cohort.left.items()]
        typer.echo(cohort.cohort)
        print_names("entered", cohort.entered)
        print_names("left", left)
        print_names("outcome changed", changed)
        events = [
            row["participant_id"]
            for row in cohort.outcome_changed
            if row["before"].get("event") != row["after"].get("event")
        ]
        if events:
            print_names("of these, in the event and not only its time", events)
    if found.cohorts:
        typer.echo("\n--json lists everyone, with the outcomes before and after.")


def prune(
    keep: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"Keep the N newest releases. Default: {KEPT_BY_DEFAULT}, or when erasing, all "
            "that hold no withdrawn participant.",
        ),
    ] = None,
    erase_withdrawn: Annotated[
        bool,
        typer.Option("--erase-withdrawn", help="Erase withdrawn participants' data from disk."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    warehouse: WarehouseOption = None,
) -> None:
    """Delete old releases, after listing the runs that need them."""
    from prodromal.pipelines.pruning import plan_pruning, prune
    from prodromal.pipelines.warehouse import Warehouse

    opened = Warehouse(warehouse)
    plan = plan_pruning(
        opened, keep if keep or erase_withdrawn else KEPT_BY_DEFAULT, erase_withdrawn
    )
    if plan.is_empty:
        typer.echo("Nothing to prune.")
        return
    for release in plan.releases:
        typer.echo(f"Release {release.id}, built {release.created_at[:10]}, will be deleted.")
    for folder, used in plan.runs.items():
        typer.echo(f"The run in {folder} used release {used} and could no longer be reproduced.")
    if plan.erased_participants:
        typer.echo(f"{len(plan.erased_participants):,} withdrawn participants will be erased.")
    if not yes:
        typer.echo("Go ahead? [y/N] ", err=True, nl=False)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was deleted. Answer y, or add --yes.")
    prune(opened, plan)
    typer.echo("Done.")
