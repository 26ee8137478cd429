"""What the controller asks of an obstacle stop, and the braking rules that all three share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import Range

Way = Callable[[float], Pose]
"""The rear axle's pose after each distance along the way that the vehicle will take."""


class ObstacleStop(ABC):
    """Hears its own sensor and ignores the other kind. `lack` says why it is blind, when it is."""

    lack: str
    guards_reverse = False

    def __init__(self, settings: Settings, other_speed_mps: float) -> None:
        self._vehicle, self._rules = settings.vehicle, settings.obstacle_stop
        self._crawl_mps, self._brake_mps2 = settings.tracker.crawl_mps, settings.vehicle.brake_mps2
        # Delay, and whatever comes towards the vehicle, cost this much for as long as it brakes.
        self._lag_mps = self._brake_mps2 * self._rules.delay_s + other_speed_mps
        self._heard_s = -math.inf

    def hear_range(self, echo: Range, pose: Pose | None) -> Range | None:
        """Take a measurement that came with `pose`, and return it filtered if it is used."""
        return None

    def hear_scan(self, scan: Scan, pose: Pose) -> None:
        """Take a scan that was made with the rear axle at `pose`."""
        return

    def blind(self, now_s: float) -> bool:
        fresh = abs(now_s - self._heard_s) <= self._rules.stale_after_s
        return self._rules.need_sensors and not fresh

    def limit_mps(
        self, speed_mps: float, way: Way, length_m: float, gear: int = 1, car: Pose | None = None
    ) -> float:
        """The most speed on `way`, along which `speed_mps` is positive. `car` may be beside it."""
        if not self._rules.enabled or (gear < 0 and not self.guards_reverse):
            return math.inf
        limit_mps = self._limit_mps(speed_mps, way, length_m, car)
        return limit_mps if limit_mps >= self._crawl_mps else 0.0

    @abstractmethod
    def _limit_mps(self, speed_mps: float, way: Way, length_m: float, car: Pose | None) -> float:
        """What the sensor allows; infinite if all of the way is free."""

    def _stopping_m(self, speed_mps: float) -> float:
        return speed_mps * (speed_mps / 2 + self._lag_mps) / self._brake_mps2

    def _stoppable_mps(self, free_m: float, speed_mps: float = 0.0) -> float:
        """The most speed that ends within `free_m`, for a vehicle that now has `speed_mps`."""
        if self._must_brake(speed_mps, free_m):
            return 0.0
        return math.sqrt(self._lag_mps**2 + 2 * self._brake_mps2 * free_m) - self._lag_mps

    def _must_brake(self, speed_mps: float, free_m: float) -> bool:
        """Only the brake, which has no lag, is quick enough for something that appears close by."""
        return max(speed_mps, 0.0) ** 2 > 2 * self._brake_mps2 * free_m
