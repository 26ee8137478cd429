"""Measures how far the car's own pose strayed from each leg, and keeps its track for a picture."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddock_bags.read.bag_reader import Heard
from paddock_core.arena.plan import Leg
from paddock_core.arena.task2 import Task2State
from paddock_core.geometry import Pose
from paddock_core.motion import MotionStatus
from paddock_core.path import DrivePath
from paddock_ros import topics
from paddock_ros.channels import Topic

WATCHED: frozenset[Topic[Any]] = frozenset(
    {
        topics.LEG,
        topics.ROBOT_POSE,
        topics.MOTION_RESULT,
        topics.TARGET,
        topics.RESULT,
        topics.TASK2_STATE,
    }
)
MAX_LEGS = 1000
MAX_TRACK_POSES = 20_000
_STEP_M = 0.01
_MOST_STEPS = 5000
_MOVED_M = 0.002
_BATCH = 64
# Topics keep no order between them, so a leg can overtake the result of the one before.
_HANDOVER_S = 0.2


class Polyline:
    def __init__(self, path: DrivePath) -> None:
        step_m = max(_STEP_M, path.length_m / _MOST_STEPS)
        points = [complex(*step.pose.point) for step in path.waypoints(step_m)]
        self._starts: NDArray[np.complex128] = np.array(points)
        self._steps = np.diff(self._starts, append=points[-1])
        self._squares = np.maximum(np.abs(self._steps) ** 2, 1e-18)

    def distance_m(self, pose: Pose) -> float:
        return self.distances_m([pose])[0]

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

    @property
    def rms_drift_m(self) -> float | None:
        return math.sqrt(self._squares_m2 / self._samples) if self._samples else None

    @property
    def end_error(self) -> Pose | None:
        """Where the car stood, seen from the leg's end. A leg that was cut short has none."""
        if self.last_pose is None or self.status is not MotionStatus.SUCCEEDED:
            return None
        return self.last_pose.relative_to(self.leg.path.end)


class Drift:
    def __init__(self) -> None:
        self.legs: list[DrivenLeg] = []
        self.omitted = self._sprint = 0
        self._line: Polyline | None = None
        self._track: list[Pose] = []
        self._spacing_m = _MOVED_M
        self._pose: Pose | None = None
        self._unmeasured: list[Pose] = []

    @property
    def track(self) -> list[Pose]:
        return [*self._track, self._pose] if self._pose else []

    def hear(self, heard: Heard) -> None:
        if heard.topic is topics.ROBOT_POSE:
            self._hear_pose(heard.t, heard.value.pose)
            return
        self.finish()
        if heard.topic is topics.LEG and not heard.inherited:
            self._hear_leg(heard.t, heard.value)
        elif heard.topic is topics.MOTION_RESULT and self._line:
            self._hear_result(heard.t, heard.value.status)
        elif heard.topic is topics.TASK2_STATE:
            self._hear_sprint(heard.value)
        elif heard.topic is topics.TARGET:
            self._hear_target(heard.value.obstacle)
        elif heard.topic is topics.RESULT and self.legs and self.legs[-1].status:
            self._line = None

    def finish(self) -> None:
        """Measure the poses that are still waiting for it."""
        if self._line and self._unmeasured:
            distances_m = self._line.distances_m(self._unmeasured)
            for pose, drift_m in zip(self._unmeasured, distances_m, strict=True):
                self.legs[-1].add(pose, drift_m)
        self._unmeasured = []

    def _hear_sprint(self, state: Task2State) -> None:
        """Poses from before a sprint's start are in another frame."""
        if state.phase.running and state.run != self._sprint:
            self._sprint, self._track, self._pose = state.run, [], None

    def _hear_leg(self, t: float, leg: Leg) -> None:
        self._line = None
        if len(self.legs) == MAX_LEGS or not math.isfinite(leg.path.length_m):
            self.omitted += 1
        else:
            self.legs.append(DrivenLeg(len(self.legs) + 1, leg, t, t))
            self._line = Polyline(leg.path)

    def _hear_target(self, obstacle: int) -> None:
        for driven in reversed(self.legs[-2:]):
            if driven.leg.view.obstacle == obstacle:
                driven.confirmed = True
                return

    def _hear_result(self, t: float, status: MotionStatus) -> None:
        *earlier, driven = self.legs[-2:]
        if earlier and earlier[0].status is None and t - driven.start_s < _HANDOVER_S:
            earlier[0].status = status
        else:
            driven.status, driven.end_s, self._line = status, t, None

    def _hear_pose(self, t: float, pose: Pose) -> None:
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
