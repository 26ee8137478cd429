"""A detector's box as a measurement: the place that it gives a card, and how far to trust that."""

import math

from paddock_core.arena.cards import CARD_SIDE_M, NAMES
from paddock_core.signals import Velocity
from paddock_core.vision import Box, Detection, Detections, Intrinsics
from paddock_missions.estimation.kernels.arrays import MAX_READINGS
from paddock_perception.detector.reading import is_whole

# Deviations: of a box, of a card's place on its face, and of a frame's stamp against odometry's.
_HEIGHT_PX, _CENTRE_PX, _SIZE_SHARE, _ASPECT = 1.5, 1.2, 0.025, 0.05
_TAPED_M = 0.003
_STAMP_S = 0.007
_SAME_CARD = 0.5
_MOST_CARDS = 64


def usable(frame: Detections, confidence: float, farthest_m: float) -> tuple[list[Detection], bool]:
    """The cards to go by, the nearest first; and whether they are all the whole ones."""
    lens = frame.lens
    if not (0 < lens.fx < math.inf and 0 < lens.fy < math.inf and math.isfinite(lens.cx + lens.cy)):
        return [], False
    picture = Box(0, 0, lens.width, lens.height)
    whole = [
        card
        for card in frame.cards[:_MOST_CARDS]
        if card.box.width > 0 and card.box.height > 0 and is_whole(card.box, picture)
    ]
    sure: list[Detection] = []
    for card in sorted(whole, key=lambda card: -card.confidence):
        if (
            card.symbol in NAMES
            and card.confidence >= confidence
            and depth_m(card.box, lens) <= farthest_m
            and all(card.box.overlap(other.box) <= _SAME_CARD for other in sure)
        ):
            sure.append(card)
    sure = sorted(sure, key=lambda card: -card.box.height)[:MAX_READINGS]
    return sure, len(sure) == len(whole)


def is_contested(card: Detection, frame: Detections) -> bool:
    """Some detectors give one card two symbols."""
    return any(
        other.symbol != card.symbol
        and other.confidence > card.confidence / 2
        and other.box.overlap(card.box) > _SAME_CARD
        for other in frame.cards[:_MOST_CARDS]
    )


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


def measurement(
    box: Box, lens: Intrinsics, velocity: Velocity, sweeping_rps: float, blur: float
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Depth, the two slopes and the aspect; and deviations, of which the first three are metres."""
    far_m = depth_m(box, lens)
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
