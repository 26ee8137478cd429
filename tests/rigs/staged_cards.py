"""The boxes that a perfect detector would report, worked out with OpenCV and none of the stack."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Detection, Intrinsics

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
SYMBOL = 21
"""That of obstacle 1. The others' follow it."""
_MATRIX = np.array([[LENS.fx, 0, LENS.cx], [0, LENS.fy, LENS.cy], [0, 0, 1]])
_TOP_M, _SIDE_M = 0.15, 0.06


@dataclass(frozen=True, kw_only=True)
class Lens:
    """Where the camera truly is on the car."""

    pitch_deg: float = 0.0
    yaw_deg: float = 0.0
    roll_deg: float = 0.0
    left_m: float = 0.0

    def eye(self, car):
        return car.compose(Pose(0.18, self.left_m, math.radians(self.yaw_deg)))

    def pixels(self, car, points):
        """None if a point is at the lens or behind it."""
        eye, turn = self.eye(car), np.eye(3)
        for vector in (0, 0, eye.yaw), (0, -math.radians(self.pitch_deg), 0):
            turn = turn @ cv2.Rodrigues(np.array(vector, float))[0]
        turn = turn @ cv2.Rodrigues(np.array([math.radians(self.roll_deg), 0, 0]))[0]
        ahead, left, up = ((np.array(points) - (eye.x, eye.y, 0.10)) @ turn).T
        if ahead.min() < 0.03:
            return None
        optical = np.column_stack([-left, -up, ahead])
        return cv2.projectPoints(optical, np.zeros(3), np.zeros(3), _MATRIX, None)[0][:, 0]


LEVEL = Lens()


def card_at(middle, symbol, car, lens=LEVEL):
    """A card that looks outwards from `middle`. The frame may cut it, as it does a real one."""
    edges = [middle.to_parent(0, side * _SIDE_M / 2) for side in (-1, 1)]
    pixels = lens.pixels(car, [(*edge, up) for edge in edges for up in (_TOP_M, _TOP_M - _SIDE_M)])
    if pixels is None or middle.to_local(*lens.eye(car).point)[0] <= 0:
        return None
    low, high = np.maximum(pixels.min(0), 0), np.minimum(pixels.max(0), (640, 480))
    box = Box(*low.tolist(), *high.tolist())
    return Detection(symbol, 0.9, box) if box.width > 0.3 * box.height > 0 else None


def card_on(obstacle, face, car, lens=LEVEL, shift=(0.0, 0.0)):
    middle = obstacle.face_pose(face)
    middle = replace(middle, x=middle.x + shift[0], y=middle.y + shift[1])
    symbol = SYMBOL - 1 + obstacle.id if face is obstacle.face else BULLSEYE
    return card_at(middle, symbol, car, lens)


def cards_in_sight(obstacles, car, lens=LEVEL, shifts=None):
    """Those whose middle no block hides. `shifts` moves blocks, by id, from their cells."""
    eye, steps = np.array(lens.eye(car).point), np.linspace(0, 0.99, 100)[:, None, None]
    moves = [(shifts or {}).get(obstacle.id, (0.0, 0.0)) for obstacle in obstacles]
    centres = np.array([obstacle.centre for obstacle in obstacles]) + moves
    found = []
    for obstacle, shift in zip(obstacles, moves, strict=True):
        for face in Face:
            ray = eye + steps * (np.add(obstacle.face_pose(face).point, shift) - eye)
            hidden = (abs(ray - centres).max(axis=2) < 0.05).any()
            if not hidden and (card := card_on(obstacle, face, car, lens, shift)):
                found.append(card)
    return found
