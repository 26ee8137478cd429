"""Where the layout's cards should show in a frame, and where a card that shows must be."""

import math
from dataclasses import dataclass

from paddock_core.arena import CELL_M, OBSTACLE_HEIGHT_M, Arena, Face, Obstacle
from paddock_core.cards import CARD_SIDE_M
from paddock_core.geometry import Point, Pose
from paddock_core.vision import Box, Intrinsics

_HALF_M = CARD_SIDE_M / 2
_INK_M = 0.4 * CARD_SIDE_M
_NEAREST_M = 0.05
_BEYOND_FRAME_M = 0.2
"""A card this far outside the picture may be inside it, if the pose is wrong."""


@dataclass(frozen=True, slots=True)
class Expected:
    """A card that the layout promises. `pose` is in the camera's frame, and looks outwards."""

    obstacle: int
    face: Face
    pose: Pose
    box: Box
    unhidden: bool

    @property
    def bearing_rad(self) -> float:
        return math.atan2(self.pose.y, self.pose.x)

    @property
    def off_normal_rad(self) -> float:
        out_m, aside_m = self.pose.to_local(0.0, 0.0)
        return math.atan2(abs(aside_m), out_m)


@dataclass(frozen=True, slots=True)
class Projection:
    """A level camera, `height_m` above the floor."""

    lens: Intrinsics
    height_m: float

    def expected(self, arena: Arena, camera: Pose) -> list[Expected]:
        """The faces that look towards the camera, in or near its picture, and not wholly hidden."""
        to_camera = camera.inverse()
        spread = self.lens.width / 2 / self.lens.fx
        cards = []
        for obstacle in arena.obstacles:
            ahead_m, left_m = camera.to_local(*obstacle.centre)
            if ahead_m < 0 or abs(left_m) > ahead_m * spread + _BEYOND_FRAME_M:
                continue
            others = [other for other in arena.obstacles if other is not obstacle]
            for face in Face:
                middle = obstacle.face_pose(face)
                pose = to_camera.compose(middle)
                if pose.x < _NEAREST_M or middle.to_local(*camera.point)[0] <= 0:
                    continue
                clear = [
                    not any(_hides(other, camera.point, edge) for other in others)
                    for edge in (middle.to_parent(0.0, -_INK_M), middle.to_parent(0.0, _INK_M))
                ]
                if any(clear):
                    cards.append(Expected(obstacle.id, face, pose, self.box(pose), all(clear)))
        return cards

    def box(self, card: Pose) -> Box:
        """The outline of a card that hangs straight, at a pose in the camera's frame."""
        top_m = OBSTACLE_HEIGHT_M - self.height_m
        corners = [
            self.lens.project(*card.to_parent(0.0, aside_m), up_m)
            for aside_m in (-_HALF_M, _HALF_M)
            for up_m in (top_m, top_m - CARD_SIDE_M)
        ]
        columns, rows = zip(*corners, strict=True)
        return Box(min(columns), min(rows), max(columns), max(rows))

    def locate(self, box: Box, yaw: float) -> Pose:
        """Where a card that looks along `yaw` must be, to have this box's height and column."""
        ahead_m = self.lens.fy * CARD_SIDE_M / box.height
        slope = (self.lens.cx - box.centre[0]) / self.lens.fx
        # The nearer edge of a turned card sets its box's height, and pulls its middle aside.
        for _ in range(3):
            ahead_m = max(ahead_m, _NEAREST_M)
            drawn = self.box(Pose(ahead_m, ahead_m * slope, yaw))
            ahead_m *= drawn.height / box.height
            slope += (drawn.centre[0] - box.centre[0]) / self.lens.fx
        return Pose(ahead_m, ahead_m * slope, yaw)


def _hides(block: Obstacle, eye: Point, point: Point) -> bool:
    """Whether the line of sight crosses the block: no axis separates the two."""
    half_x, half_y = (point[0] - eye[0]) / 2, (point[1] - eye[1]) / 2
    x, y = block.centre
    x, y = x - eye[0] - half_x, y - eye[1] - half_y
    return (
        abs(x) < CELL_M / 2 + abs(half_x)
        and abs(y) < CELL_M / 2 + abs(half_y)
        and abs(x * half_y - y * half_x) < CELL_M / 2 * (abs(half_x) + abs(half_y))
    )
