"""Sends rounds off: each at its time, in the order in which the carts stand, never in a bunch."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from paddock_core.site.way import Way, length_m
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day.charge import battery_pct, charged_pct, gets_round, is_low
from paddock_fleet_server.domain.day.planners import homes_passed
from paddock_fleet_server.domain.day.queues import MOVES_UP
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.routing import Routing
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.trip import Goal, Trip
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Now, RoundRecord, RoundState
from paddock_maps.roads.network import Berth, Network, NoWayError, played_leg

_WAITING = RoundState.SCHEDULED, RoundState.CHARGING
_TICK_MS = 1000
# A cart that sets off later than this after it got its way has left only then.
_PROMPT_MS = 20_000
# Late rounds of different requests keep their planned distance, up to this.
_LATE_GAP_MS = 120_000
# A cart that has been silent for longer may have been taken away.
_IN_THE_WAY_S = 600.0


class Wait(NamedTuple):
    reason: str
    needs_person: bool = False


@dataclass(slots=True)
class _Departure:
    planned_ms: int
    left_ms: int


class Obstacles:
    """The carts that will not get out of the way by themselves."""

    def __init__(self, sightings: Sightings, trips: Trips, network: Network, now: Now) -> None:
        self._by_course: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for cart, each in sightings.items():
            trip = trips.get(cart)
            goes = trip is not None and trip.moved and not (trip.arrived or cart.held)
            if goes and trip is not None and (trip.round_id or each.lane is None):
                continue
            stays = each.lane is not None or not cart.moves(now.s)
            if stays and now.s - cart.position_at_s <= _IN_THE_WAY_S:
                for spot in each.spots:
                    self._by_course[spot.course] += [(m, cart.id) for m in network.stations_m(spot)]
        for carts in self._by_course.values():
            carts.sort()

    def first_on(self, way: Way, cart: Cart) -> str | None:
        for leg in way:
            carts = self._by_course.get(leg.course, [])
            index = bisect_left(carts, (leg.from_m, ""))
            for station_m, name in carts[index : index + 2]:
                if name != cart.id and station_m <= leg.to_m:
                    return name
        return None


def approach(routing: Routing, sighting: Sighting, course: str) -> Way:
    """From the cart to the course's first tee."""
    *before, played = routing.first(sighting, course)
    tee_m = played_leg(routing.roads.site.courses[course]).from_m
    return (*before, replace(played, to_m=max(tee_m, played.from_m) + 10.0))


