"""The map, course and speed reduction in force, and the changes that wait for their moment."""

from collections.abc import Callable, Iterator

from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_fleet_bridge.channels import Fetched
from paddock_fleet_protocol.definition import Ack, LoadMap, Result, SetCourse, SetSpeedReduction

Change = LoadMap | SetCourse | SetSpeedReduction
_Verdict = tuple[Result, str | None]

_DONE: _Verdict = Result.DONE, None
_FOR_BOUNDARY: _Verdict = Result.DEFERRED, "waiting for a hole boundary, or a halt in no hole"


class Assignment:
    """Each method gives the answers that are due, which may be to earlier commands too."""

    def __init__(self, carried: CarriedMap | None, fetch: Callable[[LoadMap], None]) -> None:
        self.map = carried
        self.map_version: int | str | None = None
        self.course: str | None = None
        self.speed_reduction_pct = 0.0
        self._fetch = fetch
        self._waiting: dict[type[Change], tuple[str, Change]] = {}
        self._next_map: CarriedMap | None = None

    def request(self, command_id: str, change: Change) -> Iterator[Ack]:
        earlier_id, earlier = self._waiting.get(type(change), (None, None))
        self._waiting[type(change)] = command_id, change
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

    def apply(self, standing: bool, between_holes: bool) -> Iterator[Ack]:
        """Make the changes whose moment has come, and say what the others wait for."""
        for kind in (LoadMap, SetCourse, SetSpeedReduction):
            if kind not in self._waiting:
                continue
            command_id, change = self._waiting[kind]
            if isinstance(change, LoadMap):
                result, reason = self._swap_map(change, between_holes)
            elif isinstance(change, SetCourse):
                result, reason = self._set_course(change.course, between_holes)
            else:
                result, reason = self._reduce(change.percent, standing)
            if result is not Result.DEFERRED:
                del self._waiting[kind]
            yield Ack(command_id, result, reason)

    def _carries(self, wanted: LoadMap) -> bool:
        return self.map is not None and self.map.sha256 == wanted.sha256.lower()

    def _swap_map(self, wanted: LoadMap, between_holes: bool) -> _Verdict:
        if not self._carries(wanted):
            if self._next_map is None:
                return Result.DEFERRED, "fetching the map"
            if not between_holes:
                return _FOR_BOUNDARY
            self.map, self._next_map = self._next_map, None
        self.map_version = wanted.version
        return _DONE

    def _set_course(self, course: str | None, between_holes: bool) -> _Verdict:
        if course == self.course:
            return _DONE
        if course is not None:
            if self.map is None or LoadMap in self._waiting:
                return Result.DEFERRED, "waiting for a map"
            if course not in self.map.courses:
                return Result.REFUSED, f"the cart's map has no course {course!r}"
        if not between_holes:
            return _FOR_BOUNDARY
        self.course = course
        return _DONE

    def _reduce(self, percent: float, standing: bool) -> _Verdict:
        if percent != self.speed_reduction_pct and not standing:
            return Result.DEFERRED, "waiting for standstill"
        self.speed_reduction_pct = percent
        return _DONE
