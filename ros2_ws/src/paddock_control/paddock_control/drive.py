"""One motion, from its first command until the car stands and there is a result."""

import math

from paddock_control.actuators import CarState
from paddock_control.follower import PathFollower
from paddock_control.obstacle_stops.base import ObstacleStop
from paddock_control.tracker import Tracker
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import MotionProgress, MotionResult, MotionStatus
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Velocity

_STALL_SHARE = 0.5


class Drive:
    """`verdict` is set as soon as the end is decided; `braked_s` once the brake is on for good."""

    def __init__(
        self,
        path: DrivePath,
        tracker: Tracker,
        guard: ObstacleStop,
        settings: Settings,
        now_s: float,
    ) -> None:
        self._settings, self._guard = settings, guard
        self.follower = PathFollower(path, tracker, settings)
        self.progress = MotionProgress(path.length_m, 0.0)
        self.verdict: MotionResult | None = None
        self.braked_s: float | None = None
        self._free_s = self._advanced_s = now_s
        self._least_left_m = math.inf
        self.limit_mps = self._halting_mps = math.inf

    def halt(self, status: MotionStatus, detail: str) -> None:
        """Brake along the path. The first reason stays."""
        self.verdict = self.verdict or MotionResult(status, detail)

    def command(self, car: CarState, now_s: float) -> Velocity:
        self.progress = self.follower.observe(car)
        if self.braked_s is not None:
            return Velocity()
        tracker = self._settings.tracker
        limit_mps = min(self._obstacle_limit_mps(car, now_s), self.limit_mps)
        self._watch_progress(now_s, held=not limit_mps)
        if self.progress.off_path_m > tracker.off_path_m:
            self.halt(MotionStatus.OFF_PATH, f"{self.progress.off_path_m:.3f} m from the path")
            limit_mps = 0.0
        if self.verdict:
            # The brake alone would freeze the steering, and the car would leave the path.
            self._halting_mps = min(self._halting_mps, abs(car.speed_mps))
            self._halting_mps -= self._settings.vehicle.brake_mps2 / tracker.rate_hz
            limit_mps = min(limit_mps, self._halting_mps)
        if self.follower.arriving(car) or (self.verdict and limit_mps < tracker.creep_mps):
            self.braked_s = now_s
            return Velocity()
        try:
            return self.follower.command(car, limit_mps) if limit_mps else Velocity()
        except InputError as error:
            self.halt(MotionStatus.ABORTED, str(error))
            self.braked_s = now_s
            return Velocity()

    def result_at_rest(self, car: CarState) -> MotionResult | None:
        """How the motion ended, or None if the car stopped short and has to drive on."""
        self.progress = self.follower.observe(car)
        if self.verdict:
            return self.verdict
        if self.progress.remaining_m > self._settings.tracker.goal_tolerance_m:
            self.braked_s = None
            return None
        return MotionResult(MotionStatus.SUCCEEDED)

    def _obstacle_limit_mps(self, car: CarState, now_s: float) -> float:
        follower, settings = self.follower, self._settings
        gear, left_m = follower.segment.gear, max(follower.left_m, 0.0)

        def way(ahead_m: float) -> Pose:
            return follower.segment.pose_at(follower.place_m + ahead_m)

        limit_mps = self._guard.limit_mps(gear * car.speed_mps, way, left_m, gear, car.pose)
        # Inching up to the gap counts as held, or the echo's noise would put off the end for ever.
        if limit_mps >= settings.tracker.creep_mps:
            self._free_s = now_s
        elif now_s - self._free_s > settings.obstacle_stop.give_up_s:
            side = "ahead" if gear > 0 else "behind"
            self.halt(MotionStatus.OBSTACLE, f"something is in the way {side}")
        return limit_mps

    def _watch_progress(self, now_s: float, held: bool) -> None:
        tracker = self._settings.tracker
        step_m = _STALL_SHARE * tracker.crawl_mps * tracker.stalled_after_s
        if held or self.progress.remaining_m < self._least_left_m - step_m:
            self._least_left_m, self._advanced_s = self.progress.remaining_m, now_s
        elif now_s - self._advanced_s > tracker.stalled_after_s:
            self.halt(MotionStatus.STALLED, f"no progress for {tracker.stalled_after_s:g} s")
