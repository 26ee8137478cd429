"""Runs the estimator for a mission: feeds it, and has the car drive by what it finds."""

import math
from collections import deque
from collections.abc import Callable

from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.signals import Range
from paddock_core.vision import Detections
from paddock_missions.estimation.estimator import Estimator, warm_up
from paddock_missions.estimation.landmarks import Landmarks
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics

_LEAST_STEP_M = 0.002
_TURN_M = 0.5
"""Weighs a radian against a metre."""
_REPORT_EVERY_S = 0.5
_MOST_WAITING = 8
_MOST_AHEAD_S = 1.0


class Localiser:
    """`on_frame` gets each frame of a run once its odometry has come, or has been waited for."""

    def __init__(
        self, mission: TimedMission, settings: Settings, on_frame: Callable[[Detections], None]
    ) -> None:
        warm_up()
        self._mission, self._settings, self._on_frame = mission, settings, on_frame
        self._waiting: deque[tuple[float, Detections]] = deque()
        self.begin(Landmarks(bodies=()))
        mission.outputs |= {topics.ESTIMATE}
        mission.listen(topics.DETECTIONS, self._on_detections)

    def begin(self, landmarks: Landmarks) -> None:
        """The car is on its start, and nothing of an earlier run is kept."""
        mission = self._mission
        self.estimator = Estimator(self._settings, landmarks, mission.start, mission.odometry)
        self._waiting.clear()
        self._stamp_s = self._reported_s = -math.inf
        self._followed_at = mission.odometry_pose

    def hear(self, echo: Range) -> None:
        if self._mission.phase.running:
            self.estimator.hear(echo)

    def tick(self) -> None:
        self._serve()
        if self._mission.now_s - self._reported_s >= _REPORT_EVERY_S:
            self.report()

    def report(self) -> None:
        self._reported_s = self._mission.now_s
        self._mission.emit(topics.ESTIMATE, self.estimator.estimate())

    @property
    def lag_m(self) -> float:
        """From the pose that the car drives by to the estimated one."""
        return self._mission.pose.distance_to(self.estimator.pose)

    def follow(self, share: float = math.inf) -> None:
        """Move the car's pose to the estimate, by at most a `share` of what it has just driven."""
        mission = self._mission
        odometry, now, wanted = mission.odometry_pose, mission.pose, self.estimator.pose
        step_m = max(now.distance_to(wanted), _TURN_M * abs(wrap_angle(wanted.yaw - now.yaw)))
        most_m = _LEAST_STEP_M + share * max(odometry.distance_to(self._followed_at), 1e-9)
        self._followed_at = odometry
        if step_m > _LEAST_STEP_M:
            mission.anchor(now.towards(wanted, min(most_m / step_m, 1.0)))

    def relocate(self, pose: Pose) -> None:
        self.estimator.relocate(pose)
        self._mission.anchor(pose)

    def _on_detections(self, frame: Detections) -> None:
        # When the car takes over from its laptop, both may read one frame.
        if not self._mission.phase.running or frame.stamp_s <= self._stamp_s:
            return
        # One stamp from the future must not shut out all the frames after it.
        if frame.stamp_s < self._mission.now_s + _MOST_AHEAD_S:
            self._stamp_s = frame.stamp_s
        self._waiting.append((self._mission.now_s, frame))
        self._serve()

    def _serve(self) -> None:
        mission = self._mission
        while self._waiting and mission.phase.running:
            (heard_s, frame), latest = self._waiting[0], mission.odometry.latest
            patient = mission.now_s - heard_s <= self._settings.perception.pose_wait_s
            patient &= len(self._waiting) <= _MOST_WAITING
            if patient and (latest is None or latest.stamp_s < frame.stamp_s):
                return
            self._waiting.popleft()
            self._on_frame(frame)
