"""Takes each cart on its trip: plans the way, follows the cart along it, and plans again.

Nothing here sends a `resume`, so no trip lifts a stop. A moving cart's way is first withdrawn.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from paddock_core.errors import InputError
from paddock_core.site.way import JOIN_M, Leg, Way, WayLine, length_m
from paddock_fleet_protocol.definition import MAX_WAY_LEGS
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.commands.command_states import OPEN, CommandEvent
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.commands.settings_sync import COURSE
from paddock_fleet_server.domain.day.handover import Handover
from paddock_fleet_server.domain.day.logbook import Logbook
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.routing import AT_END_M, Routing, takes_ways
from paddock_fleet_server.domain.day.sighting import Sighting
from paddock_fleet_server.domain.day.trip import Goal, Trip, store_trip, stored_trip
from paddock_fleet_server.domain.records import Now, RoundState
from paddock_maps.roads.network import NoWayError, Stretches, played_leg

_FASTEST_MPS = 15.0
_OFF_WAY_S, _PLAN_AGAIN_S = 5.0, 5.0
_MOVED_M, _AT_WAY_END_M = 2.0, 1.5
_OLD_WORD_MS = 60_000
# In a cart's `memory`: what its last round used.
USE_PCT_PER_KM = "use_pct_per_km"
_MEASURES_USE_M = 3000.0


@dataclass(eq=False, slots=True)
class _Tracking:
    """What need not outlast a restart."""

    plays_m: list[tuple[float, float]] = field(default_factory=list)  # along the way, by course
    seen_s: float = -math.inf
    found_s: float = -math.inf
    off_from_s: float = math.inf
    plan_from_s: float = -math.inf
    was_offline: bool = False


class Trips(dict[Cart, Trip]):
    def __init__(
        self,
        sender: CommandSender,
        handover: Handover,
        book: RoundBook,
        new_id: Callable[[Now], str],
        carts: Iterable[Cart],
    ) -> None:
        super().__init__((cart, trip) for cart in carts if (trip := stored_trip(cart)))
        self._sender, self._handover, self._book, self._new_id = sender, handover, book, new_id
        self._tracking = {cart: _Tracking() for cart in self}
        self._ending: dict[Cart, str] = {}  # those whose course is yet to be taken away, by whom

    def use(self, routing: Routing) -> None:
        """A way goes on if the new map has not changed its courses."""
        changed: dict[int, set[str]] = {}
        for cart, trip in self.items():
            if (way := cart.way) is None:
                self._take_up(cart, trip, routing)
                continue
            if id(way.site) not in changed:
                changed[id(way.site)] = routing.roads.changed_courses(way.site)
            if any(leg.course in changed[id(way.site)] for leg in trip.legs):
                # They do not fit the map that a restart would find.
                trip.legs = ()
                if trip.arrived:
                    cart.way = None  # it stays, even if the charger has been moved
                trip.outdated = not trip.arrived
                store_trip(cart, trip)

    def begin(self, cart: Cart, trip: Trip, now: Now) -> None:
        self._drop_errands(cart, "another trip followed it", now)
        self[cart], self._tracking[cart] = trip, _Tracking()
        self._ending.pop(cart, None)
        cart.way = None
        store_trip(cart, trip)

    def replan(self, cart: Cart, trip: Trip) -> None:
        trip.outdated, trip.arrived = True, False
        store_trip(cart, trip)

    def save(self, cart: Cart) -> None:
        if trip := self.get(cart):
            trip.at_m = cart.way.at_m if cart.way else trip.at_m
            self._book.note(trip)
        store_trip(cart, trip)

    def arrive(self, cart: Cart, now: Now) -> None:
        """At its end, or in the queue before it."""
        trip = self[cart]
        self._carried_out(cart, now)
        if record := self._book.open.get(trip.round_id or ""):
            if trip.used_pct and trip.distance_m >= _MEASURES_USE_M:
                cart.memory[USE_PCT_PER_KM] = round(1000 * trip.used_pct / trip.distance_m, 2)
            if record.state is RoundState.SCHEDULED:
                self._book.note(trip)
                trip.round_id = None
            else:
                self._book.end(record.id, RoundState.COMPLETED, None, trip, now)
            self.save(cart)

    def end(self, cart: Cart, reason: str, now: Now, withdraw: bool = True) -> None:
        self._ending.pop(cart, None)
        if (trip := self.pop(cart, None)) is None:
            return
        self._drop_errands(cart, reason, now)
        del self._tracking[cart]
        cart.way = None
        if trip.by_courses and withdraw:
            self._ending[cart] = trip.by
        store_trip(cart, None)

    def idle(self, cart: Cart, now: Now) -> None:
        """Of a cart with no trip, which must have no way either."""
        if self._ending and (by := self._ending.get(cart)) and cart.online:
            self._handover.course(cart, None, by, now)
            if cart.course is None:
                del self._ending[cart]
        elif cart.online and ("way_id" in cart.reported or self._handover.is_busy(cart)):
            course = cart.commands.get(COURSE)
            if course is None or course.record.state not in OPEN:
                self._handover.withdraw_way(cart, now)

    def follow(self, sighting: Sighting, trip: Trip, logbook: Logbook, now: Now) -> None:
        cart, way, tracking = sighting.cart, sighting.cart.way, self._tracking[sighting.cart]
        at_s = cart.position_at_s
        if way is None or sighting.point is None or at_s == tracking.seen_s:
            return
        from_m, most_m = way.at_m, _FASTEST_MPS * (at_s - tracking.seen_s)
        tracking.seen_s = at_s
        if cart.position_session != cart.session.number:
            # It is from before the server's restart, and the cart may be far from there by now.
            tracking.seen_s = -math.inf
            return
        if not (sighting.stands and way.found and sighting.here_from_s < tracking.found_s - 3):
            way.follow(sighting.point, sighting.yaw, cart.limits.on_path_m, min(most_m, way.left_m))
        if not way.found:
            tracking.off_from_s = min(tracking.off_from_s, now.s)
            if now.s - tracking.off_from_s >= _OFF_WAY_S and not (trip.outdated or trip.arrived):
                self.replan(cart, trip)
            return
        if trip.goal is Goal.HOME and self.at_end(sighting, trip):
            # It halts a little short, and that is still the end of a hole which ends there.
            way.at_m += way.left_m
        news = logbook.along(trip, way, from_m, tracking.found_s, now)
        tracking.found_s, tracking.off_from_s = at_s, math.inf
        if self._advance(sighting, trip, way, now) or news:
            logbook.save(now)
            self.save(cart)

    def drive(self, sighting: Sighting, trip: Trip, routing: Routing, now: Now) -> None:
        cart = sighting.cart
        tracking = self._tracking[cart]
        if not cart.online:
            tracking.was_offline = True
            return
        if tracking.was_offline and self._holds_back_errand(cart, now):
            return
        tracking.was_offline = False
        if trip.arrived:
            if sighting.stands and sighting.charger is None:
                self._leave_charger(cart, trip, now)
            return
        if trip.outdated and not self._plan(sighting, trip, routing, now):
            return
        if (way := cart.way) is None or self.at_end(sighting, trip):
            self._reach_end(cart, trip, now)
        elif trip.by_courses:
            if not cart.lacks_leave and self._handover.leg(cart, trip, now):
                self._carried_out(cart, now)
        elif self._handover.way(cart, trip, way, routing.roads.version, now):
            trip.hindrance = None
            self._carried_out(cart, now)
        elif reason := self._handover.refusal(cart, way.id):
            trip.hindrance = f"it has refused its way: {reason}"
            tracking.plan_from_s = now.s + _PLAN_AGAIN_S
            self.replan(cart, trip)

    def at_end(self, sighting: Sighting, trip: Trip) -> bool:
        way, near_m = sighting.cart.way, AT_END_M if trip.by_courses else _AT_WAY_END_M
        return way is not None and sighting.stands and way.left_m <= near_m and not trip.outdated

    def avoid(self, sighting: Sighting, trip: Trip, routing: Routing, closed: Stretches) -> None:
        """Plan again if that keeps it off a road that has just been closed."""
        cart, network = sighting.cart, routing.roads.network
        if trip.outdated or trip.arrived or cart.way is None:
            return

        def crossings(way: Iterable[Leg]) -> int:
            return sum(network.crosses([leg], closed) for leg in way if not leg.plays)

        index, spot = cart.way.line.spot_at(cart.way.at_m)
        leg = trip.legs[index]
        here = Leg(leg.course, max(spot.station_m, leg.from_m), leg.to_m, leg.plays)
        if before := crossings([here, *trip.legs[index + 1 :]]):
            try:
                if crossings(routing.plan(sighting, trip)[0]) < before:
                    self.replan(cart, trip)
            except NoWayError:
                return

    def _holds_back_errand(self, cart: Cart, now: Now) -> bool:
        """A lost link stops no parked cart, so an old errand would set it off when it is back."""
        given = (cart.commands[name].record for name in ERRANDS if name in cart.commands)
        if not any(r.state in OPEN and now.wall_ms - r.issued_ms > _OLD_WORD_MS for r in given):
            return False
        if "stopped" not in cart.reported:
            return takes_ways(cart)  # until its first status
        if cart.held or cart.course is not None or "way_id" in cart.reported:
            return False
        self.end(cart, "it was offline for too long", now)
        return True

    def _advance(self, sighting: Sighting, trip: Trip, way: FollowedWay, now: Now) -> bool:
        """Whether it has reached a new stage."""
        before = trip.leg, len(trip.courses), trip.moved
        starts_m, plays_m = way.line.starts_m, self._tracking[sighting.cart].plays_m
        slack_m = AT_END_M if trip.by_courses and sighting.stands else 0.0
        while trip.leg + 1 < len(starts_m) and way.at_m + slack_m >= starts_m[trip.leg + 1]:
            trip.leg += 1
        while plays_m and trip.courses and way.at_m >= plays_m[0][1]:
            del plays_m[0], trip.courses[0]
            trip.begun_m = None
        if plays_m and trip.courses and way.at_m >= plays_m[0][0]:
            trip.begun_m = way.line.spot_at(way.at_m)[1].station_m
        trip.moved |= trip.distance_m - trip.left_at_m >= _MOVED_M
        if before == (trip.leg, len(trip.courses), trip.moved):
            return False
        if record := self._book.open.get(trip.round_id or ""):
            returns = record.state is RoundState.PLAYING and not trip.courses
            state = RoundState.RETURNING if returns else record.state
            started_ms = record.started_ms or (now.wall_ms if trip.moved else None)
            self._book.note(trip, state=state, started_ms=started_ms)
        return True

    def _plan(self, sighting: Sighting, trip: Trip, routing: Routing, now: Now) -> bool:
        cart, tracking = sighting.cart, self._tracking[sighting.cart]
        if not sighting.is_current(now.s) or sighting.point is None:
            return False
        self._drop_lost_courses(cart, trip, routing, now)
        if takes_ways(cart):
            if "way_id" in cart.reported or cart.way is not None:
                # A cart is sent a map only outside a hole, and is in none once it has no way.
                version = str(routing.roads.version)
                has_map = str(cart.reported.get("map_version", version)) == version
                ready = sighting.stands and (has_map or "way_id" not in cart.reported)
            else:
                in_hole = cart.position is not None and cart.position.hole is not None
                ready = sighting.stands or (not in_hole and cart.course in cart.stations_m)
        else:
            ready = routing.own_spot(sighting) is not None or sighting.stands
        if ready and now.s >= tracking.plan_from_s:
            try:
                legs, trip.home = routing.plan(sighting, trip)
                self._lay(sighting, trip, legs, routing, now)
            except InputError as error:
                trip.hindrance, tracking.plan_from_s = str(error), now.s + _PLAN_AGAIN_S
            else:
                return True
        if "way_id" in cart.reported or self._handover.is_busy(cart):
            self._handover.withdraw_way(cart, now)
        elif (cart.course is not None and cart.way is None) or not takes_ways(cart):
            self._handover.course(cart, None, trip.by, now)
        return False

    def _lay(self, sighting: Sighting, trip: Trip, legs: Way, routing: Routing, now: Now) -> None:
        cart, way_id = sighting.cart, self._new_id(now)
        if len(legs) > MAX_WAY_LEGS:
            raise InputError(f"its way would have over {MAX_WAY_LEGS} legs")
        way = None
        if length_m(legs) > JOIN_M and sighting.point is not None:
            way = FollowedWay(way_id, routing.roads.site, WayLine(routing.roads.site, legs, way_id))
            way.follow(sighting.point, sighting.yaw, cart.limits.on_path_m, 0.0)
            if trip.goal is Goal.HOME and not trip.courses:
                way.until_m = way.at_m  # until the queue at home has been looked at
        refused = trip.hindrance is not None and trip.hindrance.startswith("it has refused")
        trip.way_id, trip.legs, trip.leg, trip.outdated = way_id, legs if way else (), 0, False
        trip.by_courses, trip.hindrance = not takes_ways(cart), trip.hindrance if refused else None
        own = routing.own_spot(sighting) if trip.by_courses else None
        trip.given_leg = 0 if own and legs and legs[0].course == own.course else -1
        cart.way, at_s = way, cart.position_at_s
        self._tracking[cart] = _Tracking(_plays_m(way, trip), at_s, at_s)
        self.save(cart)

    def _take_up(self, cart: Cart, trip: Trip, routing: Routing) -> None:
        """After a restart."""
        if trip.legs:
            site = routing.roads.site
            try:
                cart.way = FollowedWay(
                    trip.way_id, site, WayLine(site, trip.legs, trip.way_id), trip.at_m
                )
            except InputError:
                trip.legs, trip.outdated = (), True
            self._tracking[cart].plays_m = [] if trip.outdated else _plays_m(cart.way, trip)

    def _drop_lost_courses(self, cart: Cart, trip: Trip, routing: Routing, now: Now) -> None:
        lost = [name for name in trip.courses if name not in routing.roads.site.courses]
        if lost:
            if trip.round_id in self._book.open and trip.round_id:
                reason = f"the published map has no course {lost[0]!r}"
                self._book.end(trip.round_id, RoundState.FAILED, reason, trip, now)
            del trip.courses[trip.courses.index(lost[0]) :]
            trip.begun_m = trip.begun_m if trip.courses else None
            self.save(cart)

    def _reach_end(self, cart: Cart, trip: Trip, now: Now) -> None:
        if trip.goal is Goal.CHARGER:
            trip.arrived = True
            self._carried_out(cart, now)
            self.save(cart)
        else:
            self.arrive(cart, now)
            self.end(cart, "it is home", now)

    def _leave_charger(self, cart: Cart, trip: Trip, now: Now) -> None:
        """Somebody has moved it."""
        self._book.note(trip, state=RoundState.SCHEDULED)
        self.end(cart, "it has left the charger", now)

    def _carried_out(self, cart: Cart, now: Now) -> None:
        for name in ERRANDS:
            if command := cart.commands.get(name):
                self._sender.fire(command, CommandEvent.DONE, None, now)

    def _drop_errands(self, cart: Cart, reason: str, now: Now) -> None:
        for name in ERRANDS:
            self._sender.supersede(cart, name, reason, now)


def _plays_m(way: FollowedWay | None, trip: Trip) -> list[tuple[float, float]]:
    """Where along the way each course that is left begins, and where its last hole ends."""
    if way is None or not trip.courses:
        return []
    marks_m = []
    for index, leg in enumerate(trip.legs):
        if leg.plays:
            last_m = min(played_leg(way.site.courses[leg.course]).to_m, leg.to_m)
            marks_m.append((way.line.starts_m[index], way.line.station_m(index, last_m) - 1e-6))
    return marks_m[-len(trip.courses) :]