class Starter:
    """`waits` says, by round, why one that is due has not left."""

    def __init__(
        self,
        book: RoundBook,
        trips: Trips,
        sightings: Sightings,
        carts: Mapping[str, Cart],
        alarms: Alarms,
    ) -> None:
        self._book, self._trips, self._sightings = book, trips, sightings
        self._carts, self._alarms = carts, alarms
        self.waits: dict[str, Wait] = {}
        self._held_from_s = {a.cart: -math.inf for a in alarms if a.kind is AlarmKind.ROUND_HELD}
        self._last: dict[str, _Departure] = {}  # by group
        self._leaving: dict[str, int] = {}  # rounds that have their way, and have not moved yet
        for each in book.open.values():
            if each.state not in _WAITING:
                self._note_departure(each, each.started_ms or each.start_ms)
                if each.started_ms is None:
                    self._leaving[each.id] = 0

    def tick(self, routing_now: Callable[[], Routing], now: Now) -> Iterator[None]:
        """A map may be published between two steps."""
        self._watch_leaving(now)
        due = [
            each.id
            for each in self._book.open.values()
            if each.start_ms <= now.wall_ms and each.state in _WAITING
        ]
        ranked = []
        for round_id in due:
            if record := self._book.open.get(round_id):
                ranked.append((self._distance_m(routing_now(), record), record.start_ms, round_id))
                yield
        # With no step in between, what is judged here still holds when a cart is sent off.
        waited, self.waits, routing = self.waits, {}, routing_now()
        network = routing.roads.network
        obstacles = Obstacles(self._sightings, self._trips, network, now) if ranked else None
        for _, _, round_id in sorted(ranked):
            record = self._book.open.get(round_id)
            if record and obstacles and record.start_ms <= now.wall_ms:
                if self._lapses(record, waited.get(round_id), now):
                    continue
                try:
                    wait = self._try(routing, record, obstacles, now)
                except NoWayError as error:
                    wait = Wait(str(error), needs_person=True)
                if wait is not None:
                    self.waits[round_id] = wait
        self._raise_alarms(now)

    def _distance_m(self, routing: Routing, record: RoundRecord) -> float:
        sighting = self._sightings[self._carts[record.cart]]
        try:
            return length_m(routing.first(sighting, record.courses[0])) if sighting.stands else 0.0
        except NoWayError:
            return math.inf

    def _try(
        self, routing: Routing, record: RoundRecord, obstacles: Obstacles, now: Now
    ) -> Wait | None:
        cart = self._carts[record.cart]
        sighting, trip = self._sightings[cart], self._trips.get(cart)
        if self._book.of(cart.id)[0] is not record:
            return Wait("it has an earlier round")
        if trip is not None and trip.goal is Goal.CHARGER and not trip.arrived:
            return Wait("it is on its way to a charger")
        if not cart.online:
            return Wait("it is offline", needs_person=True)
        if not sighting.stands:
            return Wait("it is not known to stand", needs_person=not cart.moves(now.s))
        whole, home = routing.through(sighting, (), record.courses, trip.home if trip else None)
        way, low = approach(routing, sighting, record.courses[0]), is_low(cart, whole)
        charges = record.state is RoundState.CHARGING or (low and sighting.charger is not None)
        if charges and (battery_pct(cart) or 0.0) < charged_pct(cart, whole):
            if record.state is not RoundState.CHARGING and sighting.charger is not None:
                self._send(record, Goal.CHARGER, home, now, sighting.charger.name)
            if cart.reported.get("charging") is False:
                return Wait("it stands at the charger, but its charge does not rise", True)
            return Wait(f"it charges to {charged_pct(cart, whole):.0f}%")
        rejoins = charges and homes_passed(routing.roads.network, way) > 0
        other = None if rejoins else obstacles.first_on(way, cart)
        if other is not None and not (low and self._is_charging(other)):
            return self._behind(record, other, now)
        if cart.held or cart.lacks_leave:
            return Wait(next(iter(cart.barred.values()), "it waits for a resume"), True)
        if cart.reported.get("paused") is True:
            return Wait("its players have paused it")
        if rejoins:
            # Its way out leads through a lane at home, so it takes its turn there.
            self._send(replace(record, state=RoundState.SCHEDULED), None, home, now)
        elif low and (chargers := routing.chargers_before(sighting, record.courses[0])):
            berths = [berth for berth, _ in chargers]
            return self._send_to_charger(routing, record, obstacles, home, berths, now)
        elif low and not gets_round(cart, whole):
            return Wait("it has too little charge, and no charger lies on its way out", True)
        elif now.wall_ms < self._earliest_ms(record):
            return Wait("the cart before it has only just left")
        else:
            self._send(record, Goal.HOME, home, now)
            self._note_departure(record, now.wall_ms)
            self._leaving[record.id] = now.wall_ms
        return None

    def _send_to_charger(
        self,
        routing: Routing,
        record: RoundRecord,
        obstacles: Obstacles,
        home: str | None,
        berths: list[Berth],
        now: Now,
    ) -> Wait | None:
        cart = self._carts[record.cart]
        try:
            charger = routing.free_charger(
                self._sightings[cart], lambda way: obstacles.first_on(way, cart) is None, berths
            )
        except NoWayError as error:
            frees = any(each.state is RoundState.CHARGING for each in self._book.open.values())
            return Wait(f"it is low, and {error}", needs_person=not frees)
        self._send(record, Goal.CHARGER, home, now, charger.name)
        return None

    def _is_charging(self, name: str) -> bool:
        trip = self._trips.get(self._carts[name])
        return trip is not None and trip.arrived

    def _behind(self, record: RoundRecord, other: str, now: Now) -> Wait:
        """One of its own group that stands ahead takes its start time."""
        its = next(iter(self._book.of(other)), None)
        if its is None:
            return Wait(f"{other} stands in its way, and has no round", needs_person=True)
        if its.state is not RoundState.SCHEDULED or its.start_ms <= now.wall_ms:
            return Wait(f"{other} stands in its way")
        if its.group_id != record.group_id:
            not_begun = its.group_start_ms > now.wall_ms
            return Wait(f"{other} stands in its way, and has a later round", not_begun)
        self._book.put(its, start_ms=record.start_ms)
        self._book.put(record, start_ms=its.start_ms)
        return Wait(f"{other} stands in its way")

    def _send(
        self,
        record: RoundRecord,
        goal: Goal | None,
        home: str | None,
        now: Now,
        charger: str | None = None,
    ) -> None:
        """With no goal, into the queue at home."""
        cart, plays = self._carts[record.cart], goal is Goal.HOME
        state = RoundState.PLAYING if plays else RoundState.CHARGING if goal else record.state
        if (last := self._trips.get(cart)) and last.round_id == record.id:
            self._book.note(last)
        record = self._book.put(self._book.open[record.id], state=state)
        cart.memory.pop(MOVES_UP, None)
        trip = Trip(
            goal=goal or Goal.HOME, by=record.issued_by, round_id=record.id, home=home,
            courses=list(record.courses) if plays else [], charger=charger,
            distance_m=record.distance_m, left_at_m=record.distance_m, used_pct=record.charge_pct,
        )  # fmt: skip
        self._trips.begin(cart, trip, now)

    def _earliest_ms(self, record: RoundRecord) -> float:
        earliest_ms = -math.inf
        for group_id, last in self._last.items():
            if group_id == record.group_id:
                gap_ms = 1000 * record.interval_s
            elif last.left_ms - last.planned_ms > _PROMPT_MS:
                gap_ms = min(abs(record.start_ms - last.planned_ms), _LATE_GAP_MS)
            else:
                continue
            earliest_ms = max(earliest_ms, last.left_ms + gap_ms - _TICK_MS)
        return earliest_ms

    def _note_departure(self, record: RoundRecord, left_ms: int) -> None:
        last = self._last.get(record.group_id)
        if last is None or left_ms >= last.left_ms:
            self._last[record.group_id] = _Departure(record.start_ms, left_ms)

    def _watch_leaving(self, now: Now) -> None:
        for round_id, sent_ms in list(self._leaving.items()):
            record = self._book.open.get(round_id)
            trip = self._trips.get(self._carts[record.cart]) if record else None
            if record is None or trip is None or trip.moved:
                del self._leaving[round_id]
                if record is not None and now.wall_ms - sent_ms > _PROMPT_MS:
                    self._note_departure(record, now.wall_ms)
        if len(self._last) > 1:
            groups = {each.group_id for each in self._book.open.values() if each.state in _WAITING}
            self._last = {
                group: last
                for group, last in self._last.items()
                if group in groups or now.wall_ms - last.left_ms < _LATE_GAP_MS
            }

    def _lapses(self, record: RoundRecord, wait: Wait | None, now: Now) -> bool:
        cart = self._carts[record.cart]
        late_s = (now.wall_ms - record.start_ms) / 1000
        if late_s <= cart.limits.round_lapse_s:
            return False
        why = wait.reason if wait else "the server was away, or its clock has jumped"
        reason = f"it had not left {late_s / 3600:.1f} h after its start: {why}"
        self._book.end(record.id, RoundState.FAILED, reason, self._trips.get(cart), now)
        return True

    def _raise_alarms(self, now: Now) -> None:
        held = {
            self._book.open[round_id].cart: wait.reason
            for round_id, wait in self.waits.items()
            if wait.needs_person
        }
        for name in self._held_from_s.keys() - held.keys():
            self._alarms.close(name, AlarmKind.ROUND_HELD, now)
        self._held_from_s = {name: self._held_from_s.get(name, now.s) for name in held}
        for name, reason in held.items():
            if now.s - self._held_from_s[name] >= self._carts[name].limits.stuck_s:
                text = f"its round cannot leave: {reason}"
                self._alarms.open(name, AlarmKind.ROUND_HELD, text, now)
