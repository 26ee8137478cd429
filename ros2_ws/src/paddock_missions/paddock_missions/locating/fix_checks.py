"""Holds a satellite receiver to what the wheels and the gyro have felt.

Places and moves are complex numbers, x + iy, in metres.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass

from paddock_core.settings import Settings

_FIRST_SCATTER_M, _SCATTER_FIXES = 0.1, 30
_LEAST_JUMP_M, _JUMP_SCATTERS = 0.25, 5.0
# Drivers stamp a fix when it arrives, which varies; and wheels slip.
_JITTER_S, _SLIP = 0.05, 0.1

_NOISE_SCATTERS, _WINDOW_SCATTERS, _WINDOW_WHEELBASES, _MOST_MARKS = 4.0, 100.0, 3.0, 500
_TELLING_RAD = math.radians(8)
_FIXES_TO_DISAGREE = 3


class JumpCheck:
    """Finds a step in the fixes that the odometry did not make.

    `scatter_m` is how much fixes usually differ from the odometry. It is measured, because a
    driver's covariance is often only a constant for each kind of fix.
    """

    def __init__(self) -> None:
        self.scatter_m, self._count = _FIRST_SCATTER_M, 1
        self._last: tuple[complex, complex] | None = None
        self._offset = 0j

    def forget(self) -> None:
        self._last, self._offset = None, 0j

    def jump_m(self, seen: complex, odom: complex, yaw: float | None, speed_mps: float) -> float:
        """How far this fix is off, or 0. `yaw` turns `odom` onto the map, if that is proven."""
        last, self._last = self._last, (seen, odom)
        if last is None:
            return 0.0
        step, felt = seen - last[0], odom - last[1]
        along_m = abs(step) - abs(felt)
        if yaw is None:
            self._offset += cmath.rect(along_m, cmath.phase(step))
        else:
            self._offset += step - felt * cmath.rect(1, yaw)
        most_m = _LEAST_JUMP_M + _JUMP_SCATTERS * self.scatter_m
        if abs(self._offset) > most_m + _JITTER_S * speed_mps + _SLIP * abs(felt):
            return abs(self._offset)
        if abs(along_m) <= most_m:
            self._count = min(self._count + 1, _SCATTER_FIXES)
            variance = self.scatter_m**2
            self.scatter_m = math.sqrt(variance + (along_m**2 - variance) / self._count)
        self._offset = 0j
        return 0.0


@dataclass(frozen=True, slots=True)
class _Mark:
    seen: complex
    odom: complex
    reckoned: complex  # by the wheels, along the reported headings
    driven_m: float
    turned_rad: float


class HeadingCheck:
    """Compares the way that the fixes went with the way that the headings said, in either gear."""

    def __init__(self, settings: Settings) -> None:
        self._wheelbase_m = settings.vehicle.wheelbase_m
        self._allowed_rad = math.radians(settings.route.heading_error_deg)
        self._marks = deque[_Mark](maxlen=_MOST_MARKS)
        self._yaw, self._against = 0.0, 0
        self.proven = False

    def forget(self) -> None:
        self._marks.clear()
        self.proven, self._against = False, 0

    def error_rad(
        self, seen: complex, odom: complex, yaw: float, frame_yaw: float, scatter_m: float
    ) -> float:
        """From the heading to the travel once they disagree for sure, and else 0.

        `odom` and `yaw` are the odometry's, and the newest heading turns them by `frame_yaw`.
        """
        marks = self._marks
        last = marks[-1] if marks else _Mark(seen, odom, 0j, 0.0, 0.0)
        felt = odom - last.odom
        if marks and abs(felt) < self._wheelbase_m / 50:
            return 0.0
        reckoned = last.reckoned + felt * cmath.rect(1, frame_yaw)
        turned_rad = last.turned_rad + abs(math.remainder(yaw - self._yaw, math.tau)) * bool(marks)
        mark, self._yaw = _Mark(seen, odom, reckoned, last.driven_m + abs(felt), turned_rad), yaw
        marks.append(mark)
        window_m = max(_WINDOW_WHEELBASES * self._wheelbase_m, _WINDOW_SCATTERS * scatter_m)
        while len(marks) > 2 and mark.driven_m - marks[1].driven_m > window_m:
            marks.popleft()
        return self._judge(marks[0], mark, scatter_m)

    def _judge(self, first: _Mark, last: _Mark, scatter_m: float) -> float:
        reckoned, noise_m = last.reckoned - first.reckoned, _NOISE_SCATTERS * scatter_m
        if abs(reckoned) <= max(noise_m, self._wheelbase_m / 4):
            return 0.0
        error_rad = cmath.phase((last.seen - first.seen) / reckoned)
        noise_rad = math.asin(noise_m / abs(reckoned))
        # In a bend, an antenna that is not quite over the rear axle travels askew.
        askew_rad = (last.turned_rad - first.turned_rad) * self._wheelbase_m / 2 / abs(reckoned)
        if abs(error_rad) <= self._allowed_rad + noise_rad + askew_rad:
            self._against = 0
            self.proven |= noise_rad <= _TELLING_RAD
            return 0.0
        self._against += 1
        return error_rad if self._against >= _FIXES_TO_DISAGREE else 0.0
