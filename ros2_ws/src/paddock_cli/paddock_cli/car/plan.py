"""`paddock plan`: the way past an arena's cards, as a table, as JSON or as a picture."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

import paddock
from paddock.planning import summary
from paddock_cli.options import (
    ArenaFile,
    AsJson,
    Changes,
    Config,
    Profile,
    notices,
    screen,
    settings_from,
)
from paddock_core.errors import InputError

_COLUMNS = {
    "obstacle": "{obstacle}",
    "face": "{face}",
    "length": "{length_m:.2f} m",
    "cusps": "{cusps}",
    "margin": "{clearance_m:.2f} m",
    "time": "{drive_time_s:.1f} s",
}


def plan(
    arena_file: ArenaFile,
    vantages: Annotated[
        int | None, typer.Option(metavar="N", help="Views tried per face; 1 is only head-on.")
    ] = None,
    moves: Annotated[
        bool, typer.Option("--moves", help="List whole moves, for firmware that stops after each.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the plan: a .png, or a moving .gif.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Plan the quickest way past the cards of an arena."""
    if moves and vantages is not None:
        raise InputError("--vantages does not apply to --moves, which tries every view")
    settings = settings_from(config, changes, {"planner.vantages": vantages}, profile=profile)
    wait_s = 10 if moves else 30
    with notices.status(f"Planning (the first time, the planner compiles for about {wait_s} s)"):
        found = paddock.plan(arena_file, settings=settings, plot=plot, moves=moves)
    for note in found["notes"]:
        notices.print(note, style="yellow")
    if as_json:
        print(json.dumps(found))
        return
    # Standard output then holds only the list, which another program can take.
    report = notices if moves else screen
    if moves:
        print(*found["commands"], sep="\n", flush=True)
        report.print(f"Turns have a radius of {found['radius_m']:g} m at the rear axle")
    else:
        report.print(_table(found["legs"]))
    for lost in found["unreachable"]:
        report.print(f"Obstacle {lost['id']} cannot be reached: {lost['reason']}", style="yellow")
    report.print(f"{summary(found)}, planned in {found['plan_time_s']:.2f} s")


def _table(legs: list[dict[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("leg", *_COLUMNS):
        table.add_column(heading, justify="right")
    for number, leg in enumerate(legs, 1):
        table.add_row(str(number), *(cell.format_map(leg) for cell in _COLUMNS.values()))
    return table
