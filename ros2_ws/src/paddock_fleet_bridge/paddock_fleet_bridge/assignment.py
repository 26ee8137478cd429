"""The map, course or way, and speed reduction in force, and the changes that wait their moment."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.site.round import first_station_m
from paddock_core.site.route import WayOrder, map_crc
from paddock_core.site.way import Leg, WayLine
from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_fleet_bridge.channels import Fetched
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_protocol.definition import (
    Ack,
    LoadMap,
    Result,
    SetCourse,
    SetSpeedReduction,
    SetWay,
)

Change = LoadMap | SetCourse | SetWay | SetSpeedReduction
_Verdict = tuple[Result, str | None]

_DONE: _Verdict = Result.DONE, None
_FOR_BOUNDARY: _Verdict = Result.DEFERRED, "waiting for a hole boundary, or a halt in no hole"
_PROGRESS_M = 5.0


class Assignment:
    """Each method gives the answers that are due, which may be to earlier commands too."""

    def __init__(
        self,
        settings: Settings,
        vehicle: VehicleState,
        carried: CarriedMap | None,
        fetch: Callable[[LoadMap], None],
    ) -> None:
        self.map = carried
        self.map_version: int | str | None = None
        self.course: str | None = None
        self.way: WayOrder | None = None
        self.goal: str | None = None
        self.speed_reduction_pct = 0.0
        self.paused = self.halting = False
        self._corridor_m, self._vehicle, self._fetch = settings.route.corridor_m, vehicle, fetch
        # A way waits in the place of a course.
        self._waiting: dict[type[Change], tuple[str, Change]] = {}
        self._next_map: CarriedMap | None = None
        self._next_way: tuple[SetWay, CarriedMap, WayLine] | None = None

    @property
    def task(self) -> tuple[str, str]:
        """As `RouteOrders.task`."""
        return (self.way.id, "") if self.way else ("", self.course or "")

    def request(self, command_id: str, change: Change) -> Iterator[Ack]:
        kind = SetCourse if isinstance(change, SetWay) else type(change)
        earlier_id, earlier = self._waiting.get(kind, (None, None))
        self._waiting[kind] = command_id, change
        if isinstance(change, LoadMap) and change != earlier:
            self._next_map = None
            if not self._carries(change):
                self._fetch(change)
        if earlier_id is not None:
            yield Ack(earlier_id, Result.REFUSED, f"replaced by {command_id}")

    def fetched(self, fetched: Fetched) -> Iterator[Ack]:
        command_id, wanted = self._waiting.get(LoadMap, ("", None))
        if fetched.request != wanted:
            return
        if isinstance(fetched.outcome, CarriedMap):
            self._next_map = fetched.outcome
        else:
            del self._waiting[LoadMap]
            yield Ack(command_id, Result.REFUSED, f"the map cannot be used: {fetched.outcome}")

    def note_progress(self, way_m: float) -> None:
        """So that a mission that starts again goes on from there."""
        if self.way and abs(way_m - self.way.near_m) > _PROGRESS_M:
            self.way = replace(self.way, near_m=way_m)

    def apply(self, now_s: float) -> Iterator[Ack]:
        """Make the changes whose moment has come, and say what the others wait for."""
        halting, self.halting = self.halting, False
        for kind in (LoadMap, SetCourse, SetSpeedReduction) if self._waiting else ():
            if kind not in self._waiting:
                continue
            command_id, change = self._waiting[kind]
            if isinstance(change, LoadMap):
                result, reason = self._swap_map(change, now_s)
            elif isinstance(change, SetWay):
                result, reason = self._set_way(change, halting, now_s)
            elif isinstance(change, SetCourse):
                result, reason = self._set_course(change.course, self._vehicle.between_holes(now_s))
            else:
                result, reason = self._reduce(change.percent, self._vehicle.stands(now_s))
            if result is not Result.DEFERRED:
                del self._waiting[kind]
            yield Ack(command_id, result, reason)

    def _carries(self, wanted: LoadMap) -> bool:
        return self.map is not None and self.map.sha256 == wanted.sha256.lower()

    def _swap_map(self, wanted: LoadMap, now_s: float) -> _Verdict:
        if not self._carries(wanted):
            if self._next_map is None:
                return Result.DEFERRED, "fetching the map"
            _, successor = self._waiting.get(SetCourse, ("", None))
            ends = isinstance(successor, SetCourse) or self._vehicle.has_finished(self.task)
            if self.way and not ends:
                return Result.DEFERRED, "waiting for the way's end, or a way for the new map"
            if not self._vehicle.between_holes(now_s):
                return _FOR_BOUNDARY
            self.map, self._next_map, self.way = self._next_map, None, None
        self.map_version = wanted.version
        return _DONE

    def _set_course(self, course: str | None, between_holes: bool) -> _Verdict:
        if course == self.course and self.way is None:
            return _DONE
        if course is not None:
            if self.map is None or LoadMap in self._waiting:
                return Result.DEFERRED, "waiting for a map"
            if course not in self.map.site.courses:
                return Result.REFUSED, f"the cart's map has no course {course!r}"
        if not between_holes:
            return _FOR_BOUNDARY
        self.course, self.way = course, None
        return _DONE

    def _set_way(self, wanted: SetWay, halting: bool, now_s: float) -> _Verdict:
        """The trail ahead is laid along the old way, so the vehicle halts to take a new one."""
        if wanted.way_id == (self.way and self.way.id):
            return _DONE
        line, carried = None, self._map_called(wanted.map_version)
        if wanted.way_id is not None:
            if carried is None:
                return Result.DEFERRED, f"waiting for the map {wanted.map_version}"
            try:
                line = self._line_of(wanted, carried)
            except InputError as error:
                return Result.REFUSED, str(error)
        if not self._vehicle.stands(now_s):
            self.halting = halting or wanted.halt or self._vehicle.at_boundary(now_s)
            moment = "standstill" if self.halting else "a hole boundary, or standstill"
            return Result.DEFERRED, f"waiting for {moment}"
        if line and carried:
            return self._join(wanted, carried, line, now_s)
        self.way = None
        return _DONE

    def _map_called(self, version: int | str | None) -> CarriedMap | None:
        _, coming = self._waiting.get(LoadMap, ("", None))
        if isinstance(coming, LoadMap) and str(coming.version) == str(version):
            return self._next_map
        return self.map if str(self.map_version) == str(version) else None

    def _line_of(self, wanted: SetWay, carried: CarriedMap) -> WayLine:
        if self._next_way is None or self._next_way[:2] != (wanted, carried):
            legs = [Leg(leg.course, leg.from_m, leg.to_m, leg.plays) for leg in wanted.legs]
            self._next_way = wanted, carried, WayLine(carried.site, legs)
        return self._next_way[2]

    def _join(self, wanted: SetWay, carried: CarriedMap, line: WayLine, now_s: float) -> _Verdict:
        if (pose := self._vehicle.pose(carried.site.frame, now_s)) is None:
            return Result.DEFERRED, "waiting for a satellite fix with a heading"
        self._next_way = None
        near_m = first_station_m(line.course.line, pose, self._corridor_m, wanted.start_m)
        if near_m is None:
            return Result.REFUSED, "the cart is not on that way"
        if carried is self._next_map:
            self.map, self._next_map, self.map_version = carried, None, wanted.map_version
        self.way = WayOrder(wanted.way_id or "", map_crc(carried.text), line.way, near_m)
        self.course, self.goal = None, wanted.goal
        return _DONE

    def _reduce(self, percent: float, standing: bool) -> _Verdict:
        if percent != self.speed_reduction_pct and not standing:
            return Result.DEFERRED, "waiting for standstill"
        self.speed_reduction_pct = percent
        return _DONE
