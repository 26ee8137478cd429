"""The Task 1 arena: its grid, its obstacles and their faces."""

import math
from dataclasses import dataclass
from enum import Enum

from paddock_core.geometry import Point, Pose

CELLS = 20
CELL_M = 0.1
SIDE_M = CELLS * CELL_M
OBSTACLE_HEIGHT_M = 0.15
MAX_OBSTACLES = 12
START = Pose(0.2, 0.2, math.pi / 2)


class Face(Enum):
    N = "N"
    E = "E"
    S = "S"
    W = "W"

    @property
    def normal_rad(self) -> float:
        """The direction in which the face looks."""
        return _NORMALS_RAD[self]


_NORMALS_RAD = {Face.N: math.pi / 2, Face.E: 0.0, Face.S: -math.pi / 2, Face.W: math.pi}


@dataclass(frozen=True, slots=True)
class Obstacle:
    """A block that fills the cell (x, y), with its symbol on `face`."""

    id: int
    x: int
    y: int
    face: Face

    @property
    def centre(self) -> Point:
        return (self.x + 0.5) * CELL_M, (self.y + 0.5) * CELL_M

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north edges, in metres."""
        return self.x * CELL_M, self.y * CELL_M, (self.x + 1) * CELL_M, (self.y + 1) * CELL_M

    def face_pose(self, face: Face) -> Pose:
        """The middle of a face, looking outwards."""
        return Pose(*self.centre, face.normal_rad).advance(CELL_M / 2)


@dataclass(frozen=True, slots=True)
class Arena:
    obstacles: tuple[Obstacle, ...] = ()

    def obstacle(self, obstacle_id: int) -> Obstacle:
        return {obstacle.id: obstacle for obstacle in self.obstacles}[obstacle_id]
