"""Finds, for each cart, the next one ahead on its course."""

from collections.abc import Collection
from dataclasses import dataclass

from paddock_core.geodesy import yaw_of
from paddock_core.geometry import Point
from paddock_core.site_map import Course, SiteMap
from paddock_fleet_protocol.definition import Headway
from paddock_fleet_server.domain.cart import Cart
from paddock_fleet_server.domain.limits import Limits


@dataclass(frozen=True, slots=True)
class _Fix:
    cart: Cart
    point: Point
    yaw: float | None
    last_stations_m: dict[str, float]


def judge_headway(
    site: SiteMap | None, carts: Collection[Cart], limits: Limits, now_s: float
) -> dict[str, bool]:
    """Set each cart's `headway`, None if it cannot be judged, and say who is on their course.

    A cart is missing from the answer if its position is stale or its course is not on the map.
    """
    fixes = []
    for cart in carts:
        last_stations_m, cart.stations_m, cart.headway = cart.stations_m, {}, None
        position = cart.position_within(limits.position_fresh_s, now_s)
        if site is not None and position is not None:
            yaw = None if position.heading_deg is None else yaw_of(position.heading_deg)
            point = site.frame.to_local(position.lat, position.lon)
            fixes.append(_Fix(cart, point, yaw, last_stations_m))
    if site is None:
        return {}
    followed = {fix.cart.course for fix in fixes}
    for course in site.courses.values():
        if course.name in followed:
            _judge_course(course, fixes, limits)
    return {
        fix.cart.id: fix.cart.headway is not None
        for fix in fixes
        if fix.cart.course in site.courses
    }


def _judge_course(course: Course, fixes: list[_Fix], limits: Limits) -> None:
    line, name = course.line, course.name
    queue = []
    for fix in fixes:
        if place := line.locate(
            fix.point, limits.on_path_m, fix.yaw, fix.last_stations_m.get(name)
        ):
            fix.cart.stations_m[name] = place.station_m
            queue.append(fix.cart)
    queue.sort(key=lambda cart: (cart.stations_m[name], cart.id))
    round_the_loop = queue[0] if line.loop and len(queue) > 1 else None
    for cart, leader in zip(queue, [*queue[1:], round_the_loop], strict=False):
        if cart.course != name:
            continue
        if leader is None:
            cart.headway = Headway("none", limits.headway_period_s)
        else:
            gap_m = line.ahead_m(cart.stations_m[name], leader.stations_m[name])
            cart.headway = Headway("ahead", limits.headway_period_s, leader.id, round(gap_m, 2))
