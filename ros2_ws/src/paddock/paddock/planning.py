"""`paddock.plan`."""

import time
from pathlib import Path
from typing import Any

from paddock.settings import or_shipped
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Leg, Plan, PlanRequest
from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError
from paddock_core.settings import Settings

# A little under 0.02 m, so that rounding cannot put two poses further apart than that.
_STEP_M = 0.0199
_Planned = tuple[Plan, float, dict[str, Any]]
"""With the time that it took to plan, and the keys that only this kind of plan has."""


def plan(
    arena: str | Path,
    *,
    settings: Settings | None = None,
    plot: str | Path | None = None,
    moves: bool = False,
) -> dict[str, Any]:
    """The quickest way past the cards of an arena file. `plot` names a PNG or a GIF to draw it in.

    With `moves`, it is a list of whole moves, for a car that stops after each.
    """
    from paddock_missions.task1.layout import read_layout

    if plot and Path(plot).suffix.lower() not in (".png", ".gif"):
        raise InputError(f"{plot}: the name of a plot must end in .png or .gif")
    notes: list[str] = []
    layout, settings = read_layout(Path(arena), or_shipped(settings), notes.append)
    found, planning_s, more = (_plan_moves if moves else _plan_drive)(layout.arena, settings, notes)
    answer = {
        "order": [leg.view.obstacle for leg in found.legs],
        "unreachable": [{"id": lost.obstacle, "reason": lost.reason} for lost in found.unreachable],
        "drive_time_s": round(found.time_s, 3),
        "length_m": round(found.length_m, 4),
        "plan_time_s": round(planning_s, 4),
        **more,
        "legs": [*map(_leg, found.legs)],
        "notes": notes,
    }
    if plot:
        from paddock_bags.figures.plot import draw_plan

        draw_plan(Path(plot), layout.arena, found, settings, summary(answer))
    return answer


def _plan_drive(arena: Arena, settings: Settings, _: list[str]) -> _Planned:
    from paddock_planning.task1.planner import Planner

    planner = Planner(settings)
    planner.warm_up()
    began_s = time.perf_counter()
    found = planner.plan(PlanRequest.of_all(arena, task1_start(settings)))
    return found, time.perf_counter() - began_s, {}


def _plan_moves(arena: Arena, settings: Settings, notes: list[str]) -> _Planned:
    from paddock_planning.moves.planner import MovePlanner

    planner = MovePlanner(settings)
    planner.warm_up()
    began_s = time.perf_counter()
    found = planner.plan(arena, task1_start(settings))
    planning_s = time.perf_counter() - began_s
    notes += found.warnings
    more = {
        "commands": [*found.commands],
        "moves": len(found.path.arcs),
        "path": found.cells(settings.vehicle),
        "distance": round(found.distance_m, 4),
        "radius_m": found.radius_m,
    }
    return found.plan, planning_s, more


def summary(answer: dict[str, Any]) -> str:
    visited = len(answer["order"])
    share = f"{visited} of {visited + len(answer['unreachable'])} obstacles"
    moves = f"{answer['moves']} moves, " if "moves" in answer else ""
    return f"{share}: {moves}{answer['length_m']:.2f} m in {answer['drive_time_s']:.1f} s"


def _leg(leg: Leg) -> dict[str, object]:
    return {
        "obstacle": leg.view.obstacle,
        "face": leg.view.face.value,
        "length_m": round(leg.path.length_m, 4),
        "passing": leg.passing,
        "cusps": max(len(leg.path.pieces()) - 1, 0),
        "clearance_m": leg.clearance_m,
        "drive_time_s": round(leg.time_s, 3),
        "poses": [
            [round(point.pose.x, 6), round(point.pose.y, 6), round(point.pose.yaw, 6), point.gear]
            for point in leg.path.waypoints(_STEP_M)
        ],
    }
