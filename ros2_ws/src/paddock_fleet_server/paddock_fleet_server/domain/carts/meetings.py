"""Finds carts that are about to meet: at a merge, or head on."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator

from paddock_core.site.geodesy import yaw_of
from paddock_core.site.way import Spot
from paddock_fleet_protocol.definition import Headway
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.limits import Limits
from paddock_maps.roads.network import Network

MERGE_AHEAD_M = 40.0
ONCOMING_AHEAD_M = 80.0
# Two that stand this near, nose to nose, have met.
_MET_M = 15.0
# Further from another's line than this, a cart passes it.
_IN_THE_WAY_M = 1.5
_SAME_MERGE_M = 10.0

_Queues = dict[str, list[tuple[float, str]]]
"""By course: the station and id of each cart that follows it, in order."""


class Meetings:
    """Judges carts that `judge_headway` has just placed."""

    def __init__(self, network: Network, limits: Limits) -> None:
        self._site, self._limits = network.site, limits
        self._merges: dict[tuple[str, str], list[tuple[Spot, Spot]]] = defaultdict(list)
        # Each of two courses finds their merge. Both carts must measure to one point.
        for one, other in map(sorted, network.junctions.merges):
            known = self._merges[one.course, other.course]
            if all(abs(one.station_m - at.station_m) > _SAME_MERGE_M for at, _ in known):
                known.append((one, other))
        self._two_way = defaultdict(list)
        for road in network.junctions.two_way:
            self._two_way[road.start.course].append((road.start.station_m, road.to_m))

    def name_merging(self, carts: Collection[Cart], now_s: float) -> None:
        """A cart that will reach a merge first becomes the leader, if it is the nearest ahead."""
        if not self._merges:
            return
        queues, by_id = _queues(carts), {cart.id: cart for cart in carts}
        for (one, other), merges in self._merges.items():
            for merge in merges if one in queues and other in queues else ():
                sides = [
                    (to_go_m, name, side)
                    for side, spot in enumerate(merge)
                    for to_go_m, name in self._before(spot, queues, MERGE_AHEAD_M)
                ]
                first: dict[int, tuple[float, Cart]] = {}
                for to_go_m, name, side in sorted(sides):
                    cart = by_id[name]
                    if leader := first.get(1 - side):
                        self._follow(cart, to_go_m, *leader, now_s)
                    # One that stands, as at a charger, is not about to merge.
                    if cart.moves(now_s):
                        first[side] = to_go_m, cart

    def oncoming(self, carts: Collection[Cart], now_s: float) -> dict[str, str]:
        """Each cart that has another coming at it on its road, and that other."""
        suspects = [cart for cart in carts if self._may_face_traffic(cart)]
        queues = _queues(carts) if suspects else {}
        by_id, found = {cart.id: cart for cart in carts} if suspects else {}, dict[str, str]()
        for cart in suspects:
            position = cart.fresh_position(now_s)
            if position is None or position.heading_deg is None:
                continue
            point = self._site.frame.to_local(position.lat, position.lon)
            back = yaw_of(position.heading_deg) + math.pi
            for name in queues:
                if place := self._site.courses[name].line.locate(point, _IN_THE_WAY_M, back):
                    spot = Spot(name, place.station_m)
                    if not self._faces(spot, back):
                        continue
                    for gap_m, other in self._before(spot, queues, ONCOMING_AHEAD_M):
                        closing = cart.moves(now_s) or by_id[other].moves(now_s)
                        if other != cart.id and (closing or gap_m < _MET_M):
                            found.setdefault(cart.id, other)
                            found.setdefault(other, cart.id)
                        break
        return found

    def _faces(self, spot: Spot, yaw: float) -> bool:
        """Not one that only crosses the road."""
        along = self._site.courses[spot.course].line.pose_at(spot.station_m).yaw
        return math.cos(along - yaw) > math.cos(math.pi / 4)

    def _may_face_traffic(self, cart: Cart) -> bool:
        if not cart.stations_m:
            return True
        return bool(self._two_way) and any(
            from_m <= station_m <= to_m
            for name, station_m in cart.stations_m.items()
            for from_m, to_m in self._two_way.get(name, ())
        )

    def _before(self, spot: Spot, queues: _Queues, within_m: float) -> Iterator[tuple[float, str]]:
        """The carts that come up to a place, the nearest first, with their distances."""
        line, queue = self._site.courses[spot.course].line, queues[spot.course]
        index = bisect_right(queue, spot.station_m, key=lambda each: each[0])
        for at in range(index - 1, index - 1 - len(queue) if line.loop else -1, -1):
            station_m, name = queue[at]
            if (to_go_m := line.ahead_m(station_m, spot.station_m)) > within_m:
                return
            yield to_go_m, name

    def _follow(
        self, cart: Cart, to_go_m: float, leaders_m: float, leader: Cart, now_s: float
    ) -> None:
        gap_m, known = to_go_m - leaders_m, cart.headway
        if known and known.leader != leader.id and (known.gap_m is None or gap_m < known.gap_m):
            cart.headway = Headway(
                "ahead",
                self._limits.headway_period_s,
                leader.id,
                round(gap_m, 2),
                leader.speed_mps(now_s),
                round(to_go_m, 2),
            )


def _queues(carts: Collection[Cart]) -> _Queues:
    queues: _Queues = {}
    for cart in carts:
        if cart.course and (station_m := cart.stations_m.get(cart.course)) is not None:
            queues.setdefault(cart.course, []).append((station_m, cart.id))
    for queue in queues.values():
        queue.sort()
    return queues
