"""A detector's box as a measurement: the place that it gives a card, and how far to trust that."""

import math

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.signals import Velocity
from paddock_core.vision import Box, Intrinsics

# Deviations: of a box, of a card's place on its face, and of a frame's stamp against odometry's.
_HEIGHT_PX, _CENTRE_PX, _SIZE_SHARE, _ASPECT = 1.5, 1.2, 0.025, 0.05
_TAPED_M = 0.003
_STAMP_S = 0.007
_EXPOSURE_S = 0.025


def depth_m(box: Box, lens: Intrinsics) -> float:
    return lens.fy * CARD_SIDE_M / box.height


def slope(box: Box, lens: Intrinsics) -> float:
    """The tangent of its bearing, which is positive to the left."""
    return (lens.cx - box.centre[0]) / lens.fx


def sweep_rps(box: Box, lens: Intrinsics, velocity: Velocity, camera_ahead_m: float) -> float:
    """How fast the card crosses the picture."""
    leftward, rate_rps = slope(box, lens), velocity.yaw_rate_rps
    sideways_mps = velocity.speed_mps * leftward - rate_rps * camera_ahead_m
    return abs(sideways_mps / depth_m(box, lens) - rate_rps * (1 + leftward**2))


def smear(box: Box, lens: Intrinsics, sweeping_rps: float) -> float:
    """The share of its side by which a long exposure blurs the card."""
    return sweeping_rps * _EXPOSURE_S * lens.fx / box.height


def measurement(
    box: Box, lens: Intrinsics, velocity: Velocity, sweeping_rps: float
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Depth, the two slopes and the aspect; and deviations, of which the first three are metres."""
    far_m, blur = depth_m(box, lens), smear(box, lens, sweeping_rps)
    pixel = _HEIGHT_PX / box.height
    centre_m = far_m * _CENTRE_PX / lens.fx
    values = far_m, slope(box, lens), (lens.cy - box.centre[1]) / lens.fy
    return (*values, box.width / box.height * lens.fy / lens.fx), (
        math.hypot(
            far_m * math.hypot(pixel, _SIZE_SHARE, blur / 10),
            velocity.speed_mps * _STAMP_S,
            _TAPED_M,
        ),
        math.hypot(centre_m, far_m * sweeping_rps * _STAMP_S, _TAPED_M),
        math.hypot(centre_m, _TAPED_M),
        math.hypot(1.5 * pixel, _ASPECT, blur / 2),
    )
