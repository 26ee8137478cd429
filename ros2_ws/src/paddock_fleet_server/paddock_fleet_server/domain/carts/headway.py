"""Finds, for each cart, the next one ahead on its course."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.site_map import Course, SiteMap
from paddock_fleet_protocol.definition import Headway
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.limits import Limits


def place_carts(
    site: SiteMap | None,
    carts: Iterable[Cart],
    followed: Collection[str | None],
    limits: Limits,
    now_s: float,
) -> None:
    """Set each cart's `stations_m` on the `followed` courses. This is most of the work."""
    near_m = limits.on_path_m
    courses = [each for each in site.courses.values() if each.name in followed] if site else []
    boxes = [(course, *_box(course.line, near_m)) for course in courses]
    for cart in carts:
        last_m, cart.stations_m = cart.stations_m, {}
        position = cart.fresh_position(now_s)
        if site is None or position is None:
            continue
        yaw = None if position.heading_deg is None else yaw_of(position.heading_deg)
        x, y = site.frame.to_local(position.lat, position.lon)
        for course, west, south, east, north in boxes:
            if (
                west <= x <= east
                and south <= y <= north
                and (place := course.line.locate((x, y), near_m, yaw, last_m.get(course.name)))
            ):
                cart.stations_m[course.name] = place.station_m


def judge_headway(
    site: SiteMap | None, carts: Collection[Cart], limits: Limits, now_s: float, placed: bool
) -> dict[str, bool]:
    """Set each cart's `headway`, None if it cannot be judged, and say who is on their course.

    A cart is missing from the answer if its position is stale or its course is not on the map.
    `placed` says that `place_carts` has just seen them all.
    """
    # One that was not found on its course may have been heard since.
    unplaced = (cart for cart in carts if cart.course and cart.course not in cart.stations_m)
    place_carts(site, unplaced if placed else carts, {c.course for c in carts}, limits, now_s)
    queues = defaultdict(list)
    for cart in carts:
        cart.headway = None
        for name in cart.stations_m:
            queues[name].append(cart)
    if site is None:
        return {}
    for name, queue in queues.items():
        _judge_course(site.courses[name], queue, limits)
    return {
        cart.id: cart.headway is not None
        for cart in carts
        if cart.course in site.courses and cart.fresh_position(now_s)
    }


@lru_cache(maxsize=256)
def _box(line: Centreline, margin_m: float) -> tuple[float, float, float, float]:
    xs, ys = zip(*line.points, strict=True)
    return min(xs) - margin_m, min(ys) - margin_m, max(xs) + margin_m, max(ys) + margin_m


def _judge_course(course: Course, queue: list[Cart], limits: Limits) -> None:
    line, name = course.line, course.name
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
