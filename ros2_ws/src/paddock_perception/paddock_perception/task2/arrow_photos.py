"""Keeps a frame of each arrow of Task 2, until the mission says which arrows it has confirmed."""

from dataclasses import dataclass

from paddock_core.arena.task2 import ARROW_SIDES, Arrow, CardSeen, obstacle_of
from paddock_core.signals import Side
from paddock_core.vision import Detection, Frame


@dataclass(frozen=True, slots=True, kw_only=True)
class Shot:
    frame: Frame
    detection: Detection


class ArrowPhotos:
    def __init__(self) -> None:
        self._newest: dict[tuple[int, Side], Shot] = {}
        self._owed: list[Arrow] = []

    def see(self, shot: Shot, card: CardSeen, near1_m: float | None) -> None:
        if card.symbol in ARROW_SIDES:
            self._newest[obstacle_of(card, near1_m), ARROW_SIDES[card.symbol]] = shot

    def owe(self, arrow: Arrow) -> None:
        """A side that was taken unread has no photograph."""
        if arrow.confidence:
            self._owed.append(arrow)

    def take(self) -> list[tuple[Arrow, Shot]]:
        """A car that has just taken over from its laptop gets its frame only after the arrow."""
        ready = [arrow for arrow in self._owed if (arrow.obstacle, arrow.side) in self._newest]
        self._owed = [arrow for arrow in self._owed if arrow not in ready]
        return [(arrow, self._newest[arrow.obstacle, arrow.side]) for arrow in ready]
