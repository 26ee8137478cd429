"""How the servo's travel turns the front wheels."""

import math
from dataclasses import dataclass

from paddock_core.settings.vehicle import Vehicle


@dataclass(frozen=True, slots=True, kw_only=True)
class Linkage:
    """Travel runs from -1 at full right lock to 1 at full left, and angles are positive leftwards.

    The link's angle is linear on each side of the trim. The wheels are free to lie half the
    backlash to either side of it, so the link goes that much beyond each lock.
    """

    trim_rad: float
    left_lock_rad: float
    right_lock_rad: float
    backlash_rad: float

    @staticmethod
    def of(vehicle: Vehicle) -> "Linkage":
        left_m, right_m = vehicle.radii_m
        return Linkage(
            trim_rad=math.radians(vehicle.steer_trim_deg),
            left_lock_rad=math.atan(vehicle.wheelbase_m / left_m),
            right_lock_rad=-math.atan(vehicle.wheelbase_m / right_m),
            backlash_rad=math.radians(vehicle.backlash_deg),
        )

    @property
    def spans_rad(self) -> tuple[float, float]:
        """How far the link turns from the centre to the left end, and to the right end."""
        play_rad = self.backlash_rad / 2
        return (
            self.left_lock_rad + play_rad - self.trim_rad,
            self.trim_rad - self.right_lock_rad + play_rad,
        )

    def travel(self, link_rad: float) -> float:
        return (link_rad - self.trim_rad) / self.spans_rad[link_rad < self.trim_rad]
