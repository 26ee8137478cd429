"""Finds, for each cart, the next one ahead on its course or its way."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.site_map import Course, SiteMap
from paddock_core.site.way import Leg
from paddock_fleet_protocol.definition import Headway
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.limits import Limits

# How far a way is searched for a leader, past the cart's present leg.
_BEYOND_LEG_M = 100.0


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
    site: SiteMap | None,
    carts: Collection[Cart],
    limits: Limits,
    now_s: float,
    placed: bool,
    ways: Mapping[str, Sequence[Leg]] | None = None,
) -> dict[str, bool]:
    """Set each cart's `headway`, None if it cannot be judged, and say who is on their course.

    A cart is missing from the answer if its position is stale or its course is not on the map.
    `placed` says that `place_carts` has just seen them all. `ways` are by cart, each from the leg
    that the cart is on.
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
        _judge_course(site.courses[name], queue, limits, now_s)
    for cart in carts:
        if ways and cart.headway and (legs := ways.get(cart.id)) and legs[0].course == cart.course:
            _judge_way(site, cart, legs, queues, now_s)
    return {
        cart.id: cart.headway is not None
        for cart in carts
        if cart.course in site.courses and cart.fresh_position(now_s)
    }


@lru_cache(maxsize=256)
def _box(line: Centreline, margin_m: float) -> tuple[float, float, float, float]:
    xs, ys = zip(*line.points, strict=True)
    return min(xs) - margin_m, min(ys) - margin_m, max(xs) + margin_m, max(ys) + margin_m


def _judge_course(course: Course, queue: list[Cart], limits: Limits, now_s: float) -> None:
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
            cart.headway = _behind(leader, gap_m, now_s)


def _judge_way(
    site: SiteMap,
    cart: Cart,
    legs: Sequence[Leg],
    queues: Mapping[str, list[Cart]],
    now_s: float,
) -> None:
    """A leader beyond the place where the cart turns off gives way to one on the next legs."""
    first, line = legs[0], site.courses[legs[0].course].line
    gap_m = max(line.ahead_m(cart.stations_m[first.course], line.wrap(first.to_m)), 0.0)
    known_m = cart.headway.gap_m if cart.headway else None
    if len(legs) == 1 or (known_m is not None and known_m <= gap_m):
        return
    cart.headway = Headway("none", cart.limits.headway_period_s)
    until_m = gap_m + _BEYOND_LEG_M
    for leg in legs[1:]:
        name = leg.course
        if queue := queues.get(name):
            index = bisect_left(queue, leg.from_m, key=lambda other: other.stations_m[name])
            for other in (queue[at % len(queue)] for at in (index, index + 1)):
                ahead_m = site.courses[name].line.ahead_m(leg.from_m, other.stations_m[name])
                if other is not cart and 0 <= ahead_m <= min(leg.length_m, until_m - gap_m):
                    cart.headway = _behind(other, gap_m + ahead_m, now_s)
                    return
        if (gap_m := gap_m + leg.length_m) > until_m:
            return


def _behind(leader: Cart, gap_m: float, now_s: float) -> Headway:
    period_s = leader.limits.headway_period_s
    return Headway("ahead", period_s, leader.id, round(gap_m, 2), leader.speed_mps(now_s))
