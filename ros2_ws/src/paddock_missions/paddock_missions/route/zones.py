"""What the fleet's temporary zones ask of a vehicle, while they last and just after."""

import math
from functools import cached_property

import numpy as np
import shapely

from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.route import Hold, TemporaryZone
from paddock_core.site.site_map import Stretch
from paddock_missions.route.pace import Pace

_LAG_S = 0.6
_TOUCH_M = 0.01


class Cover:
    """The stretches of one line that lie in each zone."""

    def __init__(self, line: Centreline, frame: LocalFrame) -> None:
        self.line, self._frame = line, frame
        self._known: dict[TemporaryZone, list[Stretch]] = {}

    def of(self, zones: list[TemporaryZone]) -> list[tuple[TemporaryZone, Stretch]]:
        known = self._known
        self._known = {z: known[z] if z in known else self._stretches(z) for z in zones}
        return [(zone, each) for zone, stretches in self._known.items() for each in stretches]

    @cached_property
    def _points(self) -> np.ndarray:
        return np.array(self.line.points)

    def _stretches(self, zone: TemporaryZone) -> list[Stretch]:
        corners = np.array(list(map(self._frame.to_local, zone.lats, zone.lons)))
        area = shapely.make_valid(shapely.Polygon(corners))
        shapely.prepare(area)
        starts, ends, stations_m = self._points[:-1], self._points[1:], self.line.stations_m
        near = (np.maximum(starts, ends) >= corners.min(0)).all(1)
        near &= (np.minimum(starts, ends) <= corners.max(0)).all(1)
        segments = np.asarray(shapely.linestrings(np.stack([starts[near], ends[near]], 1)))
        indices, whole = np.flatnonzero(near), shapely.covers(area, segments)
        spans_m = [(stations_m[index], stations_m[index + 1]) for index in indices[whole]]
        cut = shapely.intersects(area, segments) & ~whole
        for index, segment in zip(indices[cut], segments[cut], strict=True):
            for part in shapely.get_parts(area.intersection(segment)):
                along_m = np.hypot(*(shapely.get_coordinates(part) - starts[index]).T)
                if len(along_m):
                    spans_m.append(
                        (stations_m[index] + along_m.min(), stations_m[index] + along_m.max())
                    )
        found: list[Stretch] = []
        for from_m, to_m in sorted(spans_m):
            joined = found and from_m - found[-1].to_m < _TOUCH_M
            found.append(Stretch(found.pop().from_m if joined else float(from_m), float(to_m)))
        return found


class ZoneLimits:
    """A zone that ends while it slows the vehicle lingers, until a standstill or a hole boundary.

    One that has halted it lingers until `proceed`. So does a closed zone that the vehicle is in:
    nobody on board knows whether the danger lies ahead, so it leaves only on a person's word.
    """

    def __init__(self, settings: Settings, pace: Pace, slack_m: float) -> None:
        self._pace, self._vehicle, self._slack_m = pace, settings.vehicle, slack_m
        self._creep_mps, self._crawl_mps = settings.tracker.creep_mps, settings.tracker.crawl_mps
        top_mps = settings.vehicle.top_speed_mps
        self._far_m = 2 * top_mps * (top_mps / settings.vehicle.brake_mps2 + _LAG_S) + 1.0
        self._zones: tuple[TemporaryZone, ...] = ()
        self._lingering: list[TemporaryZone] = []
        self._cover: Cover | None = None
        self._stretches: list[tuple[TemporaryZone, Stretch]] = []
        self._binding: list[TemporaryZone] = []
        # The closed zones that have halted it, each with whether it has got into them.
        self._barring: dict[TemporaryZone, bool] = {}
        self._leaving: list[TemporaryZone] = []
        self._new_line = False

    @property
    def hold(self) -> Hold:
        if not self._barring:
            return Hold.NONE
        shut = any(zone in self._zones and not inside for zone, inside in self._barring.items())
        return Hold.CLOSED_ROAD if shut else Hold.OPEN_ROAD

    def hear(self, zones: tuple[TemporaryZone, ...]) -> None:
        if zones is not self._zones and zones != self._zones:
            felt = dict.fromkeys([*self._binding, *self._barring])
            self._zones, self._lingering = zones, [zone for zone in felt if zone not in zones]
            self._survey()

    def use(self, cover: Cover | None) -> None:
        self._cover, self._new_line = cover, True
        self._survey()

    def proceed(self) -> None:
        if self.hold is Hold.OPEN_ROAD:
            self._leaving += [zone for zone in self._barring if zone in self._zones]
            self._barring = {}
            self.forget_ended()

    def forget_ended(self) -> None:
        """Call it at a standstill, and at a hole boundary."""
        self._linger(list(self._barring))

    def limit_mps(self, station_m: float, share: float, speed_mps: float) -> float:
        """`share` is what a reduction leaves of every limit."""
        if not (self._stretches or self._barring or self._binding or self._new_line):
            return math.inf
        limit_mps, self._binding, at_gate = math.inf, [], dict[TemporaryZone, bool]()
        # A place that is found afresh, on a new way, differs by the fix's noise.
        gate_m = self._slack_m * (3 if self._new_line else 1)
        for zone, stretch in self._stretches:
            if (ahead_m := self._ahead_m(station_m, stretch)) > self._far_m:
                continue
            free_m = ahead_m - self._vehicle.wheelbase_m / 2
            if zone.limit_mps or (ahead_m <= 0 and zone in self._leaving):
                to_mps = max((zone.limit_mps or self._pace.walk_mps) * share, self._crawl_mps)
                allowed_mps = max(self._pace.approach_mps(ahead_m, _LAG_S, to_mps), to_mps)
            else:
                allowed_mps = max(self._pace.approach_mps(free_m, _LAG_S), self._creep_mps)
                if free_m < gate_m:
                    at_gate[zone] = at_gate.get(zone, False) or ahead_m <= 0
            if ahead_m <= 0 or allowed_mps <= speed_mps + self._pace.walk_mps:
                self._binding.append(zone)
            limit_mps = min(limit_mps, allowed_mps)
        self._note_gates(at_gate)
        self._linger([*self._binding, *self._barring])
        return 0.0 if self._barring else limit_mps

    def _note_gates(self, at_gate: dict[TemporaryZone, bool]) -> None:
        """A vehicle that brakes right through a narrow zone stays barred, but not on a new way."""
        kept = {} if self._new_line else self._barring
        self._barring = kept | {
            zone: inside or kept.get(zone, False) for zone, inside in at_gate.items()
        }
        self._leaving = [zone for zone in self._leaving if zone in self._binding]
        self._new_line = False

    def _ahead_m(self, station_m: float, stretch: Stretch) -> float:
        """From the nose to the stretch; 0 while any of the body is in it, and infinite past it."""
        assert self._cover is not None
        line, vehicle = self._cover.line, self._vehicle
        entry_m = stretch.from_m - vehicle.nose_m
        if 0 <= line.ahead_m(entry_m, station_m) <= stretch.to_m + vehicle.tail_m - entry_m:
            return 0.0
        ahead_m = line.ahead_m(station_m, entry_m)
        return ahead_m if ahead_m >= 0 else math.inf

    def _linger(self, felt: list[TemporaryZone]) -> None:
        if (
            self._lingering
            and (kept := [z for z in self._lingering if z in felt]) != self._lingering
        ):
            self._lingering = kept
            self._binding = [z for z in self._binding if z in kept or z in self._zones]
            self._survey()

    def _survey(self) -> None:
        zones = [*self._zones, *self._lingering]
        self._stretches = self._cover.of(zones) if self._cover else []
