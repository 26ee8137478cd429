"""`paddock.plan`."""

import time
from pathlib import Path
from typing import Any

from paddock.settings import or_shipped
from paddock_core.arena.plan import Leg, PlanRequest
from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError
from paddock_core.settings import Settings

# A little under 0.02 m, so that rounding cannot put two poses further apart than that.
_STEP_M = 0.0199


def plan(
    arena: str | Path, *, settings: Settings | None = None, plot: str | Path | None = None
) -> dict[str, Any]:
    """The quickest way past the cards of an arena file. `plot` names a PNG to draw it in."""
    from paddock_missions.task1.layout import read_layout

    if plot and Path(plot).suffix.lower() != ".png":
        raise InputError(f"{plot}: the name of a plot must end in .png")
    notes: list[str] = []
    layout, settings = read_layout(Path(arena), or_shipped(settings), notes.append)

    from paddock_planning.task1.planner import Planner

    planner = Planner(settings)
    planner.warm_up()
    began_s = time.perf_counter()
    found = planner.plan(PlanRequest.of_all(layout.arena, task1_start(settings)))
    answer = {
        "order": [leg.view.obstacle for leg in found.legs],
        "unreachable": [{"id": lost.obstacle, "reason": lost.reason} for lost in found.unreachable],
        "drive_time_s": round(found.time_s, 3),
        "length_m": round(found.length_m, 4),
        "plan_time_s": round(time.perf_counter() - began_s, 4),
        "legs": [*map(_leg, found.legs)],
        "notes": notes,
    }
    if plot:
        from paddock_bags.figures.plot import draw_plan

        draw_plan(Path(plot), layout.arena, found, settings, summary(answer))
    return answer


def summary(answer: dict[str, Any]) -> str:
    visited = len(answer["order"])
    share = f"{visited} of {visited + len(answer['unreachable'])} obstacles"
    return f"{share}: {answer['length_m']:.2f} m in {answer['drive_time_s']:.1f} s"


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
