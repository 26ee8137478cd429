"""What the estimator knows of the Task 2 course, once that is sure enough to drive by."""

import math
from dataclasses import replace

from paddock_core.arena import task2
from paddock_core.arena.task2 import DEPTH_M, Measured
from paddock_core.settings import Settings
from paddock_core.signals import Side
from paddock_missions.estimation.estimator import Estimator, Match

_DISSENT_WEIGHT = 2
_DOUBT_SDS = 2.0
_PLACED_SD_M, _FOUND_SD_M = 0.045, 0.12
_LENGTH_SD_M = 0.03
_LEAST_SIGHTINGS = 3


class Survey:
    def __init__(self, settings: Settings, estimator: Estimator) -> None:
        self.measured = Measured()
        self.arrows: dict[int, tuple[Side, float]] = {}
        """By obstacle: the side, and the confidence of the vote that settled it."""
        self._settings, self._estimator = settings.task2, estimator

    def see(self, match: Match) -> bool:
        """Says whether the card is an arrow that has been read, so that its frame shows it."""
        card = match.reading.detection
        side = task2.ARROW_SIDES.get(card.symbol)
        if side is None or match.objection or match.bullseye:
            return False
        if match.votes >= self._settings.votes + _DISSENT_WEIGHT * match.dissent:
            self.arrows.setdefault(match.obstacle, (side, card.confidence))
        read, confidence = self.arrows.get(match.obstacle, (None, 0.0))
        return read is side and confidence > 0

    @property
    def homeward_doubt_m(self) -> float:
        """How far aside the car may be at obstacle 1, after a blind half turn round obstacle 2."""
        estimate, seen = self._estimator.estimate(), self.measured
        gyro = estimate.learnt("vehicle.gyro_scale")
        lever_m = (seen.near2_m or 0.0) - (seen.near1_m or 0.0)
        return _DOUBT_SDS * math.pi * (gyro.sd if gyro else 0.0) * lever_m

    def set_length(self, end_x: float) -> None:
        """Take one end of obstacle 2 from a sweep."""
        length_m = 2 * abs(end_x - self.measured.x2)
        self.measured = replace(self.measured, length_m=length_m, length_by="sweep")

    def assume(self, obstacle: int, side: Side) -> None:
        self.arrows[obstacle] = side, 0.0

    def update(self) -> None:
        """What has once been measured stays, even while a doubtful hypothesis leads."""
        estimator, seen = self._estimator, self.measured
        (x1, y1, _), (_, y1_sd_m, _) = estimator.body(1)
        (x2, y2, length_m), (_, y2_sd_m, length_sd_m) = estimator.body(2)
        if y1_sd_m < _PLACED_SD_M:
            seen = replace(seen, x1=x1, near1_m=y1 - DEPTH_M / 2)
        if seen.near1_m is not None and y2_sd_m < _FOUND_SD_M:
            seen = replace(seen, x2=x2, near2_m=y2 - DEPTH_M / 2)
            if (
                2 in self.arrows
                and "sweep" not in (self._settings.measure, seen.length_by)
                and y2_sd_m < _PLACED_SD_M
                and length_sd_m < _LENGTH_SD_M
                and estimator.sightings(2, bullseye=True) >= _LEAST_SIGHTINGS
            ):
                seen = replace(seen, length_m=length_m, length_by="bullseyes")
        self.measured = seen
