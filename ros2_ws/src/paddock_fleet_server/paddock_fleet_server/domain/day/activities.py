"""Judges what each cart is doing, from what it has reported, and finds those that are stuck."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from paddock_fleet_protocol.definition import Doing
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.courses import has_finished
from paddock_fleet_server.domain.day.roads import Roads
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Now

QUEUE_GAP_M = 12.0
_A = Activity
# Behind any other, a cart goes on in time, or that other has the alarm.
_NEVER_MOVES = _A.IDLE, _A.HOME


@dataclass(eq=False)
class Activities:
    _trips: Trips
    _sightings: Sightings
    _alarms: Alarms
    _halted_from_s: dict[Cart, float] = field(default_factory=dict)  # those that should be moving
    _stuck: set[str] = field(default_factory=set)

    def judge(self, sighting: Sighting, roads: Roads | None, now: Now) -> None:
        """One that should move and does not is left to `judge_halted`."""
        cart = sighting.cart
        if cart.moves(now.s):
            activity: Activity | None = _A.DRIVING
        elif not cart.online:
            activity = None
        else:
            activity = self._at_rest(sighting, roads, now)
        if activity is _A.QUEUEING:
            self._halted_from_s.setdefault(cart, now.s)
        else:
            cart.activity = activity
            if self._halted_from_s:
                self._halted_from_s.pop(cart, None)

    def _at_rest(self, sighting: Sighting, roads: Roads | None, now: Now) -> Activity | None:
        cart, trip = sighting.cart, self._trips.get(sighting.cart)
        doing = cart.reported.get("doing")
        if trip is not None:
            bound = not trip.arrived
        elif cart.course is None or "way_id" in cart.reported or doing == Doing.AT_END:
            bound = False
        else:
            bound = not has_finished(roads.site if roads else None, cart, now.s)
        if bound and (cart.held or (trip is not None and cart.lacks_leave and not trip.moved)):
            return _A.SUSPENDED
        if cart.reported.get("paused") is True:
            return _A.PAUSED
        if not bound:
            if not sighting.stands:
                return _A.IDLE if cart.speed_mps(now.s) is not None else None
            # A queue at home may stand beside a charger that it was not sent to.
            charges = sighting.charger and (trip or not sighting.lane)
            return _A.CHARGING if charges else _A.HOME if sighting.lane else _A.IDLE
        if doing in (Doing.WAITING, Doing.CLOSED_ROAD) or (
            doing is None and _in_waiting_zone(cart, roads)
        ):
            return _A.WAITING
        if cart.reported.get("speed_reduction_pct") == 100:
            return _A.IDLE
        return _A.QUEUEING if doing is not None or sighting.stands else None

    def judge_halted(self, now: Now) -> None:
        """Each queues behind another, or is stuck once it has stood for long enough."""
        for cart in [cart for cart in self._halted_from_s if cart.retired]:
            del self._halted_from_s[cart]
        leaders = self._leaders()
        in_rings, stuck = _in_rings(leaders), {}
        for cart, from_s in self._halted_from_s.items():
            leader, trip = leaders.get(cart), self._trips.get(cart)
            homeward = trip is not None and not trip.courses and trip.charger is None
            at_home = homeward and self._sightings[cart].lane is not None
            hopeless = cart in in_rings or (
                leader is not None and not at_home and self._never_moves(leader)
            )
            gave_up = cart.reported.get("doing") == Doing.STUCK
            if leader is not None and not (hopeless or gave_up):
                # Its time counts only from when its way is free.
                cart.activity, self._halted_from_s[cart] = _A.QUEUEING, now.s
            elif gave_up or now.s - from_s >= cart.limits.stuck_s:
                cart.activity, stuck[cart.id] = _A.STUCK, self._why_stuck(cart, leader)
            else:
                cart.activity = _A.QUEUEING if leader else _A.DRIVING
        for name in self._stuck - stuck.keys():
            self._alarms.close(name, AlarmKind.STUCK, now)
        for name, reason in stuck.items():
            self._alarms.open(name, AlarmKind.STUCK, f"it cannot go on: {reason}", now)
        self._stuck = set(stuck)

    def restore(self) -> None:
        self._stuck = {each.cart for each in self._alarms if each.kind is AlarmKind.STUCK}

    def _never_moves(self, leader: Cart) -> bool:
        parked = leader.activity is None or leader.activity in _NEVER_MOVES
        return parked and leader not in self._halted_from_s and not leader.has_plans

    def _why_stuck(self, cart: Cart, leader: Cart | None) -> str:
        trip = self._trips.get(cart)
        if trip is not None and trip.hindrance:
            return trip.hindrance
        if cart.warning is not None:
            return cart.warning[0].text or cart.warning[0].code
        if leader is not None:
            return f"{leader.id} stands in its way"
        if "stopped" not in cart.reported:
            return "it may wait for a resume, as after a restart, and its dialect cannot say so"
        return "it stands, and gives no reason"

    def _leaders(self) -> dict[Cart, Cart]:
        """By headway, or else the nearest cart in front, which may be on another road."""
        if not self._halted_from_s:
            return {}
        leaders, by_id, cells = {}, {}, defaultdict(list)
        for cart, each in self._sightings.items():
            by_id[cart.id] = cart
            if each.point is not None:
                cells[each.point[0] // QUEUE_GAP_M, each.point[1] // QUEUE_GAP_M].append(each)
        for cart in self._halted_from_s:
            headway = cart.headway
            near = headway is not None and (headway.gap_m or 0.0) <= QUEUE_GAP_M
            leader = by_id.get(headway.leader or "") if headway and near else None
            if leader := leader or _in_front(self._sightings[cart], cells):
                leaders[cart] = leader
        return leaders


def _in_front(sighting: Sighting, cells: dict[tuple[float, float], list[Sighting]]) -> Cart | None:
    if sighting.point is None or sighting.yaw is None:
        return None
    (x, y), cos, sin = sighting.point, math.cos(sighting.yaw), math.sin(sighting.yaw)
    best, best_m = None, QUEUE_GAP_M
    for column in (-1, 0, 1):
        for row in (-1, 0, 1):
            for other in cells.get((x // QUEUE_GAP_M + column, y // QUEUE_GAP_M + row), ()):
                to_x, to_y = other.point or (x, y)
                away_m = math.hypot(to_x - x, to_y - y)
                if 0 < away_m < best_m and (to_x - x) * cos + (to_y - y) * sin > 0.8 * away_m:
                    best, best_m = other.cart, away_m
    return best


def _in_rings(leaders: dict[Cart, Cart]) -> set[Cart]:
    """Those that wait for each other, as two at a merge may."""
    walked: dict[Cart, Cart] = {}
    in_rings = set[Cart]()
    for first in leaders:
        cart = first
        while cart in leaders and cart not in walked:
            walked[cart], cart = first, leaders[cart]
        while walked.get(cart) is first and cart not in in_rings:
            in_rings.add(cart)
            cart = leaders[cart]
    return in_rings


def _in_waiting_zone(cart: Cart, roads: Roads | None) -> bool:
    if isinstance(said := cart.reported.get("in_waiting_zone"), bool):
        return said
    course = roads.site.courses.get(cart.course or "") if roads else None
    if course is None or (station_m := cart.stations_m.get(course.name)) is None:
        return False
    return any(zone.from_m - 1 <= station_m <= zone.to_m + 1 for zone in course.waiting_zones)
