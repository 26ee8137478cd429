"""The component that drives moves one at a time, and measures each by odometry."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from paddock_core.geometry import Pose, wrap_angle
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Health, StampedPose, Stops
from paddock_core.vision import Frame, Image
from paddock_missions.heartbeats import Heartbeats, Part
from paddock_missions.motion_client import MotionClient
from paddock_ros import topics
from paddock_ros.component import Component

# The gyro settles, and the board says whether it holds a stop and what it was flashed with.
_REST_S = 1.5
_READY_WITHIN_S = 4.0
_ASKEW_DEG = 10.0
_STEADY_S, _PICTURE_WITHIN_S = 0.3, 3.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Travel:
    """`ahead_m` and `left_m` are from the first pose to the last. The turn may exceed a lap."""

    ahead_m: float
    left_m: float
    turn_rad: float

    @staticmethod
    def of(track: Sequence[Pose]) -> "Travel":
        ahead_m, left_m = track[0].to_local(*track[-1].point)
        turn_rad = sum(wrap_angle(after.yaw - before.yaw) for before, after in pairwise(track))
        return Travel(ahead_m=ahead_m, left_m=left_m, turn_rad=turn_rad)


class MoveDrive(Component):
    """Host it beside a serial bridge and a controller, until it is `finished`.

    The car halts after each arc. The next starts where that one should have ended, so that errors
    do not add up. `tracks` has one for each arc that was begun, and `done` counts those completed.

    After each count of arcs in `snaps` it waits for a frame that was taken at rest. By that count,
    the frame is then in `pictures`, or the cause of its lack in `no_picture`.
    """

    def __init__(
        self, settings: Settings, arcs: Sequence[Arc], snaps: Collection[int] = ()
    ) -> None:
        super().__init__("drive", 1 / settings.tracker.rate_hz, [topics.SPEED_LIMIT])
        self.tracks: list[list[Pose]] = []
        self.done, self.trouble, self.finished = 0, "", False
        self.films = bool(snaps)
        self.pictures: dict[int, Image] = {}
        self.no_picture: dict[int, str] = {}
        self._snaps, self._steady_s, self._camera_fault = set(snaps), math.inf, ""
        self._arcs, self._pose, self._stops = arcs, Pose(), Stops()
        # At top speed, a car that is not calibrated overshoots a short straight twice as far.
        self._speed_mps = settings.vehicle.lock_speed_mps
        self._braking_s = 2 * self._speed_mps / settings.vehicle.brake_mps2
        self._began_s, self._stands_s = math.inf, math.inf
        self._motion = MotionClient(self, self._on_drive_end)
        parts = Part.SERIAL, Part.CONTROLLER
        self._heartbeats = Heartbeats(self, parts, settings.task1.silent_after_s)
        self.listen(topics.ROBOT_POSE, self._on_pose)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.IMAGE, self._on_frame)
        self.listen(topics.CAMERA_HEALTH, self._on_camera)

    @property
    def wants_picture(self) -> bool:
        return self._steady_s < math.inf

    def on_tick(self) -> None:
        self._began_s = min(self._began_s, self.now_s)
        self._heartbeats.tick()
        self.emit(topics.SPEED_LIMIT, self._speed_mps)
        if self.trouble or (self.done == len(self._arcs) and self.done not in self._snaps):
            self.finished = not (self.trouble and self.tracks) or self.now_s >= self._stands_s
        elif self._stops.latched:
            self._give_up(f"the car is stopped by {self._stops.describe()}")
        elif not self.tracks:
            self._set_off()
        elif fault := self._heartbeats.fault():
            self._give_up(fault)
        elif self._motion.driving:
            self._motion.watch()
        elif self.done in self._snaps:
            self._await_picture()
        else:
            self._drive(self._motion.path.end)

    def _set_off(self) -> None:
        waited_s, hindrance = self.now_s - self._began_s, self._heartbeats.unready()
        if hindrance and waited_s > _READY_WITHIN_S:
            self._give_up(hindrance)
        elif not hindrance and waited_s >= _REST_S:
            if self.done in self._snaps:
                self._await_picture()
            else:
                self._drive(self._pose)

    def _await_picture(self) -> None:
        self._steady_s = min(self._steady_s, self.now_s + _STEADY_S)
        if self.now_s > self._steady_s + _PICTURE_WITHIN_S:
            self.no_picture[self.done] = self._camera_fault or "the camera gave no frame"
            self._end_snap()

    def _on_frame(self, frame: Frame) -> None:
        if frame.stamp_s >= self._steady_s:
            self.pictures[self.done] = frame.image
            self._end_snap()

    def _end_snap(self) -> None:
        self._snaps.remove(self.done)
        self._steady_s = math.inf

    def _on_camera(self, health: Health) -> None:
        self._camera_fault = health.reason

    def _drive(self, start: Pose) -> None:
        self.tracks.append([self._pose])
        self._motion.drive(DrivePath(start, (self._arcs[self.done],)))

    def _on_drive_end(self, result: MotionResult) -> None:
        askew_deg = abs(math.degrees(self._pose.relative_to(self._motion.path.end).yaw))
        if result.status is not MotionStatus.SUCCEEDED:
            self._give_up(f"{result.detail} ({result.status.value})")
        elif askew_deg > _ASKEW_DEG:
            self._give_up(
                f"the car ended {askew_deg:.0f}° off its heading. It steers less than its "
                "settings say; run `paddock calibrate`"
            )
        else:
            self.done += 1

    def _give_up(self, trouble: str) -> None:
        self._motion.abandon()
        self.trouble, self._stands_s = trouble, self.now_s + self._braking_s

    def _on_pose(self, sample: StampedPose) -> None:
        self._pose = sample.pose
        if self.tracks:
            self.tracks[-1].append(sample.pose)

    def _on_stops(self, stops: Stops) -> None:
        self._stops = stops
