"""Has the controller drive one path at a time, and halts early where the scan shows it blocked."""

import math

from paddock_core.motion import MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.path import DrivePath
from paddock_core.scan_points import Points
from paddock_core.settings import Settings
from paddock_planning.area.planner import AreaPlanner
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH

_LONGEST_WHEELBASES = 350
# Shares of the body's length: the room that it leaves, so that both parties can still turn away.
_STANDOFF = 0.6
_GENTLE_SHARE = 0.5


class Pilot:
    """`path` is what is left to drive, or None once the motion has ended."""

    def __init__(self, mission: Component, settings: Settings) -> None:
        self._mission, self._settings = mission, settings
        vehicle = settings.vehicle
        self._standoff_m = _STANDOFF * vehicle.length_m
        self._brake_mps2 = _GENTLE_SHARE * vehicle.brake_mps2
        self._look_m = 2 * self._standoff_m + vehicle.top_speed_mps**2 / self._brake_mps2
        self.path: DrivePath | None = None
        self.fault = ""
        self._goal, self._cancelled = "", False
        self._left_m = self._heard_s = self._free_s = 0.0
        mission.listen(FOLLOW_PATH.feedback, self._on_progress)
        mission.listen(FOLLOW_PATH.reply, self._on_result)

    def drive(self, path: DrivePath, share: float) -> None:
        """`share` is of the top speed. Of a very long path it drives only the beginning."""
        mission, vehicle = self._mission, self._settings.vehicle
        self.path = path.until(_LONGEST_WHEELBASES * vehicle.wheelbase_m)
        self._left_m, self._cancelled = self.path.length_m, False
        self._heard_s = self._free_s = mission.now_s
        mission.emit(topics.SPEED_LIMIT, share * vehicle.top_speed_mps)
        self._goal = mission.call(FOLLOW_PATH, PathGoal(self.path))

    def halt(self) -> None:
        if self.path and not self._cancelled:
            self._cancelled = True
            self._mission.emit(FOLLOW_PATH.cancel, Call(self._goal, None))
        if self._mission.now_s - self._heard_s > 2 * self._settings.route.silent_after_s:
            self.path = None

    def watch(self, planner: AreaPlanner, points: Points, share: float, bide_s: float) -> None:
        """Slow down for what is on the path, and give the path up after `bide_s` in front of it."""
        mission, settings = self._mission, self._settings
        if self.path is None:
            return
        ahead = self.path.after(self.path.length_m - self._left_m).until(self._look_m)
        free_m = planner.free_m(ahead, points) if len(points) else math.inf
        limit_mps = math.sqrt(2 * self._brake_mps2 * max(free_m - self._standoff_m, 0.0))
        if limit_mps >= 2 * settings.tracker.creep_mps:
            self._free_s = mission.now_s
        else:
            limit_mps = 0.0
        mission.emit(topics.SPEED_LIMIT, min(limit_mps, share * settings.vehicle.top_speed_mps))
        forgotten = mission.now_s - self._heard_s > 2 * settings.route.silent_after_s
        if forgotten or mission.now_s - self._free_s > bide_s:
            self.halt()

    def _on_progress(self, call: Call[PathFeedback]) -> None:
        if call.id == self._goal:
            self._left_m, self._heard_s = call.value.progress.remaining_m, self._mission.now_s

    def _on_result(self, call: Call[MotionResult]) -> None:
        if call.id == self._goal:
            self.path, result = None, call.value
            ended_well = result.status in (MotionStatus.SUCCEEDED, MotionStatus.CANCELLED)
            self.fault = "" if ended_well else f"{result.status.value}: {result.detail}"
