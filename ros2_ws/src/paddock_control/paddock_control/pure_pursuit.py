"""The built-in tracker: regulated pure pursuit with feed-forward."""

import math

from paddock_control.actuators import CarState, curvature_of, steering_of
from paddock_control.segment import Segment
from paddock_control.tracker import Steer
from paddock_core.geometry import Pose, clamp
from paddock_core.settings import Settings

# The servo is overdriven so as to reach its aim in this share of its time constant.
_AIM = 0.3


class PurePursuit:
    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker

    def steer(self, car: CarState, segment: Segment, place_m: float) -> Steer:
        vehicle, tracker = self._vehicle, self._tracker
        speed_mps = max(segment.gear * car.speed_mps, 0.0)
        planned = segment.curvature_at(place_m + speed_mps * _AIM * tracker.servo_response_s)
        wanted = planned + self._pursuit(car.pose, segment, place_m, planned)
        aim = clamp(steering_of(vehicle, wanted), -1.0, 1.0)
        steering = clamp(car.steering + (aim - car.steering) / _AIM, -1.0, 1.0)
        lag = abs(aim - car.steering)
        if speed_mps > tracker.creep_mps:
            # A step of the pose moves only the aim, and that is no reason to brake.
            lag = min(lag, abs(steering_of(vehicle, planned) - car.steering))
        limit_mps = tracker.crawl_mps if lag > tracker.steer_error else math.inf
        return Steer(curvature=curvature_of(vehicle, steering), limit_mps=limit_mps)

    def _pursuit(self, pose: Pose, segment: Segment, place_m: float, planned: float) -> float:
        """The curvature that leads back to the path.

        Feed-forward drives the path's own bend, so the lookahead point lies on its tangent. It
        cuts no corner, and stays a whole lookahead away even in the last centimetres.
        """
        tracker = self._tracker
        bend = min(abs(planned) * self._vehicle.min_radius_m, 1.0)
        lookahead_m = tracker.lookahead_m + (tracker.lock_lookahead_m - tracker.lookahead_m) * bend
        abreast = segment.pose_at(place_m)
        tangent = Pose(abreast.x, abreast.y, abreast.yaw + segment.skew_at(place_m))
        ahead_m, left_m = pose.to_local(*tangent.to_parent(segment.gear * lookahead_m))
        return 2 * left_m / math.hypot(ahead_m, left_m) ** 2
