"""An observer in front of blocks, with a detector that reports what is truly in sight."""

import math
from collections import defaultdict

import numpy as np

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.plan import View
from paddock_core.arena.task1 import ObservationRequest, Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.settings.mission import Task1Settings
from paddock_core.signals import Odometry, Velocity
from paddock_core.vision import Box, Detection, Frame, Intrinsics
from paddock_perception.observer import Observer
from paddock_ros import topics

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
PICTURE = np.zeros((480, 640, 3), np.uint8)
TARGET = Obstacle(1, 10, 10, Face.S)
SYMBOL = 21


def facing(obstacle, distance_m=0.25, aslant_deg=0.0, bearing_deg=0.0):
    """The rear axle's pose when the camera stands so before the obstacle's face."""
    ray = obstacle.face_pose(obstacle.face).compose(Pose(yaw=math.radians(aslant_deg)))
    return ray.compose(Pose(distance_m, 0, math.pi + math.radians(bearing_deg))).advance(-0.18)


def card_on(obstacle, face, car, confidence=0.9):
    """Worked out apart from `Projection`, which is under test."""
    camera, middle = car.advance(0.18), obstacle.face_pose(face)
    edges = [camera.to_local(*middle.to_parent(0, aside_m)) for aside_m in (-0.03, 0.03)]
    if min(edges)[0] < 0.03:
        return None
    columns = [LENS.cx - LENS.fx * left / ahead for ahead, left in edges]
    rows = [LENS.cy - LENS.fy * up / ahead for ahead, _ in edges for up in (0.05, -0.01)]
    box = Box(max(min(columns), 0), max(min(rows), 0), min(max(columns), 640), max(rows))
    symbol = SYMBOL - 1 + obstacle.id if face is obstacle.face else BULLSEYE
    return Detection(symbol, confidence, box) if box.width > 0.3 * box.height else None


def cards_in_sight(obstacles, car):
    eye, steps = np.array(car.advance(0.18).point), np.linspace(0, 0.99, 100)[:, None]
    found = []
    for obstacle in obstacles:
        for face in Face:
            ray = eye + steps * (np.array(obstacle.face_pose(face).point) - eye)
            hidden = any((abs(ray - block.centre).max(axis=1) < 0.05).any() for block in obstacles)
            if not hidden and (card := card_on(obstacle, face, car)):
                found.append(card)
    return found


class Scene:
    """`pose` is where the car believes that it is. `cards` is what the detector will answer."""

    def __init__(self, obstacles=(TARGET,), pose=None):
        self.pose = pose or facing(TARGET)
        self.view = View(TARGET.id, TARGET.face, self.pose)
        self.cards = cards_in_sight(obstacles, self.pose)
        self.cards_in_crop = []
        self.read = []
        self.out = defaultdict(list)
        self.now_s = 100.0
        x, y, degrees = self.pose.x, self.pose.y, math.degrees(self.pose.yaw)
        start = Task1Settings(start_x_m=x, start_y_m=y, start_deg=degrees)
        self.observer = Observer(Settings(task1=start), self._detect)
        self.tell(topics.MAP_TO_ODOM, Pose())
        self.tell(topics.CAMERA_INFO, LENS)
        self.tell(topics.ARENA, Arena(tuple(obstacles)))
        self.tell(topics.TASK1_STATE, Task1State(Phase.DRIVING, 1))
        self.ask()
        self.drive(0.2)

    def _detect(self, frame, crop):
        self.read.append((frame.stamp_s, crop))
        return list(self.cards_in_crop if crop else self.cards)

    def _keep(self, messages):
        for channel, value in messages:
            self.out[channel].append(value)

    def tell(self, topic, value):
        self._keep(self.observer.receive(topic, value, self.now_s))

    def tick(self, after_s=0.0):
        self.now_s += after_s
        self._keep(self.observer.tick(self.now_s))

    def ask(self, run=1, look=1, enlarge=False):
        self.tell(topics.OBSERVE, ObservationRequest(run, look, self.view, enlarge))

    def drive(self, seconds=0.1, speed_mps=0.0):
        for _ in range(round(seconds * 40)):
            self.now_s += 0.025
            self.pose = self.pose.advance(speed_mps * 0.025)
            self.tell(topics.ODOM, Odometry(self.now_s, self.pose, Velocity(speed_mps)))

    def shoot(self, stamp_s=None):
        self.tell(topics.IMAGE, Frame(self.now_s if stamp_s is None else stamp_s, PICTURE))

    def look(self, frames=1):
        for _ in range(frames):
            self.drive()
            self.shoot()
        return self

    @property
    def confirmed(self):
        return [observation.symbol for observation in self.out[topics.OBSERVATION]]

    @property
    def reasons(self):
        return [verdict.reason for verdict in self.out[topics.OBSERVATION_DEBUG]]

    @property
    def votes(self):
        return [verdict.symbol for verdict in self.out[topics.OBSERVATION_DEBUG] if verdict.voted]
