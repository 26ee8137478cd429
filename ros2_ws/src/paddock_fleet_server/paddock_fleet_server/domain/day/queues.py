"""The queues at home: who has arrived, and who moves up.

A cart moves up only as part of what a person has asked for: the way home of its round or its
`go_home`, or a start of rounds that has begun and that it belongs to.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.day.roads import Lane
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.routing import Routing
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.trip import Goal, Trip
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.records import Now

# In a cart's `memory`: it has come home behind carts that will leave. By whom, until when, and
# how far behind the home stop.
MOVES_UP = "moves_up"
_COMING_M = 500.0
_SETTLED_S = 3.0
_GAP_SPACINGS = 2.0


@dataclass(eq=False)
class Queues:
    _trips: Trips
    _book: RoundBook
    _sightings: Sightings

    def tick(self, routing: Routing, now: Now) -> None:
        members: dict[Lane, list[Sighting]] = defaultdict(list)
        coming: dict[str | None, list[FollowedWay]] = defaultdict(list)
        for cart, sighting in self._sightings.items():
            trip = self._trips.get(cart)
            if MOVES_UP in cart.memory and _is_moved_by_hand(sighting):
                del cart.memory[MOVES_UP]
                cart.save()
            if sighting.lane is not None and (trip is None or self._is_in(sighting, trip)):
                members[sighting.lane].append(sighting)
            elif trip and trip.goal is Goal.HOME and cart.way:
                coming[trip.home].append(cart.way)
        for lane in routing.roads.lanes:
            queue = sorted(members[lane], key=lambda each: each.depth_m)
            ways = coming[lane.berth.name]
            near = sum(way.left_m <= lane.length_m + _COMING_M for way in ways)
            self._keep_clear(queue, ways)
            self._settle(queue, now)
            if queue:
                self._move_up(queue, self._is_crowded(routing, lane, queue, near), now)

    def _is_in(self, sighting: Sighting, trip: Trip) -> bool:
        """Not one that only passes, nor one on its way out."""
        way = sighting.cart.way
        if not _is_homeward(trip):
            return trip.arrived or not trip.moved
        return way is None or way.left_m <= max(sighting.depth_m, 0.0) + _COMING_M / 10

    def _keep_clear(self, queue: list[Sighting], coming: list[FollowedWay]) -> None:
        """For vehicles that the server steers. They need not have a scanner to queue by."""
        free_m = None  # the first free place, behind the home stop
        for each in queue:
            way, trip, depth_m = each.cart.way, self._trips.get(each.cart), each.depth_m
            if way and trip and _is_homeward(trip):
                _halt_at(way, free_m)
            free_m = depth_m + each.cart.limits.queue_spacing_m
        for way in coming:
            _halt_at(way, free_m)

    def _settle(self, queue: list[Sighting], now: Now) -> None:
        for ahead, each in pairwise(queue):
            cart, trip = each.cart, self._trips.get(each.cart)
            if trip is None or trip.outdated or not (_is_homeward(trip) and each.stands):
                continue
            if _has_gap(ahead, each) or (ahead.cart.online and not ahead.stands):
                continue
            self._trips.arrive(cart, now)
            if ahead.cart not in self._trips and now.s - each.here_from_s >= _SETTLED_S:
                if not self._book.of(cart.id):
                    until_ms = now.wall_ms + 1000 * cart.limits.round_lapse_s
                    cart.memory[MOVES_UP] = [trip.by, until_ms, each.depth_m]
                self._trips.end(cart, "it is home", now)

    def _is_crowded(self, routing: Routing, lane: Lane, queue: list[Sighting], near: int) -> bool:
        """Whether its tail reaches too far back: out of the lane, or needlessly along the road."""
        arriving = sum(each.cart in self._trips for each in queue[-1:])
        if not near and not arriving:
            return False
        spacing_m = queue[0].cart.limits.queue_spacing_m
        parked = [each.depth_m for each in queue if each.cart not in self._trips]
        behind = near + sum(each.depth_m > parked[-1] for each in queue) if parked else 0
        needed_m = spacing_m * (routing.loads()[lane.berth.name] + _GAP_SPACINGS)
        room_m = min(lane.length_m, max(needed_m, lane.length_m / 2))
        return bool(parked) and parked[-1] + spacing_m * behind > room_m

    def _move_up(self, queue: list[Sighting], crowded: bool, now: Now) -> None:
        if not crowded and not any(MOVES_UP in each.cart.memory for each in queue):
            return
        ahead, opens, may_open = None, False, False
        leavers = 0
        for each in queue:
            cart = each.cart
            leaving = self._book.leaving(cart.id, now)
            word = cart.memory.get(MOVES_UP)
            by = leaving.issued_by if leaving else word[0] if word else None
            room = opens or _has_gap(ahead, each)
            opens = False
            if cart in self._trips:
                may_open = True
            elif word and (now.wall_ms > word[1] or not (room or may_open)):
                del cart.memory[MOVES_UP]
                cart.save()
            elif by and room and (crowded or not (leavers or leaving)) and _is_free(each):
                cart.memory.pop(MOVES_UP, None)
                self._trips.begin(cart, Trip(goal=Goal.HOME, by=by), now)
                opens = may_open = True
            else:
                may_open = self._book.has(cart.id) or (by is not None and (may_open or room))
            leavers += leaving is not None
            ahead = each


def _is_homeward(trip: Trip) -> bool:
    return trip.goal is Goal.HOME and not trip.courses


def _is_moved_by_hand(sighting: Sighting) -> bool:
    """Since it came home. Whoever has put it there expects it to stay."""
    cart = sighting.cart
    moved_m = abs(sighting.depth_m - cart.memory[MOVES_UP][-1]) if sighting.lane else math.inf
    return sighting.point is not None and moved_m > cart.limits.queue_spacing_m


def _halt_at(way: FollowedWay, depth_m: float | None) -> None:
    way.until_m = math.inf if depth_m is None else way.at_m + way.left_m - depth_m


def _has_gap(ahead: Sighting | None, each: Sighting) -> bool:
    spacing_m = each.cart.limits.queue_spacing_m
    return each.depth_m - (ahead.depth_m if ahead else -spacing_m) > _GAP_SPACINGS * spacing_m


def _is_free(sighting: Sighting) -> bool:
    cart = sighting.cart
    paused = cart.reported.get("paused") is True
    return sighting.stands and not (cart.held or cart.lacks_leave or paused or cart.course)
