"""Keeps the cards of the present run. No request says where a run ends, so that is inferred."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from paddock_core.vision import Image

RUN_S = 360.0
"""Task 1's time limit. Two pictures that are further apart are not of one run."""
MOST_CARDS = 24


class Continuation(Enum):
    """How a plan follows from the one before."""

    NONE = auto()
    REST = auto()
    """Of the same blocks, from further on or with some left out."""
    RETRY = auto()


@dataclass(frozen=True, slots=True)
class Shot:
    obstacle: str
    symbol: int
    picture: Image


class RunCards:
    def __init__(self) -> None:
        self._shots: dict[str, Shot] = {}
        self._awaited = set[str]()
        self._stitched, self._last_s = False, -math.inf

    def planned(self, visits: Iterable[int], continuation: Continuation, now_s: float) -> None:
        is_over = continuation is Continuation.NONE or (
            continuation is Continuation.REST and self._stitched
        )
        if is_over or now_s - self._last_s > RUN_S:
            self._shots.clear()
        self._awaited, self._stitched = set(map(str, visits)), False
        for obstacle in self._awaited:
            self._shots.pop(obstacle, None)

    def photographed(self, obstacle: str, shot: Shot | None, now_s: float) -> Shot | None:
        """`shot` is None if no card was sure. Gives the oldest, if that had to make room."""
        if (self._stitched and obstacle not in self._awaited) or now_s - self._last_s > RUN_S:
            self._shots.clear()
        self._awaited.discard(obstacle)
        self._stitched, self._last_s = False, now_s
        if shot:
            self._shots.pop(obstacle, None)
            self._shots[obstacle] = shot
        return self._shots.pop(next(iter(self._shots))) if len(self._shots) > MOST_CARDS else None

    def stitched(self) -> None:
        self._stitched = True

    @property
    def shots(self) -> list[Shot]:
        """Numbered obstacles by their number, then named ones as they were photographed."""
        return sorted(
            self._shots.values(),
            key=lambda shot: int(shot.obstacle) if shot.obstacle.isdecimal() else math.inf,
        )
