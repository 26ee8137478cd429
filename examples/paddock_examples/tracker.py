"""Stanley steering, as a tracker: `paddock sim task1 --set tracker.plugin=stanley`.

A tracker only steers. The controller finds the car on its path, sets the speed, and stops it.
"""

import math

from paddock_control.actuators import CarState
from paddock_control.segment import Segment
from paddock_control.tracker import Steer
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.settings import Settings

CROSS_TRACK_GAIN = 2.0
"""In 1/s: the leading axle closes its distance to the path at about this rate."""
SOFTENING_MPS = 0.3
"""Keeps the correction gentle at a crawl."""
OVERDRIVE = 3.0
"""The servo is slow, so it is asked for this many times the change that is wanted."""


class Stanley:
    """Turns the wheels along the path, and then towards it by how far the leading axle is off."""

    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker

    def steer(self, car: CarState, segment: Segment, place_m: float) -> Steer:
        wheelbase_m, lock_rad = self._vehicle.wheelbase_m, self._vehicle.lock_rad
        speed_mps, gear = abs(car.speed_mps), segment.gear

        # The path's own bend, taken from where the car will be once the servo has moved.
        ahead_m = speed_mps * self._tracker.servo_response_s / OVERDRIVE
        bend_rad = math.atan(wheelbase_m * segment.curvature_at(place_m + ahead_m))

        # In reverse, an imagined axle behind the car leads, and the heading answers the other way.
        abreast = segment.pose_at(place_m)
        tangent = Pose(abreast.x, abreast.y, abreast.yaw + segment.skew_at(place_m))
        _, left_of_path_m = tangent.to_local(*car.pose.to_parent(gear * wheelbase_m))
        heading_rad = gear * wrap_angle(tangent.yaw - car.pose.yaw)
        cross_track_rad = math.atan2(CROSS_TRACK_GAIN * left_of_path_m, speed_mps + SOFTENING_MPS)
        aim_rad = clamp(bend_rad + heading_rad - cross_track_rad, -lock_rad, lock_rad)

        wheels_rad = car.steering * lock_rad
        asked_rad = clamp(wheels_rad + OVERDRIVE * (aim_rad - wheels_rad), -lock_rad, lock_rad)
        # To drive on while the wheels still point elsewhere would leave the path.
        lagging = abs(aim_rad - wheels_rad) > self._tracker.steer_error * lock_rad
        return Steer(
            curvature=math.tan(asked_rad) / wheelbase_m,
            limit_mps=self._tracker.crawl_mps if lagging else math.inf,
        )
