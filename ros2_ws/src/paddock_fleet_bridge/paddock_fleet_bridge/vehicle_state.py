"""What the bridge knows of its own vehicle, each thing only for as long as it is fresh."""

import math

from paddock_core.battery import charge_pct
from paddock_core.geometry import Pose, clamp
from paddock_core.settings import Settings
from paddock_core.signals import Battery, Odometry
from paddock_core.site.geodesy import LocalFrame, heading_of
from paddock_core.site.gnss import flaw_of, yaw_of
from paddock_core.site.route import Fix, Heading, Hold, RoutePhase, RouteState
from paddock_fleet_protocol.definition import Position

_UNKNOWN = RouteState()


class VehicleState:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._fix = Fix(-math.inf, None)
        self.fix_flaw: str | None = None
        self.heading = Heading(-math.inf, None)
        self.battery = Battery(-math.inf, None)
        self.odometry: Odometry | None = None
        self._route = RouteState()
        self._route_s = self._crossed_s = -math.inf

    def hear_fix(self, fix: Fix) -> None:
        self.fix_flaw = flaw_of(fix, self._settings.route)
        if not self.fix_flaw:
            self._fix = fix

    def hear_route(self, state: RouteState, now_s: float) -> None:
        last = self.route(now_s)
        on_one_course = last.task == state.task and last.station_m is not None
        if on_one_course and state.station_m is not None and state.hole != last.hole:
            self._crossed_s = now_s
        self._route, self._route_s = state, now_s

    def route(self, now_s: float) -> RouteState:
        return _UNKNOWN if self.mission_is_silent(now_s) else self._route

    def mission_is_silent(self, now_s: float) -> bool:
        return now_s - self._route_s > self._settings.route.silent_after_s

    def has_finished(self, task: tuple[str, str]) -> bool:
        """By the mission's last word, however old."""
        return self._route.phase is RoutePhase.FINISHED and self._route.task == task

    @property
    def needs_proceed(self) -> bool:
        """Whether a closed zone has halted it, by the mission's last word."""
        return self._route.hold in (Hold.CLOSED_ROAD, Hold.OPEN_ROAD)

    def point(self, now_s: float) -> tuple[float, float] | None:
        return self._fix.point if self._current(self._fix.stamp_s, now_s) else None

    def speed_mps(self, now_s: float) -> float | None:
        odometry = self.odometry
        if odometry and now_s - odometry.stamp_s <= self._settings.tracker.pose_timeout_s:
            return abs(odometry.velocity.speed_mps)
        return None

    def stands(self, now_s: float) -> bool:
        """An unknown speed counts as moving."""
        speed_mps = self.speed_mps(now_s)
        return speed_mps is not None and speed_mps <= self._settings.fleet.standstill_mps

    def at_boundary(self, now_s: float) -> bool:
        """The server learns of a boundary only after it is crossed, so it counts for a while."""
        return now_s - self._crossed_s <= self._settings.fleet.boundary_s

    def between_holes(self, now_s: float) -> bool:
        return self.at_boundary(now_s) or (self.route(now_s).hole is None and self.stands(now_s))

    def route_on(self, task: tuple[str, str], now_s: float) -> RouteState:
        """The mission's word, unless it has yet to hear of that task."""
        route = self.route(now_s)
        return route if route.task == task else _UNKNOWN

    def pose(self, frame: LocalFrame, now_s: float) -> Pose | None:
        point, yaw = self.point(now_s), self._yaw(now_s)
        return None if point is None or yaw is None else Pose(*frame.to_local(*point), yaw)

    def _yaw(self, now_s: float) -> float | None:
        fresh = self._current(self.heading.stamp_s, now_s)
        return yaw_of(self.heading, self._settings.route) if fresh else None

    def position(self, course: str | None, hole: int | None, now_s: float) -> Position | None:
        if (point := self.point(now_s)) is None:
            return None
        yaw, speed_mps = self._yaw(now_s), self.speed_mps(now_s)
        return Position(
            lat=round(point[0], 8),
            lon=round(point[1], 8),
            heading_deg=None if yaw is None else round(heading_of(yaw), 1),
            speed_mps=None if speed_mps is None else round(speed_mps, 3),
            course=course,
            hole=hole,
        )

    def battery_pct(self, now_s: float) -> float | None:
        """In tenths, since the day's report adds up differences of some 15%."""
        charge = charge_pct(self.battery, self._settings.fleet, now_s)
        return None if charge is None else round(clamp(charge, 0.0, 100.0), 2)

    def _current(self, stamp_s: float, now_s: float) -> bool:
        return abs(now_s - stamp_s) <= self._settings.route.fix_timeout_s
