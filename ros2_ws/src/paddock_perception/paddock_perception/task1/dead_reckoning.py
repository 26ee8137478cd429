"""Bounds where on the map a card can be, by odometry alone.

The pose that the car drives by is corrected from likely matches, so a wrong match would vouch for
itself. This bound starts from the start pose, and only a card whose face is certain narrows it.
"""

import math

from paddock_core.geometry import Point, Pose
from paddock_core.settings.mission import PerceptionSettings

_GYRO_RAD = math.radians(2)
"""What the gyro may add in a run to the error of the start's heading."""
_SLIP_SHARE = 0.02


class DeadReckoning:
    """The reckoned frame is the map, turned and shifted by errors that are unknown but bounded."""

    def __init__(self, settings: PerceptionSettings, start: Pose, odometry: Pose) -> None:
        self._from_odometry = start.compose(odometry.inverse())
        self._push_m = settings.push_m
        self._half_step_rad = (math.radians(settings.start_error_deg) + _GYRO_RAD) / 3
        self.turns_rad = 0.0, -2 * self._half_step_rad, 2 * self._half_step_rad
        """The error of the heading is within half a step of one of these."""
        self._reckoned = self._true = start.point
        self._slack_m = settings.start_error_m

    def pose(self, odometry: Pose) -> Pose:
        return self._from_odometry.compose(odometry)

    def drive(self, distance_m: float) -> None:
        self._slack_m += _SLIP_SHARE * distance_m

    def fix(self, reckoned: Point, true: Point, slack_m: float) -> None:
        """Take a card whose face is certain, unless it is a rough one that tells nothing new."""
        centre, radius_m = self.reach(reckoned, 0.0, 0.0)
        if min(slack_m, 2 * slack_m - math.dist(centre, true)) < radius_m - self._push_m:
            self._reckoned, self._true, self._slack_m = reckoned, true, slack_m

    def reach(self, reckoned: Point, turn_rad: float, slack_m: float) -> tuple[Point, float]:
        """The circle on the map in which a point lies, if the heading is off by about so much."""
        x, y = reckoned[0] - self._reckoned[0], reckoned[1] - self._reckoned[1]
        swing_m = self._half_step_rad * math.hypot(x, y)
        radius_m = self._push_m + math.hypot(self._slack_m, slack_m) + swing_m
        return Pose(*self._true, turn_rad).to_parent(x, y), radius_m
