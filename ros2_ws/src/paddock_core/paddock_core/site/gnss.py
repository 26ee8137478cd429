"""What a satellite receiver's messages are worth, for the mission and the fleet bridge alike."""

import math

from paddock_core.geometry import wrap_angle
from paddock_core.settings.fleet import RouteSettings
from paddock_core.site.route import Fix, Heading


def mirrored(angle_rad: float) -> float:
    """A compass angle as a yaw anticlockwise from east, or the other way round."""
    return wrap_angle(math.pi / 2 - angle_rad)


def yaw_of(heading: Heading, route: RouteSettings) -> float | None:
    """Anticlockwise from east, whichever convention the driver has."""
    if heading.yaw is None or not math.isfinite(heading.yaw):
        return None
    return mirrored(heading.yaw) if route.heading == "compass" else heading.yaw


def flaw_of(fix: Fix, route: RouteSettings) -> str | None:
    """Why no vehicle may steer by this fix. One of unknown deviation must prove itself in use."""
    if fix.point is None:
        return "the receiver has no fix"
    if fix.deviation_m is not None and not fix.deviation_m <= route.fix_deviation_m:
        return f"its deviation is over route.fix_deviation_m, {route.fix_deviation_m:g} m"
    return None
