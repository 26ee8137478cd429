"""Corrects odometry from sightings of known cards, with an extended Kalman filter on the pose."""

import math

import numpy as np

from paddock_core.arena.task1 import Sighting
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.pose_history import PoseHistory
from paddock_core.signals import Odometry, StampedPose

# Deviations. Those of odometry are what one metre, or one second, adds.
_START = np.array([0.008, 0.008, math.radians(0.8)])
_SLIP_M = 0.008
_TURN_RAD = math.radians(0.3)
_GYRO_RAD = math.radians(0.1)
# People place a block, and tape a card on it, no better than this.
_PLACING_M = 0.008
_BEARING_RAD = math.radians(0.7)
_DEPTH_SHARE = 0.05
_STAMP_S = 0.025
# 99% of true sightings pass: chi-squared with two degrees of freedom.
_GATE = 9.2
# Frames from one spot share their errors, so they count once.
_FRESH_SPOT_M = 0.05
# A card that is certain but out of place shows a push, or a start that was turned.
_PUSH_M = 0.06
_ASKEW_RAD = math.radians(3)


class DriftFilter:
    def __init__(self, camera_ahead_m: float, start: Pose) -> None:
        self.map_to_odom = self._trusted = start
        self.rejected = 0
        self._camera_ahead_m = camera_ahead_m
        self._odometry = PoseHistory()
        self._covariance = np.diag(_START**2)
        self._updated = StampedPose(0.0, Pose())
        self._driven_m = self._updated_at_m = 0.0
        self._seen_at_m: dict[tuple[int, str], float] = {}

    @property
    def pose(self) -> Pose:
        """The newest pose on the map."""
        return self.map_to_odom.compose(self._latest.pose)

    @property
    def _latest(self) -> StampedPose:
        return self._odometry.latest or self._updated

    def move(self, odometry: Odometry) -> None:
        self._driven_m += self._latest.pose.distance_to(odometry.pose)
        self._odometry.add(StampedPose(odometry.stamp_s, odometry.pose))

    def anchor(self, pose: Pose) -> None:
        """Take the car to be at `pose` now."""
        self.map_to_odom, self._trusted = pose.compose(self._latest.pose.inverse()), pose
        self._covariance = np.diag(_START**2)
        self._updated, self._updated_at_m = self._latest, self._driven_m
        self._seen_at_m.clear()

    def correct(self, sighting: Sighting, card: Pose, certain: bool = False) -> bool:
        """Use a sighting of the card at `card`, and say whether it changed the estimate.

        One that is `certain` is never refused: it is the pose that is doubted then.
        """
        key = sighting.obstacle, sighting.face.value
        odom = self._odometry.at(sighting.stamp_s)
        velocity = self._odometry.velocity_at(sighting.stamp_s)
        if odom is None or velocity is None or sighting.stamp_s < self._updated.stamp_s:
            return False
        if not certain and self._driven_m - self._seen_at_m.get(key, -math.inf) < _FRESH_SPOT_M:
            return False
        self._predict(StampedPose(sighting.stamp_s, odom))

        pose = self.map_to_odom.compose(odom)
        ahead_m, left_m = pose.to_local(*card.point)
        depth_m = ahead_m - self._camera_ahead_m
        if depth_m <= _PLACING_M:
            return False
        if certain:
            self._doubt(pose)
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        of_depth, of_left = np.array([-cos, -sin, left_m]), np.array([sin, -cos, -ahead_m])
        of_bearing = (depth_m * of_left - left_m * of_depth) / (depth_m**2 + left_m**2)
        jacobian = np.array([of_bearing, of_depth])
        surprise = np.array(
            [sighting.bearing_rad - math.atan2(left_m, depth_m), sighting.depth_m - depth_m]
        )
        swept_rad = velocity.yaw_rate_rps * _STAMP_S * ahead_m / depth_m
        rolled_m = velocity.speed_mps * _STAMP_S
        bearing_noise = _BEARING_RAD**2 + (_PLACING_M / depth_m) ** 2 + swept_rad**2
        depth_noise = (_DEPTH_SHARE * depth_m) ** 2 + _PLACING_M**2 + rolled_m**2
        noise = np.diag([bearing_noise, depth_noise])
        weight = np.linalg.inv(jacobian @ self._covariance @ jacobian.T + noise)
        if not surprise @ weight @ surprise <= (math.inf if certain else _GATE):
            self.rejected += 1
            return False

        gain = self._covariance @ jacobian.T @ weight
        dx, dy, turn = (gain @ surprise).tolist()
        self._covariance -= gain @ jacobian @ self._covariance
        corrected = Pose(pose.x + dx, pose.y + dy, wrap_angle(pose.yaw + turn))
        self.map_to_odom = corrected.compose(odom.inverse())
        self._seen_at_m[key] = self._driven_m
        return True

    def _doubt(self, pose: Pose) -> None:
        swing = np.array([self._trusted.y - pose.y, pose.x - self._trusted.x, 1.0])
        self._covariance += _ASKEW_RAD**2 * np.outer(swing, swing)
        self._covariance += np.diag([_PUSH_M**2, _PUSH_M**2, 0.0])
        self._trusted = pose

    def _predict(self, odom: StampedPose) -> None:
        before = self.map_to_odom.compose(self._updated.pose)
        after = self.map_to_odom.compose(odom.pose)
        lever = np.array([[1, 0, before.y - after.y], [0, 1, after.x - before.x], [0, 0, 1]])
        driven_m = self._driven_m - self._updated_at_m
        turning = _TURN_RAD**2 * driven_m + _GYRO_RAD**2 * (odom.stamp_s - self._updated.stamp_s)
        added = np.diag([_SLIP_M**2 * driven_m, _SLIP_M**2 * driven_m, turning])
        self._covariance = lever @ (self._covariance + added / 2) @ lever.T + added / 2
        self._updated, self._updated_at_m = odom, self._driven_m
