"""Puts a cart's whole way together: its courses, the ways between them, and its home or charger."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from paddock_core.site.way import Leg, Spot, Way, length_m
from paddock_fleet_protocol.definition import CommandName, Feature
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.gates import supports
from paddock_fleet_server.domain.day.planners import (
    CoursePlanner,
    Planner,
    WayPlanner,
    homes_passed,
)
from paddock_fleet_server.domain.day.roads import Lane, Roads
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.trip import Goal, Trip
from paddock_fleet_server.domain.day.zones import Zones
from paddock_maps.roads.network import Berth, NoWayError, Stretches

# In a cart's `memory`. It has not always said so yet in its present session.
TAKES_WAYS = "takes_ways"
AT_END_M = 3.0
# A new way begins behind the cart, so that a waiting zone in which it stands still holds it.
_BEHIND_M = 5.0
_TO_BRAKE_M = 60.0


def takes_ways(cart: Cart) -> bool:
    return cart.has(Feature.WAYS) or (not cart.reported and TAKES_WAYS in cart.memory)


@dataclass(eq=False)
class Routing:
    """For one map. Each plan raises a NoWayError with the reason."""

    roads: Roads
    _zones: Zones
    _sightings: Sightings
    _trips: Mapping[Cart, Trip]
    _onward: dict[object, Way] = field(default_factory=dict)
    _onward_for: Stretches | None = None

    def plan(self, sighting: Sighting, trip: Trip) -> tuple[Way, str | None]:
        """With the name of the home that it leads to."""
        way, courses = self._lead(sighting), trip.courses
        if trip.goal is Goal.CHARGER:
            return way + self._on(sighting, way, self._charger(sighting, trip)), trip.home
        if courses and trip.begun_m is not None:
            way, courses = (self._rest(sighting, courses[0], trip.begun_m),), courses[1:]
        return self.through(sighting, way, courses, trip.home)

    def through(
        self, sighting: Sighting, way: Way, courses: Sequence[str], home: str | None
    ) -> tuple[Way, str | None]:
        """`way`, and on from its end; if it is empty, from the cart."""
        for course in courses:
            way += self._on(sighting, way, course)
        if not self.roads.lanes:
            if not way:
                raise NoWayError("the published map has no stop that is home")
            return way, None
        found, error = [], None
        for lane in self.roads.lanes:
            try:
                found.append((lane, self._on(sighting, way, lane.berth)))
            except NoWayError as no_way:
                error = error or no_way
        if not found:
            raise NoWayError(f"{error}{f' from the end of {courses[-1]!r}' if courses else ''}")
        own = home or (sighting.lane.berth.name if sighting.lane else None)
        lane, rest = next(
            (each for each in found if each[0].berth.name == own), None
        ) or self._roomiest(found, sighting.cart)
        return way + rest, lane.berth.name

    def first(self, sighting: Sighting, target: str | Berth) -> Way:
        """From the cart through a course, or to a berth. It is kept while the cart stands there."""
        cart, lane = sighting.cart, sighting.lane
        at_home = lane is not None and lane.berth == target and sighting.depth_m <= 0
        if sighting.stands and (at_home or sighting.charger == target):
            return ()  # one that has overshot a little is not sent round again
        key = target, self._zones.seq, takes_ways(cart), cart.course
        if key not in sighting.ways:
            try:
                sighting.ways[key] = self._leg(cart, self._starts(sighting), target, cart.course)
            except NoWayError as error:
                sighting.ways[key] = str(error)
        if isinstance(way := sighting.ways[key], str):
            raise NoWayError(way)
        return way

    def chargers(self, sighting: Sighting) -> list[tuple[Berth, Way]]:
        """Those that it can reach, the nearest first."""
        found = []
        for berth in self.roads.network.chargers:
            try:
                found.append((berth, self.first(sighting, berth)))
            except NoWayError:
                continue
        return sorted(found, key=lambda each: length_m(each[1]))

    def chargers_before(self, sighting: Sighting, course: str) -> list[tuple[Berth, Way]]:
        """Those from which it can go on to a course. Through a lane at home it might never."""
        found = []
        for berth, way in self.chargers(sighting):
            try:
                onward = self._shared_leg(sighting.cart, berth, course)
            except NoWayError:
                continue
            if not homes_passed(self.roads.network, onward):
                found.append((berth, way))
        return found

    def free_charger(
        self,
        sighting: Sighting,
        is_clear: Callable[[Way], bool] = lambda _: True,
        among: Collection[Berth] | None = None,
    ) -> Berth:
        """Of several along one road, the furthest, so that the others can still be reached."""
        if not (reachable := self.chargers(sighting)):
            has_any = self.roads.network.chargers
            raise NoWayError("no way leads to a charger" if has_any else "the map has no charger")
        cart, passes = sighting.cart, self.roads.network.passes
        taken = {t.charger for other, t in self._trips.items() if other is not cart} | {
            each.charger.name
            for each in self._sightings.values()
            if each.charger and each.cart is not cart
        }
        busy = [berth for berth in self.roads.network.chargers if berth.name in taken]
        free = [
            (berth, way)
            for berth, way in reachable
            if berth not in busy and not any(passes(way, b.spots) for b in busy)
            if (among is None or berth in among) and is_clear(way)
        ]
        for berth, way in free:
            others = (its for other, its in free if other != berth)
            if not way or not any(passes(its, berth.spots) for its in others):
                return berth
        if not free:
            raise NoWayError("no charger is free")
        return free[0][0]

    def parked_on(self, way: Way, cart: Cart) -> list[Cart]:
        """The other carts that stand at home on that way with no trip, from the queue's tail."""
        parked = (
            each
            for other, each in self._sightings.items()
            if each.lane and each.stands and other is not cart and other not in self._trips
            if self.roads.network.passes(way, each.spots)
        )
        return [each.cart for each in sorted(parked, key=lambda each: -each.depth_m)]

    def loads(self) -> Counter[str | None]:
        """How many carts stand in each lane, or will come back to it."""
        loads = Counter(trip.home for trip in self._trips.values())
        parked = (each for cart, each in self._sightings.items() if cart not in self._trips)
        loads.update(each.lane.berth.name for each in parked if each.lane)
        return loads

    def _roomiest(self, found: list[tuple[Lane, Way]], cart: Cart) -> tuple[Lane, Way]:
        """The nearest with room, or else the least overfull."""
        if len(found) == 1:
            return found[0]
        loads, spacing_m = self.loads(), cart.limits.queue_spacing_m
        return min(
            found,
            key=lambda each: (
                max(loads[each[0].berth.name] * spacing_m - each[0].length_m, 0.0),
                length_m(each[1]),
            ),
        )

    def _charger(self, sighting: Sighting, trip: Trip) -> Berth:
        known = (berth for berth in self.roads.network.chargers if berth.name == trip.charger)
        berth = next(known, None) or self.free_charger(sighting)
        trip.charger = berth.name
        return berth

    def _on(self, sighting: Sighting, way: Way, target: str | Berth) -> Way:
        if not way:
            return self.first(sighting, target)
        cart, last = sighting.cart, way[-1]
        if not last.plays:
            return self._leg(cart, self.roads.network.end_of(way), target, None)
        return self._shared_leg(cart, Leg(last.course, last.to_m, last.to_m), target)

    def _shared_leg(self, cart: Cart, after: Leg | Berth, target: str | Berth) -> Way:
        """From a course's end or a charger, it is the same for all carts of a kind."""
        if self._onward_for is not self._zones.closed:
            self._onward, self._onward_for = {}, self._zones.closed
        key = after, target, takes_ways(cart), supports(cart, CommandName.PROCEED)
        if key not in self._onward:
            network = self.roads.network
            starts = list(after.spots) if isinstance(after, Berth) else network.end_of((after,))
            self._onward[key] = self._leg(cart, starts, target, None)
        return self._onward[key]

    def _leg(self, cart: Cart, starts: list[Spot], target: str | Berth, own: str | None) -> Way:
        planner = self._planner(cart, own)
        return (
            planner.play(starts, target)
            if isinstance(target, str)
            else planner.reach(starts, target)
        )

    def _planner(self, cart: Cart, own: str | None) -> Planner:
        network, closed = self.roads.network, self._zones.closed
        if takes_ways(cart):
            return WayPlanner(network, closed)
        return CoursePlanner(network, closed, supports(cart, CommandName.PROCEED), own)

    def _starts(self, sighting: Sighting) -> list[Spot]:
        if sighting.point is None:
            raise NoWayError("it has not said where it is")
        if not takes_ways(sighting.cart) and (own := self.own_spot(sighting)):
            return [own]
        if not sighting.spots:
            near_m = sighting.cart.limits.on_path_m
            raise NoWayError(f"it is over {near_m:g} m from every course, or faces against it")
        return sighting.spots

    def own_spot(self, sighting: Sighting) -> Spot | None:
        """On the course that it follows, if that has an end which it has yet to reach."""
        cart = sighting.cart
        course = self.roads.site.courses.get(cart.course or "")
        if course is None or course.line.loop or sighting.point is None:
            return None
        last_m, near_m = cart.stations_m.get(course.name), cart.limits.on_path_m
        place = course.line.locate(sighting.point, near_m, sighting.yaw, last_m)
        if place is None or (
            sighting.stands and course.line.length_m - place.station_m <= AT_END_M
        ):
            return None
        return Spot(course.name, place.station_m)

    def _lead(self, sighting: Sighting) -> Way:
        """A cart that drives a course of its own needs room to brake on it."""
        cart = sighting.cart
        station_m = cart.stations_m.get(cart.course or "")
        if sighting.stands or not takes_ways(cart) or cart.way or station_m is None:
            return ()
        course = self.roads.site.courses[cart.course or ""]
        most_m = course.line.length_m + (station_m if course.line.loop else 0.0)
        return (Leg(course.name, station_m, min(station_m + _TO_BRAKE_M, most_m)),)

    def _rest(self, sighting: Sighting, name: str, begun_m: float) -> Leg:
        cart, course = sighting.cart, self.roads.site.courses.get(name)
        if course is None or sighting.point is None:
            raise NoWayError(f"the published map has no course {name!r}")
        near_m = cart.limits.on_path_m
        if (place := course.line.locate(sighting.point, near_m, sighting.yaw, begun_m)) is None:
            raise NoWayError(f"it is over {near_m:g} m from {name!r}, or faces against it")
        return self._planner(cart, name).rest_of(course, max(place.station_m - _BEHIND_M, 0.0))
