"""Gives way at a merge to what the scanner sees on the other road. It needs no radio.

The obstacle stop guards only the vehicle's own path, which a cart from the side enters too late.
So whichever cart's nose is nearer to the merge goes first. Of two that are level both brake, and
the one that has the other on its right halts further back, which leaves the other in front.
"""

import math
from dataclasses import dataclass

import numpy as np

from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline
from paddock_missions.route.merges import Merge
from paddock_missions.route.pace import Pace

# In the vehicle's widths.
# Both carts are placed with some error, so one on the road may show only `_BY_ROAD` from its line.
_ON_ROAD, _BY_ROAD = 0.62, 1.0
_LEVEL, _FURTHER_BACK, _GAP, _UNMOVED, _INTRUDING = 0.8, 2.0, 1.5, 0.5, 0.7
_LAG_S, _MEMORY_S = 0.4, 0.5
# Before it passes a cart that stands short of the merge. They differ, so that only one goes.
_PATIENCE_S = {False: 2.0, True: 6.0}


@dataclass(slots=True)
class _Rival:
    """What is on the other road, level with the vehicle or ahead, by its distance to the mark."""

    front_m: float
    rear_m: float
    seen_s: float
    rest_m: float  # where its front was at `rest_s`
    rest_s: float
    on_road: bool = False  # or else it may be a post beside it
    passing: bool = False


class GiveWay:
    def __init__(
        self, merges: list[Merge], line: Centreline, settings: Settings, pace: Pace
    ) -> None:
        self._merges, self._line, self._pace = merges, line, pace
        self._vehicle = vehicle = settings.vehicle
        self._creep_mps = settings.tracker.creep_mps
        self._watch_m = vehicle.top_speed_mps**2 / vehicle.brake_mps2 + 2 * vehicle.top_speed_mps
        self.near: list[Merge] = []
        self._station_m, self._rivals = math.nan, dict[Merge, _Rival]()

    def follow(self, station_m: float) -> None:
        if station_m != self._station_m:
            self._station_m = station_m
            self.near = [m for m in self._merges if -m.length_m < self._to_m(m) < self._watch_m]

    def hear(self, scan: Scan, pose: Pose, since_m: float, now_s: float) -> None:
        """The scan was made with the rear axle at `pose`, `since_m` ago."""
        width_m, ranges_m = self._vehicle.width_m, scan.ranges_m
        rays = np.flatnonzero((ranges_m > _ON_ROAD * width_m) & (ranges_m < math.inf))
        if not len(rays):
            return
        seen = ranges_m[rays] * np.exp(1j * (pose.yaw + scan.first_rad + scan.step_rad * rays))
        points = (seen + complex(*pose.to_parent(self._vehicle.nose_m)))[:, None]
        for merge in self.near:
            apart_m = np.abs(points - merge.other)
            aside_m = apart_m.min(1)
            theirs = aside_m <= _BY_ROAD * width_m
            # What is on the own road is the obstacle stop's.
            theirs[theirs] = np.abs(points[theirs] - merge.own).min(1) > _ON_ROAD * width_m
            if not theirs.any():
                continue
            to_mark_m = self._to_mark_m(merge, points[theirs, 0], apart_m[theirs].argmin(1))
            own_m = self._to_m(merge) + since_m
            # Past the marks nobody can halt further back, so there the side decides at once.
            level_m = _LEVEL * width_m * (1 if own_m > 0 else merge.from_right / 2)
            if (ahead := to_mark_m < own_m + level_m).any():
                rival = self._note(merge, to_mark_m[ahead].min(), to_mark_m[ahead].max(), now_s)
                rival.on_road |= bool(aside_m[theirs][ahead].min() <= _ON_ROAD * width_m)

    def limit_mps(self, stands: bool, now_s: float) -> float:
        limit_mps, width_m = math.inf, self._vehicle.width_m
        for merge, rival in list(self._rivals.items()):
            if now_s - rival.seen_s > _MEMORY_S or merge not in self.near:
                del self._rivals[merge]
                continue
            own_m = self._to_m(merge)
            clear = not rival.on_road or rival.front_m > min(own_m, 0.0) - _INTRUDING * width_m
            waited = stands and now_s - rival.rest_s > _PATIENCE_S[merge.from_right]
            rival.passing = clear and (rival.passing or waited)
            halt_m = min(_FURTHER_BACK * width_m * merge.from_right, rival.rear_m + _GAP * width_m)
            allowed_mps = self._pace.approach_mps(own_m - halt_m, _LAG_S)
            limit_mps = min(limit_mps, self._pace.walk_mps if rival.passing else allowed_mps)
        return limit_mps if limit_mps >= self._creep_mps else 0.0

    def _to_m(self, merge: Merge) -> float:
        """From the nose to the own road's mark."""
        return self._line.shift_m(self._station_m + self._vehicle.nose_m, merge.station_m)

    def _to_mark_m(self, merge: Merge, points: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        steps = np.gradient(merge.other)[nearest]
        along_m = ((points - merge.other[nearest]) * np.exp(-1j * np.angle(steps))).real
        return np.asarray(merge.other_to_mark_m[nearest] - along_m)

    def _note(self, merge: Merge, front_m: float, rear_m: float, now_s: float) -> _Rival:
        rival, front_m, rear_m = self._rivals.get(merge), float(front_m), float(rear_m)
        unmoved_m = _UNMOVED * self._vehicle.width_m
        if rival and abs(front_m - rival.rest_m) <= unmoved_m:
            rival.front_m, rival.rear_m, rival.seen_s = front_m, rear_m, now_s
        else:
            rival = self._rivals[merge] = _Rival(front_m, rear_m, now_s, front_m, now_s)
        return rival
