"""Poses in the plane, in metres and radians (x ahead, y left, yaw anticlockwise)."""

import math
from dataclasses import dataclass

Point = tuple[float, float]


def wrap_angle(angle_rad: float) -> float:
    """The same direction, within -π to π."""
    return math.remainder(angle_rad, math.tau)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@dataclass(frozen=True, slots=True)
class Pose:
    """A place and heading, which is also the transform from its own frame to its parent's."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y

    def to_parent(self, ahead_m: float, left_m: float = 0.0) -> Point:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + cos * ahead_m - sin * left_m, self.y + sin * ahead_m + cos * left_m

    def to_local(self, x: float, y: float) -> Point:
        """How far ahead and to the left a point of the parent frame lies."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        dx, dy = x - self.x, y - self.y
        return cos * dx + sin * dy, cos * dy - sin * dx

    def compose(self, local: "Pose") -> "Pose":
        """A pose given in this frame, seen from the parent frame."""
        return Pose(*self.to_parent(local.x, local.y), wrap_angle(self.yaw + local.yaw))

    def inverse(self) -> "Pose":
        return Pose(*self.to_local(0.0, 0.0), -self.yaw)

    def relative_to(self, frame: "Pose") -> "Pose":
        """This pose, seen from another one that has the same parent."""
        return Pose(*frame.to_local(self.x, self.y), wrap_angle(self.yaw - frame.yaw))

    def distance_to(self, other: "Pose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def advance(self, distance_m: float, curvature: float = 0.0) -> "Pose":
        """Drive an arc. A negative distance reverses; a positive curvature steers left."""
        half_turn = distance_m * curvature / 2
        chord_m = distance_m * (math.sin(half_turn) / half_turn if half_turn else 1.0)
        bearing = self.yaw + half_turn
        return Pose(
            self.x + chord_m * math.cos(bearing),
            self.y + chord_m * math.sin(bearing),
            wrap_angle(bearing + half_turn),
        )

    def towards(self, other: "Pose", fraction: float) -> "Pose":
        """Interpolate, turning the short way round."""
        return Pose(
            self.x + (other.x - self.x) * fraction,
            self.y + (other.y - self.y) * fraction,
            wrap_angle(self.yaw + wrap_angle(other.yaw - self.yaw) * fraction),
        )
