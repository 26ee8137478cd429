"""The component that decides who drives, and the only one that publishes /cmd_vel."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from paddock_control.actuators import Actuators
from paddock_control.drive import Drive
from paddock_control.filters import PoseFilter
from paddock_control.hand_driving import by_hand
from paddock_control.obstacle_stops.all_round import AllRoundStop
from paddock_control.obstacle_stops.base import ObstacleStop
from paddock_control.obstacle_stops.front_scan import FrontScanStop
from paddock_control.obstacle_stops.ultrasonic import UltrasonicStop
from paddock_control.requests import check_path, path_of
from paddock_control.tracker import Tracker
from paddock_core.arena.task1 import Task1State
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.motion import (
    MotionResult,
    MotionStatus,
    Moves,
    MovesResult,
    PathFeedback,
    PathGoal,
)
from paddock_core.path import DrivePath
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import (
    Health,
    Level,
    Odometry,
    Range,
    SerialLink,
    StampedPose,
    Stops,
    Velocity,
)
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import EXECUTE_MOVES, FOLLOW_PATH

REPLACED = MotionResult(MotionStatus.CANCELLED, "replaced by a new path")

_REPORT_HZ = 10
_OUTPUTS = (
    *(topics.CMD_VEL, topics.RANGE_FILTERED, topics.MOTION_HEALTH, topics.MOTION_PROGRESS),
    *(topics.MOTION_RESULT, FOLLOW_PATH.feedback, FOLLOW_PATH.reply, EXECUTE_MOVES.reply),
    topics.TABLET_STATUS,
)


@dataclass(frozen=True, slots=True)
class _Client:
    call_id: str
    follows_path: bool


def _guard_for(settings: Settings) -> ObstacleStop:
    if settings.obstacle_stop.all_round:
        return AllRoundStop(settings)
    return FrontScanStop(settings) if settings.obstacle_stop.scan else UltrasonicStop(settings)


class Controller(Component):
    def __init__(self, settings: Settings) -> None:
        super().__init__("motion_controller", 1 / settings.tracker.rate_hz, _OUTPUTS)
        self._settings = settings
        self._poses = PoseFilter(settings)
        self._actuators = Actuators(settings)
        self._tracker, self._guard = Tracker(settings), _guard_for(settings)
        self._stops = Stops()
        self._motion: tuple[_Client, Drive] | None = None
        self._teleop = self._sent = Velocity()
        self._teleop_until_s = -math.inf
        self._hindrance = ""
        self._speed_limit: tuple[float, float] | None = None  # and when it expires
        self._leg_until_s = math.inf
        self._reboots: int | None = None
        self._ticks = 0
        self._ticks_a_report = round(settings.tracker.rate_hz / _REPORT_HZ)
        self.listen(topics.ROBOT_POSE, self._on_pose)
        if settings.tracker.learns_lag:
            self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.RANGE_FRONT, self._on_range)
        self.listen(topics.SCAN, self._on_scan)
        self.listen(topics.SERIAL_LINK, self._on_link)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.TELEOP, self._on_teleop)
        self.listen(topics.SPEED_LIMIT, self._on_speed_limit)
        self.listen(topics.TASK1_STATE, self._on_task1)
        self.listen(topics.RESET, self._on_reset)
        self.listen(FOLLOW_PATH.request, self._on_path)
        self.listen(FOLLOW_PATH.cancel, self._on_cancel)
        self.listen(EXECUTE_MOVES.request, self._on_moves)

    def on_tick(self) -> None:
        if self._motion:
            self._drive(self._motion[1])
        elif self.now_s < self._teleop_until_s or self._sent != Velocity():
            self._send(self._teleop_command())
        if self._ticks % self._ticks_a_report == 0:
            self._report()
        self._ticks += 1

    def _report(self) -> None:
        fault = self._fault()
        self.emit(topics.MOTION_HEALTH, Health(False, fault.detail) if fault else Health(True))
        if self._motion:
            client, drive = self._motion
            self.emit(topics.MOTION_PROGRESS, drive.progress)
            if client.follows_path:
                self.emit(FOLLOW_PATH.feedback, Call(client.call_id, PathFeedback(drive.progress)))

    def _fault(self) -> MotionResult | None:
        """Why the car may not move now."""
        fix = self._poses.latest
        if self._stops.latched:
            return MotionResult(MotionStatus.ESTOP, f"stopped by {self._stops.describe()}")
        if fix is None or self.now_s - fix.stamp_s > self._settings.tracker.pose_timeout_s:
            return MotionResult(MotionStatus.STALE_POSE, "no fresh pose")
        if self._guard.blind(self.now_s):
            return MotionResult(MotionStatus.STALE_SENSORS, self._guard.lack)
        return None

    def _on_pose(self, sample: StampedPose) -> None:
        # At rest a jump harms nothing, and it is how the car is told where it stands.
        if not self._poses.update(sample, gated=self._motion is not None) or not self._motion:
            return
        drive = self._motion[1]
        if drive.braked_s is not None and self._poses.stands(drive.braked_s):
            result = drive.result_at_rest(self._actuators.predict(sample, self.now_s))
            if result:
                self._finish(result)

    def _on_odometry(self, odometry: Odometry) -> None:
        if self._motion and odometry.stamp_s <= self.now_s:
            self._actuators.learn(odometry)

    def _on_range(self, echo: Range) -> None:
        pose = self._poses.latest.pose if self._poses.latest else None
        if (echo.distance_m or 0.0) >= 0 and (filtered := self._guard.hear_range(echo, pose)):
            self.emit(topics.RANGE_FILTERED, filtered)

    def _on_scan(self, scan: Scan) -> None:
        if self._poses.latest:
            self._guard.hear_scan(scan, self._poses.nearest(scan.stamp_s).pose)

    def _on_link(self, link: SerialLink) -> None:
        if self._reboots is not None and link.reboots > self._reboots:
            self._actuators.restart()
        self._reboots = link.reboots

    def _on_stops(self, stops: Stops) -> None:
        self._stops = stops
        if stops.latched and (fault := self._fault()):
            self._teleop_until_s = -math.inf
            self._finish(fault)

    def _on_reset(self, _: None) -> None:
        self._teleop_until_s, self._leg_until_s = -math.inf, math.inf
        if self._motion:
            self._motion[1].halt(MotionStatus.CANCELLED, "reset")

    def _on_task1(self, state: Task1State) -> None:
        """Task 1 repeats its state while it drives, as the other missions do their speed limit."""
        until_s = self.now_s + self._settings.tracker.limit_timeout_s
        self._leg_until_s = until_s if state.phase is Phase.DRIVING else math.inf

    def _on_speed_limit(self, limit_mps: float) -> None:
        until_s = self.now_s + self._settings.tracker.limit_timeout_s
        self._speed_limit = limit_mps if limit_mps > 0 else 0.0, until_s

    def _on_cancel(self, call: Call[None]) -> None:
        if self._motion and self._motion[0] == _Client(call.id, follows_path=True):
            self._motion[1].halt(MotionStatus.CANCELLED, "cancelled by the client")

    def _on_teleop(self, velocity: Velocity) -> None:
        if self._motion or self._stops.latched:
            return
        if not (math.isfinite(velocity.speed_mps) and math.isfinite(velocity.yaw_rate_rps)):
            self.log(Level.WARN, f"Teleop is not finite, so it counts as zero: {velocity}")
            velocity = Velocity()
        self._teleop = velocity
        self._teleop_until_s = self.now_s + self._settings.tracker.teleop_timeout_s

    def _teleop_command(self) -> Velocity:
        fix, wish = self._poses.latest, self._teleop
        if self.now_s >= self._teleop_until_s or not wish.speed_mps:
            self._hindrance = ""
            return Velocity()
        if (fault := self._fault()) or not fix:
            self._tell_driver(fault.detail if fault else "")
            return Velocity()
        car = self._actuators.predict(fix, self.now_s)
        velocity = by_hand(wish, self._sent, car, self._guard, self._settings)
        if not velocity.speed_mps:
            self._tell_driver("something is in the way")
        return velocity

    def _tell_driver(self, hindrance: str) -> None:
        if hindrance != self._hindrance:
            self._hindrance = hindrance
            self.emit(topics.TABLET_STATUS, f"cannot drive: {hindrance}")

    def _on_path(self, call: Call[PathGoal]) -> None:
        self._begin(_Client(call.id, follows_path=True), lambda _: call.value.path)

    def _on_moves(self, call: Call[Moves]) -> None:
        client = _Client(call.id, follows_path=False)
        self._begin(client, lambda here: path_of(call.value, here, self._settings))

    def _begin(self, client: _Client, path_from: Callable[[Pose], DrivePath]) -> None:
        here = self._poses.latest.pose if self._poses.latest else Pose()
        try:
            path = path_from(here)
            check_path(path, self._settings.vehicle)
        except InputError as error:
            self._reply(client, MotionResult(MotionStatus.INVALID, str(error)))
            return
        if refusal := self._refusal(client, path, here):
            self._reply(client, refusal)
            return
        if self._motion and (fix := self._poses.latest):
            (replaced, running), self._motion = self._motion, None
            path = running.follower.hand_over(path, self._actuators.predict(fix, self.now_s))
            self._reply(replaced, REPLACED)
        if not path.length_m:
            self._send(Velocity())
            self._reply(client, MotionResult(MotionStatus.SUCCEEDED))
            return
        if self._speed_limit and self._speed_limit[1] < self.now_s:
            self._speed_limit = None
        if self._leg_until_s < self.now_s:
            self._leg_until_s = math.inf
        drive = Drive(path, self._tracker, self._guard, self._settings, self.now_s)
        self._motion = client, drive
        self._drive(drive)

    def _refusal(self, client: _Client, path: DrivePath, here: Pose) -> MotionResult | None:
        if fault := self._fault():
            return fault
        if self._motion and not (client.follows_path and self._motion[0].follows_path):
            return MotionResult(MotionStatus.BUSY, "another motion is running")
        if self.now_s < self._teleop_until_s:
            return MotionResult(MotionStatus.BUSY_LOCAL, "someone is driving by hand")
        # A rolling car has moved on while the new path was planned.
        distance_m = self._motion[1].follower.distance_m if self._motion else here.distance_to
        if (away_m := distance_m(path.start)) > self._settings.tracker.off_path_m:
            return MotionResult(MotionStatus.OFF_PATH, f"the path starts {away_m:.3f} m away")
        return None

    def _drive(self, drive: Drive) -> None:
        fix, fault = self._poses.latest, self._fault()
        if fault and fault.status is MotionStatus.STALE_SENSORS:
            drive.halt(fault.status, fault.detail)
        elif fault:
            self._finish(fault)
            return
        if self._speed_limit:
            drive.limit_mps, until_s = self._speed_limit
            if self.now_s > until_s:
                drive.halt(MotionStatus.CANCELLED, "its speed limit was not repeated")
        if self.now_s > self._leg_until_s:
            drive.halt(MotionStatus.CANCELLED, "its mission has fallen silent")
        # The model may bridge a few lost poses, but must not drive the car for long by itself.
        if fix is None or self.now_s - fix.stamp_s > self._settings.tracker.pose_timeout_s / 2:
            self._send(Velocity())
        else:
            self._send(drive.command(self._actuators.predict(fix, self.now_s), self.now_s))

    def _send(self, velocity: Velocity) -> None:
        self._sent = velocity
        self._actuators.command(velocity, self.now_s)
        self.emit(topics.CMD_VEL, velocity)

    def _finish(self, result: MotionResult) -> None:
        if self._sent != Velocity():
            self._send(Velocity())
        if self._motion:
            (client, _), self._motion = self._motion, None
            self._reply(client, result)

    def _reply(self, client: _Client, result: MotionResult) -> None:
        success = result.status is MotionStatus.SUCCEEDED
        text = ": ".join(filter(None, (result.status.value, result.detail)))
        if not success:
            cancelled = result.status is MotionStatus.CANCELLED
            self.log(Level.INFO if cancelled else Level.WARN, f"Motion {text}")
        self.emit(topics.MOTION_RESULT, result)
        if client.follows_path:
            self.emit(FOLLOW_PATH.reply, Call(client.call_id, result))
        else:
            self.emit(EXECUTE_MOVES.reply, Call(client.call_id, MovesResult(success, text)))
