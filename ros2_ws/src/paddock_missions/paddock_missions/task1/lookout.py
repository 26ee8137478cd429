"""Watches the leg that is being driven, for blocks that are nearer to the car than was planned."""

from dataclasses import dataclass

import numpy as np

from paddock_core.arena.estimate import PlacedBlock
from paddock_core.arena.layout import CELL_M
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_planning.clearance import STEP_M, gaps_m, samples

_LOST_M = 0.006
_ROOMY_SHARE = 0.75
_SOON, _NEXT = round(0.3 / STEP_M), round(0.12 / STEP_M)
_HORIZON = round(1.2 / STEP_M)
_DOUBT_SDS = 2.0
_ASTRAY_M, _GRAZE_M = 0.008, 0.003

Blocks = tuple[PlacedBlock, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Outlook:
    """`tight_m` is how far ahead a block has proved to be too near the path, if one has.

    It is `doubtful` if a gap soon is no wider than its doubt, and `grazing` if the car is so far
    beside its path that it is about to touch.
    """

    tight_m: float | None = None
    doubtful: bool = False
    grazing: bool = False


class Lookout:
    """`planned_on` are the blocks as the planner was told of them."""

    def __init__(self, path: DrivePath, planned_on: Blocks, settings: Settings) -> None:
        self._vehicle, self._length_m = settings.vehicle, path.length_m
        self._poses = samples(path)
        planned_m = gaps_m(self._poses, _bounds(planned_on), self._vehicle)
        # A plug-in may have planned through a block that the estimate had moved.
        touching_m = np.minimum(planned_m[0] - _LOST_M, 0.0)
        roomy_m = _ROOMY_SHARE * settings.planner.clearance_m
        self._needed_m = np.clip(planned_m - _LOST_M, touching_m, roomy_m)

    def look(self, blocks: Blocks, remaining_m: float, car: Pose) -> Outlook:
        rows, bounds = len(self._needed_m), _bounds(blocks)
        first = int(np.clip((1 - remaining_m / (self._length_m or 1.0)) * rows, 0, rows - 1))
        # The controller's report is a little old.
        beside = np.array([[car.x], [car.y]]) - self._poses[:2, first : first + _NEXT]
        nearest = int(np.hypot(*beside).argmin())
        first, offset = first + nearest, beside[:, nearest]
        gaps = gaps_m(self._poses[:, first : first + _HORIZON], bounds, self._vehicle)
        tight = np.flatnonzero((gaps < self._needed_m[first : first + _HORIZON]).any(axis=1))
        astray_m, grazing = float(np.hypot(*offset)), False
        if astray_m > _ASTRAY_M and gaps[:_NEXT].min() < astray_m + _GRAZE_M:
            driven = self._poses[:, first : first + _NEXT] + np.append(offset, 0.0)[:, None]
            ahead_m = gaps_m(driven, bounds, self._vehicle)
            grazing = bool((ahead_m < np.minimum(ahead_m[0] - _GRAZE_M / 2, _GRAZE_M)).any())
        doubts_m = [_DOUBT_SDS * block.sd_m + astray_m for block in blocks]
        return Outlook(
            tight_m=float(tight[0]) * STEP_M if len(tight) else None,
            doubtful=bool((gaps[:_SOON] < doubts_m).any()),
            grazing=grazing,
        )


def _bounds(blocks: Blocks) -> np.ndarray:
    return np.array([block.bounds(CELL_M) for block in blocks])
