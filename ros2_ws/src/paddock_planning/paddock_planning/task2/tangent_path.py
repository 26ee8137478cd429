"""Forward paths of arcs on given circles, joined by their tangents."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from paddock_core.geometry import Pose
from paddock_core.path import Arc

_TINY = 1e-6
_MOST_TURN_RAD = math.radians(200)


class Circle(NamedTuple):
    """A positive radius is driven anticlockwise."""

    x: float
    y: float
    radius_m: float

    @staticmethod
    def at(pose: Pose, radius_m: float) -> "Circle":
        return Circle(*pose.to_parent(0.0, radius_m), radius_m)


def tangent_path(
    from_rad: float, circles: Sequence[Circle], to_rad: float
) -> tuple[Arc, ...] | None:
    """From a heading on the first circle to one on the last.

    None where two circles have no such tangent, or where the path would have to loop round one.
    """
    arcs, heading_rad = [], from_rad
    for circle, following in pairwise([*circles, None]):
        assert circle is not None
        leaving_rad, straight_m = to_rad, 0.0
        if following:
            dx, dy = following.x - circle.x, following.y - circle.y
            apart_m, aside_m = math.hypot(dx, dy), following.radius_m - circle.radius_m
            if apart_m < abs(aside_m) - _TINY:
                return None
            straight_m = math.sqrt(max(apart_m**2 - aside_m**2, 0.0))
            same = apart_m < _TINY
            leaving_rad = (
                heading_rad if same else math.atan2(dy, dx) - math.atan2(aside_m, straight_m)
            )
        way = math.copysign(1, circle.radius_m)
        turn_rad = (way * (leaving_rad - heading_rad) + _TINY) % math.tau - _TINY
        if turn_rad > _MOST_TURN_RAD:
            return None
        arcs += [Arc(turn_rad * abs(circle.radius_m), 1 / circle.radius_m), Arc(straight_m)]
        heading_rad = leaving_rad
    return tuple(arc for arc in arcs if arc.length_m > _TINY)
