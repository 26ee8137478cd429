"""Joins what is left of one leg to the next, so that the car need not stop between them."""

import math
from dataclasses import replace

from paddock_core.arena.plan import Leg
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath

_STEP_M = 0.005
_SEAM = 0.002
"""In metres and in radians."""


def splice(driven: Leg, remaining_m: float, car: Pose, following: Leg) -> Leg | None:
    """None where the car has a cusp still to come, or where the legs do not meet.

    `remaining_m` is the controller's last report, so the car is no further than that from the end.
    """
    pieces = driven.path.pieces()
    seam = following.path.start.relative_to(driven.path.end)
    if (
        not pieces
        or remaining_m >= pieces[-1].length_m
        or math.hypot(*seam.point, seam.yaw) > _SEAM
    ):
        return None
    ahead = pieces[-1].after(pieces[-1].length_m - remaining_m)
    tails = (ahead.after(step * _STEP_M) for step in range(int(remaining_m / _STEP_M) + 1))
    tail = min(tails, key=lambda rest: rest.start.distance_to(car))
    return replace(
        following,
        path=DrivePath(tail.start, tail.arcs + following.path.arcs),
        clearance_m=min(driven.clearance_m, following.clearance_m),
    )
