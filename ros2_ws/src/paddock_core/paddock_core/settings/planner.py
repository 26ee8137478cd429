"""Settings of the planner."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannerSettings:
    plugin: str = setting("quickest", "Task 1's planner, from the entry points paddock.planners.")
    vantages: int = setting(20, "The most candidate views of one face.", "", (1, 64))
    clearance_m: float = setting(
        0.04, "Margin to obstacles. A half, then a quarter, is used where needed.", "m", (0.01, 0.2)
    )
    clear_ahead_m: float = setting(
        0.12, "Kept empty ahead of the bumper when driving forwards.", "m", (0.01, 0.14)
    )
    lane_width_m: float = setting(0.10, "The width of that empty strip.", "m", (0.01, 1))
    overhang_m: float = setting(0.10, "How far the body may cross the boundary.", "m", (0, 0.2))
    radius_factor: float = setting(
        1.1, "Radius of planned arcs, over the least: the rest is the tracker's.", "", (1, 2)
    )
    least_piece_m: float = setting(0.03, "The shortest drive beside a cusp.", "m", (0.005, 0.1))
    search_budget: int = setting(
        1000, "Hybrid A* expansions after which detours are presumed 1 s slower.", "", (1, 10**9)
    )
    reach_m: float = setting(
        0.015, "The tracker can join a path that starts this far from the car.", "m", (0, 0.05)
    )
    reach_deg: float = setting(3.0, "The same, for the heading.", "°", (0, 15))
    begin_s: float = setting(0.41, "Time model: from START to the first leg.", "s", (0, 5))
    start_s: float = setting(0.10, "Time model: setting off on a leg.", "s", (0, 5))
    cusp_s: float = setting(0.0, "Time model: the pause at a cusp.", "s", (0, 5))
    cusp_swing_s: float = setting(0.35, "Time model: steering that a cusp hides.", "s", (0, 5))
    servo_lag_s: float = setting(0.19, "Time model: added to each swing of the servo.", "s", (0, 5))
    turn_share: float = setting(0.93, "Time model: speed in a turn, of its limit.", "", (0.1, 1))
    seam_share: float = setting(0.5, "Time model: share lost of a swing between legs.", "", (0, 2))
    look_s: float = setting(0.1, "Time model: reading one card.", "s", (0, 10))
