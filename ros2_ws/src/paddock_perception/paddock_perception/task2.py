"""Places the cards of a Task 2 course, which all face the carpark, and keeps their photographs."""

import math

from paddock_core.arena.task2 import ARROW_SIDES, Arrow, CardSeen, obstacle_of
from paddock_core.geometry import Pose
from paddock_core.signals import Side
from paddock_core.vision import Detection, Frame
from paddock_perception.task1.projection import Projection

_Picture = tuple[Frame, Detection]


def spot(
    found: Detection, projection: Projection, stamp_s: float, eye: Pose, turning_rps: float
) -> CardSeen | None:
    """None for a card that the frame's edge cuts, or that cannot hang on an obstacle."""
    if (seen := projection.locate_whole(found.box, -math.pi / 2 - eye.yaw)) is None:
        return None
    bearing_rad = math.atan2(seen.y, seen.x)
    return CardSeen(stamp_s, found.symbol, found.confidence, eye, turning_rps, bearing_rad, seen.x)


class ArrowPhotos:
    """Keeps a frame of each arrow, until the mission says which arrows it has confirmed."""

    def __init__(self) -> None:
        self._newest: dict[tuple[int, Side], _Picture] = {}
        self._owed: list[Arrow] = []

    def see(self, frame: Frame, found: Detection, card: CardSeen, near1_m: float | None) -> None:
        if card.symbol in ARROW_SIDES:
            self._newest[obstacle_of(card, near1_m), ARROW_SIDES[card.symbol]] = frame, found

    def owe(self, arrow: Arrow) -> None:
        """A side that was taken unread has no photograph."""
        if arrow.confidence:
            self._owed.append(arrow)

    def take(self) -> list[tuple[Arrow, _Picture]]:
        """A car that has just taken over from its laptop gets its frame only after the arrow."""
        ready = [arrow for arrow in self._owed if (arrow.obstacle, arrow.side) in self._newest]
        self._owed = [arrow for arrow in self._owed if arrow not in ready]
        return [(arrow, self._newest[arrow.obstacle, arrow.side]) for arrow in ready]
