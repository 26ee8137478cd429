"""Drives a sprint's path at the speed that its mode allows, and finds where it can branch off."""

import math

from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_missions.timed_mission import TimedMission
from paddock_planning.task2.routes import Task2Router
from paddock_ros import topics

_LEAD_M, _LEAD_S = 0.05, 0.4
_FORK_EVERY_M, _FORKS = 0.15, 4
_STATION_M, _SEARCH_M = 0.25, 0.005
_TURN_AHEAD_M = 0.25


class Driver:
    """`blocked` says that something stopped the last drive, and `stood_s` when that drive ended."""

    def __init__(self, mission: TimedMission, settings: Settings, router: Task2Router) -> None:
        self.speed_mps, self.stood_s, self.blocked = 0.0, 0.0, False
        self._mission, self._motion = mission, mission.motion
        self._settings, self._router = settings, router

    def drive(self, path: DrivePath) -> None:
        self._mission.emit(topics.SPRINT_ROUTE, path)
        self._motion.drive(path)

    def has_stood(self, for_s: float = 0.0) -> bool:
        return not self._motion.driving and self._mission.now_s - self.stood_s >= for_s

    def limit_speed(self, sweeping: bool) -> None:
        own, limit_mps = self._settings.task2, self._settings.vehicle.top_speed_mps
        if sweeping:
            limit_mps = own.sweep_mps
        elif own.mode == "rails":
            # In a turn, or near enough to one that the car must slow down now.
            turning = any(arc.curvature for arc in self._motion.ahead.until(_TURN_AHEAD_M).arcs)
            limit_mps = own.rails_turn_mps if turning else own.rails_straight_mps
        self._mission.emit(topics.SPEED_LIMIT, limit_mps)

    def stems(self, late_s: float = 0.0) -> list[DrivePath]:
        """Stretches ahead, each long enough to wait `late_s` in, and then slow down for a turn."""
        ahead = self._motion.ahead
        if self.has_stood():
            # A car that something has stopped must first back away from it.
            return ([] if self.blocked else [ahead]) + self._router.ways_back(self._mission.pose)
        if any(arc.gear < 0 for arc in ahead.arcs):
            return []
        lead_m = _LEAD_M + (_LEAD_S + late_s) * self.speed_mps
        if self._settings.task2.mode == "rails":
            return [*_stems_to_stations(ahead, lead_m), ahead]
        forks_m = (lead_m + _FORK_EVERY_M * fork for fork in range(_FORKS))
        return [*(ahead.until(m) for m in forks_m if m < ahead.length_m), ahead]


def _stems_to_stations(ahead: DrivePath, at_m: float) -> list[DrivePath]:
    """Stations are lines that are fixed in the home frame."""
    stems: list[DrivePath] = []
    while at_m < ahead.length_m and len(stems) < _FORKS:
        y = ahead.until(at_m).end.y
        short_m = math.ceil(y / _STATION_M - 1e-3) * _STATION_M - y
        if short_m < _SEARCH_M / 10:
            stems.append(ahead.until(at_m))
        at_m += short_m if short_m >= _SEARCH_M / 10 else _SEARCH_M
    return stems
