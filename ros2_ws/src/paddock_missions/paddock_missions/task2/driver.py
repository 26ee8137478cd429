"""The path that a sprint is on: how far along it the car is, and where it can branch off."""

import math
from dataclasses import dataclass

from paddock_core.path import DrivePath

_LEAD_M, _LEAD_S = 0.05, 0.4
_FORK_EVERY_M, _FORKS = 0.15, 4
_STATION_M, _SEARCH_M = 0.25, 0.005
_TURN_AHEAD_M = 0.25


@dataclass(slots=True)
class Track:
    """`remaining_m` is the controller's last report, so the car is a little further on."""

    path: DrivePath
    remaining_m: float

    @property
    def ahead(self) -> DrivePath:
        return self.path.after(self.path.length_m - self.remaining_m)

    def stems(self, speed_mps: float, late_s: float = 0.0) -> list[DrivePath]:
        """Stretches ahead, each long enough to wait `late_s` in, and then slow down for a turn."""
        ahead, lead_m = self.ahead, _LEAD_M + (_LEAD_S + late_s) * speed_mps
        forks_m = (lead_m + _FORK_EVERY_M * fork for fork in range(_FORKS))
        return [*(ahead.until(m) for m in forks_m if m < ahead.length_m), ahead]

    def stations(self, speed_mps: float, late_s: float = 0.0) -> list[DrivePath]:
        """The same, but only up to lines that are fixed in the home frame."""
        ahead, stems = self.ahead, list[DrivePath]()
        at_m = _LEAD_M + (_LEAD_S + late_s) * speed_mps
        while at_m < ahead.length_m and len(stems) < _FORKS:
            y = ahead.until(at_m).end.y
            short_m = math.ceil(y / _STATION_M - 1e-3) * _STATION_M - y
            if short_m < _SEARCH_M / 10:
                stems.append(ahead.until(at_m))
            at_m += short_m if short_m >= _SEARCH_M / 10 else _SEARCH_M
        return [*stems, ahead]

    @property
    def turning(self) -> bool:
        """In a turn, or near enough to one that the car must slow down now."""
        return any(arc.curvature for arc in self.ahead.until(_TURN_AHEAD_M).arcs)
