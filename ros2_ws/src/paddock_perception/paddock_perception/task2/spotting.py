"""Places the cards of a Task 2 course, which all face the carpark, with no layout to go by."""

import math

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.task2 import CardSeen
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Detection
from paddock_perception.detector.reading import is_whole
from paddock_perception.task1.association import hangs_at_card_height
from paddock_perception.task1.projection import Projection


def spot(
    found: Detection, projection: Projection, stamp_s: float, eye: Pose, turning_rps: float
) -> CardSeen | None:
    """None for a card that the frame's edge cuts, or that cannot hang on an obstacle."""
    box, lens = found.box, projection.lens
    if box.height <= 0 or not is_whole(box, Box(0, 0, lens.width, lens.height)):
        return None
    seen = projection.locate(box, -math.pi / 2 - eye.yaw)
    if seen.x <= CARD_SIDE_M or not hangs_at_card_height(box, seen, projection):
        return None
    bearing_rad = math.atan2(seen.y, seen.x)
    return CardSeen(stamp_s, found.symbol, found.confidence, eye, turning_rps, bearing_rad, seen.x)
