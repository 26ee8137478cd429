"""Checks with the car's own sensors that it stands in the carpark, since odometry may be wrong."""

import math
from collections import deque
from statistics import median

from paddock_core.arena import task2
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Side

_ECHOES = 5
_MARGIN_M = 0.01
_WIDTH_SLACK_M = 0.1


class Parking:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._walls_m: dict[Side, float | None] = dict.fromkeys(Side)
        self._errors_m: deque[float] = deque(maxlen=_ECHOES)

    def hear_side(self, side: Side, distance_m: float | None) -> None:
        self._walls_m[side] = distance_m

    def hear_echo(self, pose: Pose, distance_m: float | None) -> None:
        if distance_m is None:
            self._errors_m.append(math.inf)
        else:
            back_wall_m = pose.to_parent(self._vehicle.nose_m)[1] - distance_m
            self._errors_m.append(-task2.CARPARK_DEPTH_M - back_wall_m)

    def corrected(self, pose: Pose) -> Pose | None:
        """The pose as the three walls give it, or None if the sensors do not see them."""
        left_m, right_m = self._walls_m[Side.LEFT], self._walls_m[Side.RIGHT]
        error_m = median(self._errors_m) if self._errors_m else math.inf
        if left_m is None or right_m is None or abs(error_m) > task2.CARPARK_DEPTH_M:
            return None
        across_m = (left_m + right_m + self._vehicle.width_m) * abs(math.sin(pose.yaw))
        if abs(across_m - 2 * task2.CARPARK_HALF_M) > _WIDTH_SLACK_M:
            return None
        x = (right_m - left_m) / 2 - self._vehicle.ir_ahead_m * math.cos(pose.yaw)
        return Pose(x, pose.y + error_m, pose.yaw)

    def objection(self, pose: Pose) -> str:
        """Why the car is not parked, or nothing if it is."""
        if (corrected := self.corrected(pose)) is None:
            return "the sensors do not see the carpark's three walls"
        if not task2.is_parked(corrected, self._vehicle, _MARGIN_M):
            return "a corner or the heading is outside the carpark"
        return ""
