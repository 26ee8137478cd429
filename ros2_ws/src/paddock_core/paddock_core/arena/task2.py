"""Task 2: what the rules fix of its course, and what its mission reports.

The origin is in the middle of the carpark's mouth, with +y towards the obstacles.
"""

import math
from dataclasses import dataclass
from enum import Enum

from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.mission import Phase
from paddock_core.path import DrivePath
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Side

Bounds = tuple[float, float, float, float]
"""West, south, east and north edges."""

HOME = Pose(0.0, -0.25, math.pi / 2)
DEPTH_M = 0.1
"""Of both obstacles. The first is as wide as that."""
GAPS_M = (0.6, 1.5)
LENGTHS_M = (0.3, 1.2)
LEAST_WALL_CLEARANCE_M = 0.5
BULLSEYE_INSET_M = 0.05
"""From an end of obstacle 2 to the middle of its bullseye."""
ARROW_SIDES = {38: Side.RIGHT, 39: Side.LEFT}
ARROW_SYMBOLS = {side: symbol for symbol, side in ARROW_SIDES.items()}
EASTWARD = {Side.RIGHT: 1, Side.LEFT: -1}

CARPARK_HALF_M, CARPARK_DEPTH_M, WALL_M = 0.3, 0.5, 0.02
_OUTER_HALF_M = CARPARK_HALF_M + WALL_M
CARPARK_WALLS: tuple[Bounds, ...] = (
    (-_OUTER_HALF_M, -CARPARK_DEPTH_M, -CARPARK_HALF_M, 0.0),
    (CARPARK_HALF_M, -CARPARK_DEPTH_M, _OUTER_HALF_M, 0.0),
    (-_OUTER_HALF_M, -CARPARK_DEPTH_M - WALL_M, _OUTER_HALF_M, -CARPARK_DEPTH_M),
)
_HEAD_FIRST_RAD = math.radians(30)


def obstacle_bounds(x: float, near_m: float, length_m: float = DEPTH_M) -> Bounds:
    return x - length_m / 2, near_m, x + length_m / 2, near_m + DEPTH_M


def is_parked(pose: Pose, vehicle: Vehicle, margin_m: float = 0.0) -> bool:
    """Head first, with all four corners inside."""
    return abs(wrap_angle(pose.yaw + math.pi / 2)) <= _HEAD_FIRST_RAD and all(
        abs(x) <= CARPARK_HALF_M - margin_m and margin_m <= -y <= CARPARK_DEPTH_M - margin_m
        for x, y in vehicle.corners(pose)
    )


class Step(Enum):
    NONE = "NONE"
    ARROW_1 = "ARROW_1"
    ARROW_2 = "ARROW_2"
    SWEEP = "SWEEP"
    ROUND = "ROUND"
    PARK = "PARK"


@dataclass(frozen=True, slots=True)
class Measured:
    """What the car has measured: each obstacle's middle in x, and near face in y."""

    x1: float = 0.0
    near1_m: float | None = None
    x2: float = 0.0
    near2_m: float | None = None
    length_m: float | None = None
    length_by: str = ""


@dataclass(frozen=True, slots=True)
class Task2State:
    """A run that has failed has no time."""

    phase: Phase
    run: int = 0
    step: Step = Step.NONE
    detail: str = ""
    time_s: float | None = None
    measured: Measured = Measured()


@dataclass(frozen=True, slots=True)
class Arrow:
    """`confidence` is 0 where `task2.fallback_side` stands in for an arrow that was not read."""

    run: int
    obstacle: int
    side: Side
    confidence: float


@dataclass(frozen=True, slots=True)
class CardSeen:
    """A card of the course, from a camera at `eye`: to its left, and along its axis."""

    stamp_s: float
    symbol: int
    confidence: float
    eye: Pose
    turning_rps: float
    bearing_rad: float
    depth_m: float

    @property
    def point(self) -> Point:
        """Where the card is, by its own size."""
        return self.eye.to_parent(self.depth_m, self.depth_m * math.tan(self.bearing_rad))


@dataclass(frozen=True, slots=True)
class WayHomeRequest:
    """What a sprint asks of the laptop's planner.

    On from one of `stems`, round obstacle 2 and home. A side is 1 for east and -1 for west.
    `spare_m` is the further room that obstacle 1 gets on the way back, if a route allows it.
    """

    stems: tuple[DrivePath, ...]
    seen: Measured
    first_side: int
    second_side: int
    spare_m: float = 0.0
