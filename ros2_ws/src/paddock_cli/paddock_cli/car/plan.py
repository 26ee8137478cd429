"""`paddock plan`: the tour of an arena, as a table, as JSON or as a picture."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from paddock_cli.options import (
    ArenaFile,
    AsJson,
    Changes,
    Config,
    notices,
    screen,
    settings_from,
)
from paddock_core.errors import InputError

if TYPE_CHECKING:
    from paddock_core.arena.plan import Leg, Plan

# A little under 0.02 m, so that rounding cannot put two poses further apart than that.
_STEP_M = 0.0199


def plan(
    arena_file: ArenaFile,
    vantages: Annotated[
        int | None, typer.Option(metavar="N", help="Views tried per face; 1 is only head-on.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the tour.")] = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Plan the quickest tour of an arena's obstacles."""
    settings = settings_from(config, changes, {"planner.vantages": vantages})
    notes: list[str] = []
    from paddock_missions.task1.layout import read_layout

    layout, settings = read_layout(arena_file, settings, notes.append)
    arena = layout.arena
    for note in notes:
        notices.print(note, style="yellow")
    if plot and plot.suffix.lower() != ".png":
        raise InputError(f"--plot {plot}: the name must end in .png")

    with notices.status("Loading the planner (the first time, it compiles for about 30 s)"):
        from paddock_bags.figures.plot import draw_arena
        from paddock_core.arena.plan import PlanRequest
        from paddock_core.arena.start import task1_start
        from paddock_planning.task1.planner import Planner

        planner = Planner(settings)
        planner.warm_up()
    began_s = time.perf_counter()
    tour = planner.tour(PlanRequest.of_all(arena, task1_start(settings)))
    plan_time_s = time.perf_counter() - began_s

    visited = f"{len(tour.legs)} of {len(arena.obstacles)} obstacles"
    summary = f"{visited}: {tour.length_m:.2f} m in {tour.time_s:.1f} s"
    if plot:
        draw_arena(plot, arena, tour, settings.vehicle, title=summary, settings=settings)
    if as_json:
        print(json.dumps(_as_json(tour, plan_time_s) | {"notes": notes}))
        return
    screen.print(_table(tour))
    for lost in tour.unreachable:
        screen.print(f"Obstacle {lost.obstacle} cannot be reached: {lost.reason}", style="yellow")
    screen.print(f"{summary}, planned in {plan_time_s:.2f} s")


def _as_json(tour: "Plan", plan_time_s: float) -> dict[str, object]:
    return {
        "order": [leg.view.obstacle for leg in tour.legs],
        "unreachable": [{"id": lost.obstacle, "reason": lost.reason} for lost in tour.unreachable],
        "drive_time_s": round(tour.time_s, 3),
        "length_m": round(tour.length_m, 4),
        "plan_time_s": round(plan_time_s, 4),
        "legs": [
            {"obstacle": leg.view.obstacle, "clearance_m": leg.clearance_m, "poses": _poses(leg)}
            for leg in tour.legs
        ],
    }


def _poses(leg: "Leg") -> list[list[float]]:
    return [
        [round(point.pose.x, 6), round(point.pose.y, 6), round(point.pose.yaw, 6), point.gear]
        for point in leg.path.waypoints(_STEP_M)
    ]


def _table(tour: "Plan") -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("leg", "obstacle", "face", "length", "cusps", "margin", "time"):
        table.add_column(heading, justify="right")
    for number, leg in enumerate(tour.legs, 1):
        table.add_row(
            *(str(number), str(leg.view.obstacle), leg.view.face.value),
            *(f"{leg.path.length_m:.2f} m", str(max(len(leg.path.pieces()) - 1, 0))),
            *(f"{leg.clearance_m:.2f} m", f"{leg.time_s:.1f} s"),
        )
    return table
