"""Measures how far the car's own pose strayed from each leg, and keeps its track for a picture."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from paddock_bags.explain.legs import Renewals
from paddock_core.arena.layout import MAX_OBSTACLES
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Leg, Plan
from paddock_core.arena.task2 import Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import MissionState
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import DrivePath
from paddock_core.signals import StampedPose
from paddock_missions.explanation import Listener
from paddock_ros import topics

MAX_LEGS = 1000
MAX_TRACK_POSES = 20_000
_STEP_M = 0.01
_MOST_STEPS = 5000
_MOVED_M = 0.002
_BATCH = 64
# Topics keep no order between them, so a leg can overtake the result of the one before.
_HANDOVER_S = 0.2


class Polyline:
    def __init__(self, *paths: DrivePath) -> None:
        step_m = max(_STEP_M, sum(path.length_m for path in paths) / _MOST_STEPS)
        lines = [[complex(*step.pose.point) for step in path.waypoints(step_m)] for path in paths]
        self._starts: NDArray[np.complex128] = np.concatenate(lines)
        self._steps = np.concatenate([np.diff(line, append=line[-1]) for line in lines])
        self._squares = np.maximum(np.abs(self._steps) ** 2, 1e-18)

    def distances_m(self, poses: list[Pose]) -> list[float]:
        offsets = np.array([[complex(pose.x, pose.y)] for pose in poses]) - self._starts
        along = np.clip((offsets * self._steps.conj()).real / self._squares, 0, 1)
        distances_m: list[float] = np.abs(offsets - along * self._steps).min(axis=1).tolist()
        return distances_m


@dataclass(slots=True)
class DrivenLeg:
    """A leg as the controller was given it. `status` is None if the recording has no result."""

    number: int
    leg: Leg
    start_s: float
    end_s: float
    status: MotionStatus | None = None
    confirmed: bool = False
    last_pose: Pose | None = None
    max_drift_m: float | None = None
    _squares_m2: float = field(default=0.0, init=False)
    _samples: int = field(default=0, init=False)

    def add(self, pose: Pose, drift_m: float) -> None:
        self.last_pose = pose
        self.max_drift_m = max(self.max_drift_m or 0.0, drift_m)
        self._squares_m2 += drift_m**2
        self._samples += 1

    def report(self) -> dict[str, object]:
        """Its end error is where the car stood, seen from its end. One cut short has none."""
        leg, arrived = self.leg, self.status is MotionStatus.SUCCEEDED
        error = self.last_pose.relative_to(leg.path.end) if arrived and self.last_pose else None
        return {
            "leg": self.number,
            "obstacle": leg.view.obstacle,
            "face": leg.view.face.value,
            "t": self.start_s,
            "status": self.status.value if self.status else None,
            "confirmed": self.confirmed,
            "length_m": leg.path.length_m,
            "planned_s": leg.time_s,
            "driven_s": self.end_s - self.start_s,
            "max_drift_m": self.max_drift_m,
            "rms_drift_m": math.sqrt(self._squares_m2 / self._samples) if self._samples else None,
            "end_error_m": math.hypot(*error.point) if error else None,
            "end_error_deg": math.degrees(error.yaw) if error else None,
        }


class Drift(Listener):
    def __init__(self) -> None:
        self.legs: list[DrivenLeg] = []
        self.omitted = self._run = 0
        self.track_since_s = 0.0
        self._line: Polyline | None = None
        self._planned: list[DrivePath] = []
        self._track: list[Pose] = []
        self._spacing_m = _MOVED_M
        self._pose: Pose | None = None
        self._unmeasured: list[Pose] = []
        self._renewals, self._renewed_s = Renewals(), -math.inf
        self.handlers.extend(self._renewals.handlers)
        self.listen(topics.ROBOT_POSE, self._on_pose)
        self.listen(topics.PLAN, self._on_plan, inherited=False)
        self.listen(topics.LEG, self._on_leg, inherited=False)
        self.listen(topics.MOTION_RESULT, self._on_motion)
        self.listen(topics.TARGET, self._on_target)
        self.listen(topics.RESULT, self._on_result)
        self.listen(topics.TASK2_STATE, self._on_state)
        self.listen(topics.MISSION_STATE, self._on_state)

    @property
    def track(self) -> list[Pose]:
        return [*self._track, self._pose] if self._pose else []

    def finish(self) -> None:
        """Measure the poses that are still waiting for it."""
        if self._line and self._unmeasured:
            distances_m = self._line.distances_m(self._unmeasured)
            for pose, drift_m in zip(self._unmeasured, distances_m, strict=True):
                self.legs[-1].add(pose, drift_m)
        self._unmeasured = []

    def _on_state(self, t: float, state: Task2State | MissionState) -> None:
        """These missions put the map where they start, so earlier poses are in another frame."""
        if state.phase.running and state.run != self._run:
            self._run, self._track, self._pose = state.run, [], None
            self.track_since_s = t

    def _on_result(self, _t: float, _: object) -> None:
        self.finish()
        if self.legs and self.legs[-1].status:
            self._line = None

    def _on_leg(self, t: float, leg: Leg) -> None:
        self.finish()
        self._line = None
        if (whole := self._renewals.renewed(leg)) and self.legs and not self.omitted:
            self.legs[-1].leg, self.legs[-1].status, self._renewed_s = whole, None, t
            self._line = self._line_of(leg)
        elif len(self.legs) == MAX_LEGS or not math.isfinite(leg.path.length_m):
            self.omitted += 1
        else:
            self.legs.append(DrivenLeg(len(self.legs) + 1, leg, t, t))
            self._line = self._line_of(leg)

    def _on_plan(self, _: float, plan: Plan) -> None:
        paths = [leg.path for leg in plan.legs[:MAX_OBSTACLES]]
        self._planned = [path for path in paths if math.isfinite(path.length_m)]

    def _line_of(self, leg: Leg) -> Polyline:
        """The car may drive on along the plan before a card that it passes is read."""
        return Polyline(leg.path, *self._planned * leg.passing)

    def _on_target(self, _: float, target: Target) -> None:
        for driven in reversed(self.legs[-MAX_OBSTACLES:]):
            if driven.leg.view.obstacle == target.obstacle:
                driven.confirmed = True
                return

    def _on_motion(self, t: float, result: MotionResult) -> None:
        if self._line is None:
            return
        self.finish()
        *earlier, driven = self.legs[-2:]
        if t - self._renewed_s < _HANDOVER_S and result.status is MotionStatus.CANCELLED:
            self._renewed_s = -math.inf
        elif earlier and earlier[0].status is None and t - driven.start_s < _HANDOVER_S:
            earlier[0].status = result.status
        else:
            driven.status, driven.end_s, self._line = result.status, t, None

    def _on_pose(self, t: float, sample: StampedPose) -> None:
        pose = sample.pose
        if not math.isfinite(pose.x + pose.y + pose.yaw):
            return
        self._pose = pose
        if not self._track or pose.distance_to(self._track[-1]) >= self._spacing_m:
            self._track.append(pose)
            if len(self._track) > MAX_TRACK_POSES:
                self._track, self._spacing_m = self._track[::2], self._spacing_m * 2
        if self._line:
            driven = self.legs[-1]
            # A car that stands still must not weigh on the mean.
            if driven.last_pose is None or pose.distance_to(driven.last_pose) >= _MOVED_M:
                driven.last_pose, driven.end_s = pose, t
                self._unmeasured.append(pose)
                if len(self._unmeasured) == _BATCH:
                    self.finish()
