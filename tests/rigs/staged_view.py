"""Task 1's reading of cards in front of blocks, with a detector that reports what is in sight."""

import math

from staged_cards import LENS, cards_in_sight

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.plan import View
from paddock_core.geometry import Pose
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Odometry, StampedPose, Velocity
from paddock_core.vision import Detections
from paddock_missions.estimation.estimator import Estimator
from paddock_missions.estimation.landmarks import arena_landmarks
from paddock_missions.task1.reading import read_frame

TARGET = Obstacle(1, 10, 10, Face.S)
_DEFAULTS = Settings()


def facing(obstacle, distance_m=0.25, aslant_deg=0.0, bearing_deg=0.0):
    """The rear axle's pose when the camera stands so before the obstacle's face."""
    ray = obstacle.face_pose(obstacle.face).compose(Pose(yaw=math.radians(aslant_deg)))
    return ray.compose(Pose(distance_m, 0, math.pi + math.radians(bearing_deg))).advance(-0.18)


class Scene:
    """`pose` is the car's by odometry. `cards` is what the detector will answer."""

    def __init__(self, obstacles=(TARGET,), pose=None, **changes):
        changes = {f"perception.{name}": value for name, value in changes.items()}
        self._settings = changed(_DEFAULTS, changes) if changes else _DEFAULTS
        self._obstacles, self.pose = tuple(obstacles), pose or facing(TARGET)
        self._view = View(TARGET.id, TARGET.face, self.pose)
        self.cards = cards_in_sight(obstacles, self.pose)
        self.results, self.now_s, self._history = [], 100.0, PoseHistory()
        self._history.add(StampedPose(self.now_s, self.pose))
        landmarks = arena_landmarks(Arena(self._obstacles), self._settings)
        self.estimator = Estimator(self._settings, landmarks, self.pose, self._history)
        self.drive(0.2)

    def drive(self, seconds=0.1, speed_mps=0.0, curvature=0.0):
        for _ in range(round(seconds * 40)):
            self.now_s += 0.025
            self.pose = self.pose.advance(speed_mps * 0.025, curvature)
            self._history.add(StampedPose(self.now_s, self.pose))
            velocity = Velocity(speed_mps, speed_mps * curvature)
            self.estimator.move(Odometry(self.now_s, self.pose, velocity))

    def go_to(self, pose):
        """Stand there, with the cards that are then in sight."""
        self.pose, self.cards = pose, cards_in_sight(self._obstacles, pose)
        self.drive(0.2)
        return self

    def shoot(self, stamp_s=None):
        frame = Detections(stamp_s or self.now_s, LENS, tuple(self.cards))
        own = self._settings.perception
        self.results.append(read_frame(frame, self.estimator, self._view, None, own))

    def look(self, frames=1):
        for _ in range(frames):
            self.drive()
            self.shoot()
        return self

    @property
    def findings(self):
        """Each obstacle, face and symbol that has been confirmed."""
        matches = [match for result in self.results for match in result.confirmed]
        return list(
            dict.fromkeys((m.obstacle, m.face, m.reading.detection.symbol) for m in matches)
        )

    @property
    def confirmed(self):
        """On the face of the view."""
        return [found[2] for found in self.findings if found[:2] == (TARGET.id, TARGET.face)]

    @property
    def reasons(self):
        return [result.verdict.reason for result in self.results]

    @property
    def votes(self):
        return [result.verdict.symbol for result in self.results if result.verdict.voted]
