"""What people do with rounds: schedule, change and cancel them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile

from paddock_core.errors import InputError
from paddock_core.site.way import Leg, Way, length_m
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.courses import listed
from paddock_fleet_server.domain.commands.errands import Errand
from paddock_fleet_server.domain.commands.gates import supports
from paddock_fleet_server.domain.day.charge import (
    battery_pct,
    gets_round,
    is_low,
    needed_pct,
    used_pct,
)
from paddock_fleet_server.domain.day.planners import homes_passed
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.routing import Routing
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.starter import Obstacles, approach
from paddock_fleet_server.domain.day.trip import Goal
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.records import Now, RoundRecord, RoundState
from paddock_maps.roads.network import ON_COURSE_M, Network, played_leg

MOST_CARTS, MOST_COURSES, MOST_OF_A_CART, MOST_OPEN = 500, 12, 10, 5000
LONGEST_INTERVAL_S, LONGEST_HOLE_S, AHEAD_DAYS = 3600, 7200, 7
_PAST_MS = 3_600_000
_NAMED_REASONS = 5


@dataclass(frozen=True, slots=True)
class Scheduled:
    """The rounds are in the order of their leaving. `stopped` are the carts that need a resume."""

    rounds: list[RoundRecord]
    warnings: list[str]
    stopped: list[str]


@dataclass(eq=False)
class Rounds:
    _book: RoundBook
    _trips: Trips
    _sightings: Sightings
    _carts: Mapping[str, Cart]
    _routing: Callable[[], Routing]  # an InputError while there is no map
    _new_id: Callable[[Now], str]

    @property
    def open(self) -> Mapping[str, RoundRecord]:
        return self._book.open

    def plan_ahead(self, cart: Cart, courses: Sequence[str], now: Now) -> None:
        """The costly part of `schedule`, for one cart. Between two, a stop can be served."""
        with suppress(InputError):
            routing = self._routing()
            _check_courses(routing, courses)
            self._checked_way(routing, cart, courses, now)

    def schedule(
        self,
        carts: Sequence[Cart],
        courses: Sequence[str],
        start_ms: int | None,
        interval_s: float,
        by: str,
        now: Now,
        hole_s: float | None = None,
    ) -> Scheduled:
        """For all the carts or for none."""
        routing, start_ms = self._routing(), _start_ms(start_ms, now)
        self._check_sizes(carts, interval_s, hole_s)
        _check_courses(routing, courses)
        ways, refused = {}, dict[str, list[str]]()
        for cart in carts:
            try:
                ways[cart] = self._checked_way(routing, cart, courses, now)
            except InputError as error:
                refused.setdefault(str(error), []).append(cart.id)
        if refused:
            reasons = [f"{listed(ids)}: {reason}" for reason, ids in refused.items()]
            more = ["and more"] if len(reasons) > _NAMED_REASONS else []
            raise InputError("; ".join(reasons[:_NAMED_REASONS] + more))
        order = sorted(carts, key=lambda cart: (self._is_out(cart), _to_tee_m(ways[cart]), cart.id))
        warnings, group_id = self._warnings(routing, ways, courses[0], now), self._new_id(now)
        rounds = []
        for number, cart in enumerate(order):
            record = RoundRecord(
                facility=cart.facility, id=self._new_id(now), cart=cart.id, courses=list(courses),
                start_ms=start_ms + round(1000 * interval_s * number), interval_s=interval_s,
                group_id=group_id, group_start_ms=start_ms, issued_by=by, issued_ms=now.wall_ms,
                hole_s=hole_s or cart.limits.pace_hole_s,
            )  # fmt: skip
            # A vehicle that waits for a resume goes on waiting.
            if cart.online and not cart.held and not cart.has_plans:
                cart.give_leave()
            rounds.append(self._book.put(record))
        stopped = [cart.id for cart in order if cart.stopped or cart.halted or cart.lacks_leave]
        return Scheduled(rounds, warnings, stopped)

    def change(
        self,
        round_id: str,
        by: str,
        now: Now,
        courses: Sequence[str] | None = None,
        start_ms: int | None = None,
    ) -> RoundRecord:
        record = self._record(round_id)
        if start_ms is not None and start_ms != record.start_ms:
            if record.state is not RoundState.SCHEDULED:
                raise InputError(f"the round has begun: it is {record.state}")
            # It no longer takes turns with the others of its request.
            start_ms, group_id = _start_ms(start_ms, now), self._new_id(now)
            record = replace(record, start_ms=start_ms, group_id=group_id, group_start_ms=start_ms)
        if courses is not None and list(courses) != record.courses:
            self._change_courses(record, list(courses), now)
            plays = record.state is RoundState.RETURNING
            state = RoundState.PLAYING if plays else record.state
            record = replace(record, courses=list(courses), state=state)
        return self._book.put(record, reason=f"changed by {by}")

    def cancel(self, round_id: str, by: str, now: Now) -> RoundRecord:
        """A cart that is out on it goes home, as it would have; with no home, it halts."""
        cart = self._carts[self._record(round_id).cart]
        trip = self._trips.get(cart)
        is_out = trip is not None and trip.round_id == round_id
        record = self._book.end(round_id, RoundState.CANCELLED, f"cancelled by {by}", trip, now)
        if trip is None or not is_out:
            return record
        if not self._routing().roads.lanes:
            self._trips.end(cart, "its round was cancelled", now)
        elif trip.courses or trip.goal is Goal.CHARGER:
            trip.goal, trip.courses, trip.begun_m, trip.charger = Goal.HOME, [], None, None
            self._trips.replan(cart, trip)
        else:
            self._trips.save(cart)
        return record

    def _record(self, round_id: str) -> RoundRecord:
        if round_id not in self.open:
            raise InputError(f"no round {round_id[:40]!r} is scheduled or under way")
        return self.open[round_id]

    def _change_courses(self, record: RoundRecord, courses: list[str], now: Now) -> None:
        routing, cart = self._routing(), self._carts[record.cart]
        _check_courses(routing, courses)
        trip = self._trips.get(cart)
        if trip is None or record.state not in (RoundState.PLAYING, RoundState.RETURNING):
            self._checked_way(routing, cart, courses, now)
            return
        done = len(record.courses) - len(trip.courses)
        fixed = record.courses[: done + (trip.begun_m is not None)]
        if courses[: len(fixed)] != fixed:
            raise InputError(f"{cart.id} has played or begun {', '.join(fixed)}; keep that first")
        if trip.goal is Goal.CHARGER:
            raise InputError(f"{cart.id} has come back low, and goes to a charger")
        sighting, before = self._sightings[cart], trip.courses
        sighting.update(routing.roads, now.s)
        trip.courses = courses[done:]
        try:
            way, _ = routing.plan(sighting, trip)
            if (pct := battery_pct(cart)) is not None and pct < used_pct(cart, way):
                raise InputError(f"it has {pct:.0f}% charge, and needs {used_pct(cart, way):.0f}%")
        except InputError as error:
            trip.courses = before
            raise InputError(f"{cart.id}: {error}") from error
        trip.charge_judged = False
        self._trips.replan(cart, trip)

    def _check_sizes(self, carts: Sequence[Cart], interval_s: float, hole_s: float | None) -> None:
        if not 0 < len(carts) <= MOST_CARTS:
            raise InputError(f"name 1 to {MOST_CARTS} carts, not {len(carts)}")
        if twice := [cart.id for cart, times in Counter(carts).items() if times > 1]:
            raise InputError(f"{listed(twice)} is named twice")
        if not 0 <= interval_s <= LONGEST_INTERVAL_S:
            raise InputError(f"interval_s must be from 0 to {LONGEST_INTERVAL_S}")
        if hole_s is not None and not 1 <= hole_s <= LONGEST_HOLE_S:
            raise InputError(f"hole_s must be from 1 to {LONGEST_HOLE_S}")
        if len(self.open) + len(carts) > MOST_OPEN:
            raise InputError(f"a facility may have {MOST_OPEN} rounds that have not ended")
        if full := [cart.id for cart in carts if len(self._book.of(cart.id)) >= MOST_OF_A_CART]:
            raise InputError(f"{listed(full)} has {MOST_OF_A_CART} rounds already")

    def _is_out(self, cart: Cart) -> bool:
        trip = self._trips.get(cart)
        return trip is not None and trip.home is not None and bool(trip.courses)

    def _checked_way(self, routing: Routing, cart: Cart, courses: Sequence[str], now: Now) -> Way:
        if not supports(cart, Errand.GO_HOME):
            raise InputError("its dialect can be given no course")
        if cart.barred:
            raise InputError(next(iter(cart.barred.values())))
        sighting, trip = self._sightings[cart], self._trips.get(cart)
        sighting.update(routing.roads, now.s)
        start: Way = ()
        if self._is_out(cart) and trip and trip.legs:
            last = trip.legs[-1]
            start = (Leg(last.course, last.to_m, last.to_m),)
        way, _ = routing.through(sighting, start, courses, trip.home if trip else None)
        _check_charge(routing, sighting, way, courses[0])
        return way

    def _warnings(
        self, routing: Routing, ways: Mapping[Cart, Way], course: str, now: Now
    ) -> list[str]:
        network, in_the_way = routing.roads.network, set[str]()
        obstacles = Obstacles(self._sightings, self._trips, network, now)
        for cart in ways:
            if not self._is_out(cart):
                way = approach(routing, self._sightings[cart], course)
                in_the_way.update(filter(None, [obstacles.first_on(way, cart)]))
        in_the_way -= {cart.id for cart in ways}
        named = {
            "Offline, so they leave only once they are back": [
                cart.id for cart in ways if not cart.online
            ],
            "Low, so they go by a charger first": [c.id for c in ways if is_low(c, ways[c])],
            "They report no charge, so it is not checked": [
                cart.id for cart in ways if battery_pct(cart) is None
            ],
            "They have no round, and stand in the way": [
                name for name in in_the_way if not self._book.of(name)
            ],
        }
        onward = {tuple(dropwhile(lambda leg: not leg.plays, way)) for way in ways.values()}
        warnings = [f"{words}: {listed(ids)}." for words, ids in named.items() if ids]
        if any(homes_passed(network, _between_holes(network, way)) for way in onward):
            warnings.append("The round leads through home, where a parked cart will block it.")
        if not routing.roads.lanes:
            warnings.append("The map has no home, so each round ends with its last course.")
        return warnings


def _to_tee_m(way: Way) -> float:
    """To the end of the first course, which is the same place for all."""
    first = next(index for index, leg in enumerate(way) if leg.plays)
    return length_m(way[: first + 1]) - way[first].to_m


def _between_holes(network: Network, way: Way) -> Way:
    """From just after the first tee, which may be at home, to the last green."""
    played = [index for index, leg in enumerate(way) if leg.plays]
    legs, courses = list(way[played[0] : played[-1] + 1]), network.site.courses
    legs[0] = replace(legs[0], from_m=played_leg(courses[legs[0].course]).from_m + ON_COURSE_M)
    legs[-1] = replace(legs[-1], to_m=played_leg(courses[legs[-1].course]).to_m - ON_COURSE_M)
    return tuple(legs)


def _start_ms(start_ms: int | None, now: Now) -> int:
    if start_ms is None:
        return now.wall_ms
    if not now.wall_ms - _PAST_MS <= start_ms <= now.wall_ms + AHEAD_DAYS * 86_400_000:
        raise InputError(
            f"start_ms must lie between an hour ago and {AHEAD_DAYS} days ahead, in milliseconds "
            f"since 1970; it is now {now.wall_ms}"
        )
    return max(start_ms, now.wall_ms)


def _check_courses(routing: Routing, courses: Sequence[str]) -> None:
    if not 0 < len(courses) <= MOST_COURSES:
        raise InputError(f"name 1 to {MOST_COURSES} courses, not {len(courses)}")
    known = routing.roads.site.courses
    if unknown := [name for name in courses if name not in known]:
        raise InputError(
            f"the published map has no course {unknown[0][:128]!r}; it has {listed(known)}"
        )


def _check_charge(routing: Routing, sighting: Sighting, way: Way, course: str) -> None:
    cart = sighting.cart
    pct, needed = battery_pct(cart), needed_pct(cart, way)
    needs = f"{length_m(way) / 1000:.1f} km need {needed:.0f}% with the reserve"
    if pct is None:
        return
    if needed > 100:
        raise InputError(f"no charge is enough: {needs}")
    if not is_low(cart, way):
        return
    if chargers := routing.chargers_before(sighting, course):
        why = "that is too little to reach a charger" * (pct < used_pct(cart, chargers[0][1]))
    elif routing.chargers(sighting):
        why = "no charger lies on its way out" * (not gets_round(cart, way))
    else:
        why = "it can reach no charger"
    if why:
        raise InputError(f"it has {pct:.0f}% charge, {needs}, and {why}")
