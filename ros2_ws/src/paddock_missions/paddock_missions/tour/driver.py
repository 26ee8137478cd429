"""Has the controller drive one path at a time, and halts early where the scan shows it blocked."""

import math

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_missions.motion_client import MotionClient
from paddock_missions.tour.scene import Scene
from paddock_ros import topics
from paddock_ros.component import Component

_LONGEST_WHEELBASES = 350
# Shares of the body's length: the room that it leaves, so that both parties can still turn away.
_STANDOFF = 0.6
_GENTLE_SHARE = 0.5


class Driver:
    """`fault` says why the last drive failed, if it did. A `share` is of the top speed."""

    def __init__(self, mission: Component, settings: Settings) -> None:
        self._mission, self._settings, vehicle = mission, settings, settings.vehicle
        self._standoff_m = _STANDOFF * vehicle.length_m
        self._brake_mps2 = _GENTLE_SHARE * vehicle.brake_mps2
        self._look_m = 2 * self._standoff_m + vehicle.top_speed_mps**2 / self._brake_mps2
        patience_s = 2 * settings.route.silent_after_s
        self.motion = MotionClient(mission, self._on_end, patience_s=patience_s)
        self.fault, self._cancelled = "", False
        self._free_s = self._blocked_limit_s = 0.0

    def drive(self, path: DrivePath, share: float, blocked_limit_s: float) -> None:
        """Of a very long path it drives only the beginning."""
        mission, vehicle = self._mission, self._settings.vehicle
        self._cancelled, self._free_s, self._blocked_limit_s = False, mission.now_s, blocked_limit_s
        mission.emit(topics.SPEED_LIMIT, share * vehicle.top_speed_mps)
        self.motion.drive(path.until(_LONGEST_WHEELBASES * vehicle.wheelbase_m))

    def halt(self) -> None:
        if not self._cancelled:
            self._cancelled = True
            self.motion.cancel()

    def mind(self, scene: Scene, share: float) -> None:
        """Slow down for what is on the path, and give up a path that stays blocked."""
        mission, settings = self._mission, self._settings
        ahead = self.motion.ahead.until(self._look_m)
        free_m = scene.site.planner.free_m(ahead, scene.seen) if len(scene.seen) else math.inf
        limit_mps = math.sqrt(2 * self._brake_mps2 * max(free_m - self._standoff_m, 0.0))
        if limit_mps >= 2 * settings.tracker.creep_mps:
            self._free_s = mission.now_s
        else:
            limit_mps = 0.0
        mission.emit(topics.SPEED_LIMIT, min(limit_mps, share * settings.vehicle.top_speed_mps))
        if mission.now_s - self._free_s > self._blocked_limit_s:
            self.halt()

    def _on_end(self, result: MotionResult) -> None:
        ended_well = result.status in (MotionStatus.SUCCEEDED, MotionStatus.CANCELLED)
        self.fault = "" if ended_well else f"{result.status.value}: {result.detail}"
