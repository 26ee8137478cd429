"""Watches the leg that is being driven for a block that proves to be nearer than was planned."""

import numpy as np

from paddock_core.arena.estimate import PlacedBlock
from paddock_core.arena.layout import CELL_M
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_planning.clearance import STEP_M, gaps_m, samples

_LOST_M = 0.006
_ROOMY_SHARE = 0.75
_SOON_M = 0.35
_DOUBT_SDS = 2.0

Blocks = tuple[PlacedBlock, ...]


class Lookout:
    """`planned_on` are the blocks as the planner was told of them."""

    def __init__(self, path: DrivePath, planned_on: Blocks, settings: Settings) -> None:
        self._vehicle, self._length_m = settings.vehicle, path.length_m
        self._samples = samples(path)
        roomy_m = _ROOMY_SHARE * settings.planner.clearance_m
        self._needed_m = np.minimum(self._gaps_m(planned_on) - _LOST_M, roomy_m)

    def look(self, blocks: Blocks, remaining_m: float) -> tuple[float | None, bool]:
        """How far ahead the leg is first too tight, and whether a gap soon is within its doubt."""
        rows = len(self._needed_m)
        first = min(round((1 - remaining_m / (self._length_m or 1.0)) * rows), rows - 1)
        gaps = self._gaps_m(blocks)[max(first, 0) :]
        tight = np.flatnonzero((gaps < self._needed_m[max(first, 0) :]).any(axis=1))
        doubts_m = [_DOUBT_SDS * block.sd_m for block in blocks]
        doubtful = bool((gaps[: round(_SOON_M / STEP_M)] < doubts_m).any())
        return float(tight[0]) * STEP_M if len(tight) else None, doubtful

    def _gaps_m(self, blocks: Blocks) -> np.ndarray:
        bounds = np.array([block.bounds(CELL_M) for block in blocks])
        return gaps_m(self._samples, bounds, self._vehicle)
