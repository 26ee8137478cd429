"""Writes down the holes, the distance and the charge of which the day's report is made."""

import math
from dataclasses import dataclass

from paddock_core.geometry import Point
from paddock_core.site.site_map import SiteMap
from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.day.sighting import Sighting
from paddock_fleet_server.domain.day.trip import Trip
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import HoleRecord, Now, UsageRecord

QUARTER_MS = 900_000
# Off the courses, distance is measured in chords this long, beside which the fix's noise is small.
_CHORD_M = 4.0
# A battery's reading flickers with the load by less than this.
_TURN_PCT = 4.0
_FASTEST_MPS = 30.0
_MEMORY = "charge_pct"


@dataclass(eq=False, slots=True)
class Logbook:
    """Of one cart."""

    _sighting: Sighting
    _outbox: Outbox
    _id: str = ""
    _from_ms: int = 0
    _distance_m: float = 0.0
    _used_pct: float = 0.0
    _charged_pct: float = 0.0
    _unsaved: bool = False
    _mark_pct: float | None = None  # the lowest charge so far, or while it rises the highest
    _rises: bool = False
    _seen_s: float = -math.inf
    _point: Point | None = None
    _station: tuple[str, float] | None = None
    _hole: tuple[str | None, int | None] = None, None
    _entered_ms: int | None = None

    def save(self, now: Now) -> bool:
        """Whether there was anything new. What follows counts in the quarter that `now` is in."""
        cart, unsaved = self._sighting.cart, self._unsaved
        from_ms = now.wall_ms - now.wall_ms % QUARTER_MS
        if unsaved:
            self._id, self._unsaved = self._id or self._outbox.new_id(now), False
            usage = UsageRecord(
                facility=cart.facility, id=self._id, cart=cart.id, from_ms=self._from_ms or from_ms,
                distance_m=round(self._distance_m, 2), used_pct=round(self._used_pct, 3),
                charged_pct=round(self._charged_pct, 3),
            )  # fmt: skip
            self._outbox.backlog.keep(usage)
            # After a restart, a position may come before the first status.
            if self._mark_pct is not None:
                cart.memory[_MEMORY] = self._mark_pct
        if self._from_ms not in (0, from_ms):
            self._id, self._distance_m, self._used_pct, self._charged_pct = "", 0.0, 0.0, 0.0
        self._from_ms = from_ms
        return unsaved

    def charge(self, trip: Trip | None) -> None:
        sighting, mark_pct = self._sighting, self._mark_pct
        pct = sighting.cart.reported.get("battery_pct")
        if pct == mark_pct or not isinstance(pct, int | float):
            return
        if mark_pct is None:
            kept = sighting.cart.memory.get(_MEMORY)
            mark_pct = self._mark_pct = pct if kept is None else kept
        rise_pct = pct - mark_pct
        if rise_pct > 0 and (self._rises or sighting.charger or rise_pct >= _TURN_PCT):
            self._rises, self._charged_pct = True, self._charged_pct + rise_pct
        elif rise_pct < 0 and not (self._rises and sighting.stands and rise_pct > -_TURN_PCT):
            self._rises, self._used_pct = False, self._used_pct - rise_pct
            if trip is not None:
                trip.used_pct = (trip.used_pct or 0.0) - rise_pct
        else:
            return
        self._mark_pct, self._unsaved = pct, True

    def along(self, trip: Trip, way: FollowedWay, from_m: float, from_s: float, now: Now) -> bool:
        """The cart has come along its way since then. Whether it has crossed a hole's boundary."""
        to_m, to_s, crossed = way.at_m, self._sighting.cart.position_at_s, False
        self._point = self._station = self._entered_ms = None
        if to_m <= from_m:
            return False
        trip.distance_m += to_m - from_m
        self._drove(to_m - from_m)

        def moment_ms(station_m: float) -> int:
            share = (station_m - from_m) / (to_m - from_m)
            at_s = to_s if from_s == -math.inf else from_s + max(share, 0.0) * (to_s - from_s)
            return now.wall_ms - round(1000 * (now.s - at_s))

        for hole in way.line.course.holes:
            if hole.to_m <= from_m or hole.from_m > to_m:
                continue
            course = way.line.spot_at((hole.from_m + hole.to_m) / 2)[1].course
            if trip.hole is None or trip.hole[:2] != (course, hole.number):
                trip.hole, crossed = (course, hole.number, moment_ms(hole.from_m)), True
                trip.playing_s = trip.playing_s or 0.0
            if hole.to_m <= to_m:
                self._write_hole(trip.round_id, *trip.hole, moment_ms(hole.to_m), now)
                trip.hole, trip.holes_done, crossed = None, trip.holes_done + 1, True
        return crossed

    def freely(self, site: SiteMap, now: Now) -> None:
        """For a cart with no way: on its own course, or anywhere."""
        cart, point, last_s = self._sighting.cart, self._sighting.point, self._seen_s
        position, self._seen_s = cart.position, cart.position_at_s
        if position is None or point is None or last_s == self._seen_s:
            return
        if (position.course, position.hole) != self._hole:
            self._change_hole(position.course, position.hole, last_s, now)
        course, last = cart.course or "", self._station
        most_m = _FASTEST_MPS * (self._seen_s - last_s) + _CHORD_M
        if (station_m := cart.stations_m.get(course)) is not None and course in site.courses:
            if last is None or last[0] != course:
                self._station = course, station_m
            elif (
                not -_CHORD_M
                < (more_m := site.courses[course].line.shift_m(last[1], station_m))
                <= 0
            ):
                self._drove(more_m if 0 < more_m <= most_m else 0.0)
                self._station = course, station_m
            self._point = point
        elif self._point is None or (chord_m := math.dist(self._point, point)) > most_m:
            self._point, self._station = point, None
        elif chord_m >= _CHORD_M:
            self._drove(chord_m)
            self._point, self._station = point, None

    def _drove(self, distance_m: float) -> None:
        self._distance_m += distance_m
        self._unsaved = True

    def _change_hole(self, course: str | None, hole: int | None, last_s: float, now: Now) -> None:
        """Only a hole whose both boundaries were seen is written down."""
        (old_course, old_hole), at_ms = self._hole, None
        fresh_s = self._sighting.cart.limits.position_fresh_s
        if course == old_course and self._seen_s - last_s <= fresh_s:
            at_ms = now.wall_ms - round(1000 * (now.s - (last_s + self._seen_s) / 2))
        if at_ms and self._entered_ms and old_course and old_hole is not None:
            self._write_hole(None, old_course, old_hole, self._entered_ms, at_ms, now)
        self._hole, self._entered_ms = (course, hole), at_ms

    def _write_hole(
        self, round_id: str | None, course: str, hole: int, entered_ms: int, left_ms: int, now: Now
    ) -> None:
        cart = self._sighting.cart
        record = HoleRecord(
            facility=cart.facility, id=self._outbox.new_id(now), cart=cart.id, round_id=round_id,
            course=course, hole=hole, entered_ms=entered_ms, left_ms=left_ms,
        )  # fmt: skip
        self._outbox.backlog.keep(record)
