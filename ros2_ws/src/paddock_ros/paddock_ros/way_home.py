"""What a sprint asks of the laptop's planner."""

from dataclasses import dataclass

from paddock_core.arena.task2 import Measured
from paddock_core.path import DrivePath


@dataclass(frozen=True, slots=True)
class WayHomeRequest:
    """On from one of `stems`, round obstacle 2 and home. A side is 1 for east and -1 for west."""

    stems: tuple[DrivePath, ...]
    seen: Measured
    first_side: int
    second_side: int
