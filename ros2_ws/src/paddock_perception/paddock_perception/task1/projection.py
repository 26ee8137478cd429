"""Where the layout's cards should show in a frame, and where a card that shows must be."""

import math
from dataclasses import dataclass
from functools import lru_cache

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, Arena, Face, Obstacle
from paddock_core.geometry import Point, Pose
from paddock_core.vision import Box, Intrinsics
from paddock_perception.detector.reading import is_whole

_HALF_M = CARD_SIDE_M / 2
_INK_M = 0.4 * CARD_SIDE_M
_NEAREST_M = 0.05
_ROW_GATE_M = 0.03
_TILT_GATE_RAD = math.radians(5)
_DIAGONAL_M = CELL_M * math.sqrt(2)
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
    """A level camera, `height_m` above the ground."""

    lens: Intrinsics
    height_m: float

    def expected(self, arena: Arena, camera: Pose, screen_m: float = math.inf) -> list[Expected]:
        """The faces that look towards the camera, in or near its picture, and not wholly hidden.

        A block further than `screen_m` from a face leaves it in the list, though not `unhidden`.
        """
        spread = self.lens.width / 2 / self.lens.fx
        places = [(obstacle, *camera.to_local(*obstacle.centre)) for obstacle in arena.obstacles]
        cards = []
        for obstacle, ahead_m, left_m in places:
            if ahead_m < 0 or abs(left_m) > ahead_m * spread + _BEYOND_FRAME_M:
                continue
            reach = _DIAGONAL_M * math.hypot(ahead_m, left_m)
            near_the_line = [
                other
                for other, x, y in places
                if other is not obstacle and abs(x * left_m - y * ahead_m) <= reach
            ]
            for face, middle, edges in faces_of(obstacle):
                if middle.to_local(camera.x, camera.y)[0] <= 0:
                    continue
                screens = [
                    [other for other in near_the_line if _hides(other, camera.point, edge)]
                    for edge in edges
                ]
                hidden = all(
                    any(math.dist(other.centre, middle.point) <= screen_m for other in blocks)
                    for blocks in screens
                )
                if not hidden and (pose := middle.relative_to(camera)).x >= _NEAREST_M:
                    clear = not any(screens)
                    cards.append(Expected(obstacle.id, face, pose, self.box(pose), clear))
        return cards

    def box(self, card: Pose) -> Box:
        """The outline of a card that hangs straight, at a pose in the camera's frame."""
        return Box(*self._outline(card.x, card.y, card.yaw))

    def locate(self, box: Box, yaw: float) -> Pose:
        """Where a card that looks along `yaw` must be, to have this box's height and column."""
        height, column = box.height, box.centre[0]
        ahead_m = self.lens.fy * CARD_SIDE_M / height
        slope = (self.lens.cx - column) / self.lens.fx
        # The nearer edge of a turned card sets its box's height, and pulls its middle aside.
        for _ in range(3):
            ahead_m = max(ahead_m, _NEAREST_M)
            left, top, right, bottom = self._outline(ahead_m, ahead_m * slope, yaw)
            ahead_m *= (bottom - top) / height
            slope += ((left + right) / 2 - column) / self.lens.fx
        return Pose(ahead_m, ahead_m * slope, yaw)

    def locate_whole(self, box: Box, yaw: float) -> Pose | None:
        """As `locate`, but None for a card that is cut, or that cannot hang on an obstacle."""
        if not (box.height > 0 and self.shows_whole(box)):
            return None
        seen = self.locate(box, yaw)
        return seen if seen.x > CARD_SIDE_M and self.at_card_height(box, seen) else None

    def shows_whole(self, box: Box) -> bool:
        return is_whole(box, Box(0, 0, self.lens.width, self.lens.height))

    def at_card_height(self, box: Box, seen: Pose) -> bool:
        """This rules out a card's reflection in the deck or the ground."""
        row_error_m = abs(box.centre[1] - self.box(seen).centre[1]) / self.lens.fy * seen.x
        return row_error_m <= _ROW_GATE_M + _TILT_GATE_RAD * seen.x

    def _outline(self, x: float, y: float, yaw: float) -> tuple[float, float, float, float]:
        lens, top_m = self.lens, OBSTACLE_HEIGHT_M - self.height_m
        dx, dy = _HALF_M * math.sin(yaw), _HALF_M * math.cos(yaw)
        one, other = lens.fx * (y - dy) / (x + dx), lens.fx * (y + dy) / (x - dx)
        near_m, far_m, bottom_m = x - abs(dx), x + abs(dx), top_m - CARD_SIDE_M
        return (
            lens.cx - (one if one > other else other),
            lens.cy - lens.fy * top_m / (near_m if top_m > 0 else far_m),
            lens.cx - (other if one > other else one),
            lens.cy - lens.fy * bottom_m / (far_m if bottom_m > 0 else near_m),
        )


def in_plain_sight(arena: Arena, camera: Pose, card: Expected, margin_m: float) -> bool:
    """Whether no block comes within a margin of hiding an edge of the card."""
    own = arena.obstacle(card.obstacle)
    # Just off the face, so that a block beside it is not in the way.
    middle = own.face_pose(card.face).advance(0.001)
    edges = [middle.to_parent(0.0, side * (_HALF_M + margin_m)) for side in (-1, 1)]
    return not any(_hides(block, camera.point, edge) for block in arena.obstacles for edge in edges)


@lru_cache
def faces_of(obstacle: Obstacle) -> list[tuple[Face, Pose, list[Point]]]:
    """Each face with its middle, and the two edges of the ink on its card."""
    middles = {face: obstacle.face_pose(face) for face in Face}
    return [
        (face, middle, [middle.to_parent(0.0, aside_m) for aside_m in (-_INK_M, _INK_M)])
        for face, middle in middles.items()
    ]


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
