"""Where on the roads a cart was last seen. What is costly is worked out once for each place."""

import math
from dataclasses import dataclass, field

from paddock_core.geometry import Point
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.way import Spot, Way
from paddock_fleet_protocol.definition import Position
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day.roads import Lane, Roads
from paddock_maps.roads.network import Berth

_SAME_PLACE_M = 0.7


@dataclass(eq=False, slots=True)
class Sighting:
    """`stands` is false when that is not known. A cart that is offline keeps its last place."""

    cart: Cart
    point: Point | None = None
    yaw: float | None = None
    stands: bool = False
    here_from_s: float = 0.0
    lane: Lane | None = None
    depth_m: float = 0.0  # behind the lane's home stop
    charger: Berth | None = None
    ways: dict[object, Way | str] = field(default_factory=dict)  # from here, or why there is none
    _spots: list[Spot] | None = None
    _anchor: Point | None = None
    _position: Position | None = None
    _roads: Roads | None = None

    def update(self, roads: Roads | None, now_s: float) -> None:
        cart, position = self.cart, self.cart.position
        if position is None or roads is None:
            self.point, self.stands = None, False
            return
        speed_mps = position.speed_mps
        slow = speed_mps is not None and speed_mps <= cart.limits.standstill_mps
        self.stands = slow and self.is_current(now_s) and not cart.in_motion
        if position is self._position and roads is self._roads:
            return
        self.point = point = roads.site.frame.to_local(position.lat, position.lon)
        self.yaw = None if position.heading_deg is None else yaw_of(position.heading_deg)
        anchor = self._anchor
        stays = slow and anchor is not None and math.dist(anchor, point) <= _SAME_PLACE_M
        if not stays or roads is not self._roads:
            self._anchor, self._spots = point if slow else None, None
            self.here_from_s = self.here_from_s if stays else now_s
            self.ways.clear()
            self.charger = roads.charger_at(point) if slow else None
            if roads.lanes or self.lane:
                self.lane, self.depth_m = roads.lane_at(point, self.yaw)
        self._position, self._roads = position, roads

    def is_current(self, now_s: float) -> bool:
        """A vehicle that the server steers says when it sets off, and may be silent until then."""
        cart = self.cart
        if not cart.online or cart.position_session != cart.session.number:
            return False
        fresh = now_s - cart.position_at_s <= cart.limits.position_fresh_s
        return fresh or (cart.dialect is not None and cart.dialect.traits.driven_by_server)

    @property
    def spots(self) -> list[Spot]:
        if self._spots is None:
            if self._roads is None or self.point is None:
                return []
            self._spots = self._roads.network.spots(
                self.point, self.yaw, self.cart.limits.on_path_m
            )
        return self._spots


class Sightings(dict[Cart, Sighting]):
    def __missing__(self, cart: Cart) -> Sighting:
        sighting = self[cart] = Sighting(cart)
        return sighting
