"""Finds the end of obstacle 2 with a side IR sensor, while the car drives along its near face."""

import math

from paddock_core.arena.task2 import DEPTH_M
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Edge, Side

_ON_FACE_M = 0.06
_LEAST_READINGS = 2


class FaceSweep:
    """`towards` is 1 for a sweep to the east, and -1 for one to the west."""

    def __init__(self, vehicle: Vehicle, near_m: float, towards: int) -> None:
        self.sensor = Side.LEFT if towards > 0 else Side.RIGHT
        self._vehicle, self._near_m, self._towards = vehicle, near_m, towards
        self._readings = 0
        self._passed = False
        self._edge_x: float | None = None

    @property
    def over(self) -> bool:
        """The face has ended, so the car should stop."""
        return self._passed or self._edge_x is not None

    @property
    def end_x(self) -> float | None:
        return None if self.flaw else self._edge_x

    @property
    def flaw(self) -> str:
        if self._readings < _LEAST_READINGS:
            return "too few readings of the face"
        if not self._passed:
            return "no reading past its end"
        return "" if self._edge_x is not None else "the board reported no edge"

    def read(self, pose: Pose, distance_m: float | None) -> None:
        ray = self._ray(pose)
        if distance_m is not None and abs(ray.to_parent(distance_m)[1] - self._near_m) < _ON_FACE_M:
            # The face is still there, so what seemed its end was a glitch.
            self._readings += 1
            self._passed = False
            if self._edge_x is not None and self._towards * (ray.x - self._edge_x) > _ON_FACE_M:
                self._edge_x = None
        else:
            self._passed = True

    def edge(self, edge: Edge, yaw: float) -> None:
        if edge.side is self.sensor and not edge.met_face:
            ray = self._ray(Pose(edge.x, edge.y, yaw))
            slope = math.cos(ray.yaw) / math.sin(ray.yaw)
            # A ray that slants back leaves the obstacle at its far corner.
            corner_m = self._near_m + DEPTH_M * (self._towards * slope < 0)
            self._edge_x = ray.x + (corner_m - ray.y) * slope

    def _ray(self, pose: Pose) -> Pose:
        left = self._towards
        mount = Pose(self._vehicle.ir_ahead_m, left * self._vehicle.width_m / 2, left * math.pi / 2)
        return pose.compose(mount)
