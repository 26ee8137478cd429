"""Signs that something other than its own wheels has moved the car.

The gyro feels a turn. Odometry is blind to a slide, which shows only when the car next meets a
card, a block or a wall; so a slide is dated then, and one that meets nothing is never known.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from paddock_bags.explain.progress import PHASES, State
from paddock_control.actuators import steering_of
from paddock_core.arena.task1 import FrameVerdict
from paddock_core.arena.task2 import ARROW_SYMBOLS, CardSeen
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose, Velocity
from paddock_missions.explanation import Listener
from paddock_ros import topics

PUSHED = "the car seems to have been pushed, or to have slipped"

_TURN_RAD, _TURN_MEMORY_S = math.radians(7), 0.6
# A longer step between two poses is a gap, or the mission telling the car where it stands.
_LONGEST_STEP_S, _LARGEST_STEP_RAD = 0.08, 0.1
_SHIFT_M = 0.05
_SAME_CARD_M, _CARD_RANGE_M, _FRAMES = 0.3, 1.2, 3
_BLANK_FRAMES = 8


class _Steering:
    """The tracker's own model of the servo, against which the gyro is held."""

    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._tracker = settings.vehicle, settings.tracker
        self._lock_rad = self._vehicle.lock_rad
        self._orders: deque[tuple[float, float]] = deque(maxlen=100)
        self._aim: float | None = None
        self._steering = self._excess_rad = 0.0
        self._last = StampedPose(-math.inf, Pose())

    def command(self, t: float, velocity: Velocity) -> None:
        if velocity.speed_mps:
            aim = steering_of(self._vehicle, velocity.yaw_rate_rps / velocity.speed_mps)
            self._orders.append((t + self._tracker.command_delay_s, min(1.0, max(-1.0, aim))))

    def excess_rad(self, t: float, sample: StampedPose) -> float:
        """How much further the car has turned of late than its wheels have steered it."""
        while self._orders and self._orders[0][0] <= t:
            self._aim = self._orders.popleft()[1]
        last, self._last = self._last, sample
        step_s, before, pose = sample.stamp_s - last.stamp_s, last.pose, sample.pose
        if self._aim is None or not 0 < step_s < _LONGEST_STEP_S:
            # The servo has gone on through the gap.
            self._steering, self._excess_rad = self._aim or 0.0, 0.0
            return 0.0
        swing = (self._aim - self._steering) * -math.expm1(-step_s / self._tracker.servo_response_s)
        most = step_s / self._vehicle.steer_time_s
        swing = most if swing > most else -most if swing < -most else swing
        angle_rad = (self._steering + swing / 2) * self._lock_rad
        curvature = math.tan(angle_rad) / self._vehicle.wheelbase_m
        self._steering += swing
        turned_rad = (pose.yaw - before.yaw + math.pi) % math.tau - math.pi
        dx, dy = pose.x - before.x, pose.y - before.y
        along_m = dx * math.cos(pose.yaw) + dy * math.sin(pose.yaw)
        if abs(step_rad := turned_rad - along_m * curvature) < _LARGEST_STEP_RAD:
            self._excess_rad += step_rad - self._excess_rad * step_s / _TURN_MEMORY_S
        return self._excess_rad


@dataclass(slots=True)
class _Card:
    y: float
    first_x: list[float] = field(default_factory=list)
    last_x: deque[float] = field(default_factory=lambda: deque(maxlen=_FRAMES))


class Displacement(Listener):
    """Reports a run's first sign. Without the run's `settings` the steering is unknown."""

    def __init__(
        self, report: Callable[[float, str, str], None], settings: Settings | None
    ) -> None:
        self._report = report
        self._steering = _Steering(settings) if settings else None
        self._phase = Phase.IDLE
        self._told = False
        self._anchor: Pose | None = None
        self._pose = Pose()
        self._running_since_s = math.inf
        self._arrows: deque[_Card] = deque(maxlen=4)
        self._blank_frames = 0
        self.listen(topics.ROBOT_POSE, self._on_pose)
        self.listen(topics.MAP_TO_ODOM, self._on_anchor)
        self.listen(topics.CARDS, self._on_card)
        self.listen(topics.OBSERVATION_DEBUG, self._on_frame)
        self.listen(topics.MOTION_RESULT, self._on_motion)
        for topic in PHASES:
            self.listen(topic, self._on_state)
        if self._steering:
            self.listen(topics.CMD_VEL, self._steering.command)

    def _on_pose(self, t: float, sample: StampedPose) -> None:
        self._pose = sample.pose
        if self._steering and abs(self._steering.excess_rad(t, sample)) > _TURN_RAD:
            self._suspect(t, "it turned further than it had steered")

    def _on_motion(self, t: float, result: MotionResult) -> None:
        if result.status is MotionStatus.STALLED and self._phase.running:
            self._suspect(t, "it stalled on a path that was planned as free")

    def _on_state(self, t: float, state: State) -> None:
        phase = state.phase
        if phase.running and not self._phase.running:
            self._told, self._running_since_s = False, t
            self._arrows.clear()
        if phase is not self._phase:
            self._phase, self._blank_frames = phase, 0

    def _on_anchor(self, t: float, anchor: Pose) -> None:
        before, self._anchor = self._anchor, anchor
        # The anchor that starts a run may come just after the run's first state.
        if before and self._phase.running and t > self._running_since_s + 1:
            moved = anchor.compose(self._pose.relative_to(before))
            if (shift_m := moved.distance_to(self._pose)) > _SHIFT_M:
                self._suspect(t, f"its sensors put it {shift_m * 100:.0f} cm from its odometry")

    def _on_card(self, t: float, seen: CardSeen) -> None:
        if seen.symbol not in ARROW_SYMBOLS.values() or not seen.depth_m < _CARD_RANGE_M:
            return
        if not (math.isfinite(seen.bearing_rad + seen.eye.yaw) and self._phase.running):
            return
        x, y = seen.point
        card = next((card for card in self._arrows if abs(card.y - y) < _SAME_CARD_M), None)
        if card is None:
            self._arrows.append(card := _Card(y))
        (card.first_x if len(card.first_x) < _FRAMES else card.last_x).append(x)
        if len(card.last_x) == _FRAMES:
            shift_m = abs(median(card.last_x) - median(card.first_x))
            if shift_m > _SHIFT_M:
                self._suspect(t, f"an arrow was seen {shift_m * 100:.0f} cm from where it had been")

    def _on_frame(self, t: float, frame: FrameVerdict) -> None:
        if self._phase is Phase.LOOKING:
            blank = frame.reason == "no card lies on the face"
            self._blank_frames = self._blank_frames + 1 if blank else 0
            if self._blank_frames == _BLANK_FRAMES and not self._told:
                self._told = True
                text = (
                    f"no card was where the layout puts obstacle {frame.obstacle}: the car was "
                    "pushed or has slipped, or the block is elsewhere, or its card cannot be read"
                )
                self._report(t, "pose", text)

    def _suspect(self, t: float, sign: str) -> None:
        if not self._told:
            self._told = True
            self._report(t, "pose", f"{PUSHED}: {sign}")
