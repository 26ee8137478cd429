"""The time lost to steering between two legs, which the cost of neither leg alone can hold."""

from paddock_core.geometry import wrap_angle
from paddock_core.path import DrivePath
from paddock_core.settings import Settings

_SPAN_M = 0.05
"""The tracker does not steer fully for a shorter arc."""


def transition_s(before: DrivePath, after: DrivePath, settings: Settings) -> float:
    endings, beginnings = before.pieces(), after.pieces()
    if not endings or not beginnings:
        return 0.0
    ending = endings[-1].after(endings[-1].length_m - _SPAN_M)
    change, vehicle = _bend(beginnings[0]) - _bend(ending), settings.vehicle
    swing_s = abs(change) * vehicle.min_radius_m * vehicle.steer_time_s
    return settings.planner.seam_share * swing_s


def _bend(piece: DrivePath) -> float:
    """The mean curvature at the start of a piece."""
    span_m = min(_SPAN_M, piece.length_m)
    turn_rad = wrap_angle(piece.after(span_m).start.yaw - piece.start.yaw)
    return turn_rad / span_m * piece.arcs[0].gear
