"""What the car has learnt, during a run, of itself and of the blocks."""

import math
from dataclasses import dataclass

from paddock_core.geometry import Pose


@dataclass(frozen=True, slots=True)
class Learnt:
    """The value that a setting should have, and its standard deviation."""

    setting: str
    value: float
    sd: float


@dataclass(frozen=True, slots=True)
class PlacedBlock:
    """`pose` is its middle and its turn. `sd_m` is the doubt of its place, seen from the car."""

    obstacle: int
    pose: Pose
    length_m: float
    sd_m: float

    def bounds(self, depth_m: float) -> tuple[float, float, float, float]:
        """The west, south, east and north edges of the upright rectangle that holds it."""
        cos, sin = abs(math.cos(self.pose.yaw)), abs(math.sin(self.pose.yaw))
        east_m = (self.length_m * cos + depth_m * sin) / 2
        north_m = (self.length_m * sin + depth_m * cos) / 2
        x, y = self.pose.point
        return x - east_m, y - north_m, x + east_m, y + north_m


@dataclass(frozen=True, slots=True)
class Estimate:
    """`pushed_m` is the longest slide that the cards have shown and odometry has missed."""

    stamp_s: float
    pose: Pose
    place_sd_m: float
    heading_sd_rad: float
    pushed_m: float
    settings: tuple[Learnt, ...]
    blocks: tuple[PlacedBlock, ...]

    def learnt(self, setting: str) -> Learnt | None:
        return next((each for each in self.settings if each.setting == setting), None)
