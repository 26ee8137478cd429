"""Finds what would strand a cart: a course that it cannot take, or a map that lacks its course."""

import math
from collections import defaultdict
from collections.abc import Iterable

import shapely

from paddock_core.geometry import Point
from paddock_core.site.site_map import Course, SiteMap
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.gates import gate, supports

_AT_THE_END_M = 3.0
_NAMED = 20


def course_problem(
    site: SiteMap | None, cart: Cart, name: str | None, now_s: float, here: bool = False
) -> str | None:
    """Why the cart cannot take that course: where it is or, unless `here`, at its next boundary.

    Without a published map, or a fresh position, the server has nothing to judge that by.
    """
    if site is None or name is None:
        return None
    if name not in site.courses:
        return f"the published map has no course {name!r}; it has {listed(site.courses)}"
    if CommandName.SET_COURSE in cart.barred or (point := _point(site, cart, now_s)) is None:
        return None
    line, near_m = site.courses[name].line, cart.limits.on_path_m
    waits = not here and gate(cart, CommandName.SET_COURSE, now_s) is not None
    points = [point, *(_next_boundary(site, cart) if waits else ())]
    if not any(line.locate(each, near_m) for each in points):
        away_m = shapely.LineString(line.points).distance(shapely.Point(point))
        return f"{cart.id} is {away_m:.0f} m from {name!r}, and must be within {near_m:g} m of it"
    to_start_m = math.dist(point, line.points[0])
    if not waits and _at_end(site.courses[name], point) and to_start_m > near_m + _AT_THE_END_M:
        return f"{cart.id} is at the end of {name!r}, {to_start_m:.0f} m from its start"
    return None


def has_finished(site: SiteMap | None, cart: Cart, now_s: float) -> bool:
    """Whether it stands at the end of its course."""
    if site is None or not cart.stands_still(now_s):
        return False
    course, point = site.courses.get(cart.course or ""), _point(site, cart, now_s)
    return course is not None and point is not None and _at_end(course, point)


def course_warnings(site: SiteMap | None, cart: Cart, name: str | None) -> list[str]:
    course = site.courses.get(name or "") if site else None
    return [_stuck([cart.id], course.name)] if course and _sticks(cart, course) else []


def map_warnings(carts: Iterable[Cart], site: SiteMap) -> list[str]:
    """What publishing that map would do to the carts that follow a course, or are to."""
    lost, stuck = defaultdict(list), defaultdict(list)
    for cart in carts:
        wanted = cart.wanted.get(CommandName.SET_COURSE, {}).get("course")
        on_way = [leg.course for leg in cart.way.line.way if leg.plays] if cart.way else []
        for name in filter(None, {cart.course, wanted, *on_way}):
            if name not in site.courses:
                lost[name].append(cart.id)
            elif _sticks(cart, site.courses[name]):
                stuck[name].append(cart.id)
    lacking = [
        f"This map has no course {name!r}, which is in use by {listed(ids)}."
        for name, ids in sorted(lost.items())
    ]
    return lacking + [_stuck(ids, name) for name, ids in sorted(stuck.items())]


def _sticks(cart: Cart, course: Course) -> bool:
    return bool(course.waiting_zones) and not supports(cart, CommandName.PROCEED)


def _stuck(carts: Iterable[str], course: str) -> str:
    return (
        f"The course {course!r} has a waiting zone, and {listed(carts)} cannot be told to leave "
        "one: their dialect has no proceed."
    )


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - _NAMED} more" if len(ordered) > _NAMED else ""
    return ", ".join(ordered[:_NAMED]) + more


def _point(site: SiteMap, cart: Cart, now_s: float) -> Point | None:
    position = cart.fresh_position(now_s) if cart.online else None
    return site.frame.to_local(position.lat, position.lon) if position else None


def _at_end(course: Course, point: Point) -> bool:
    return not course.line.loop and math.dist(point, course.line.points[-1]) <= _AT_THE_END_M


def _next_boundary(site: SiteMap, cart: Cart) -> list[Point]:
    """Where on its present course a change would next go out, if that is known."""
    course, station_m = site.courses.get(cart.course or ""), cart.stations_m.get(cart.course or "")
    if course is None or station_m is None:
        return []
    line = course.line
    marks_m = [end_m for hole in course.holes for end_m in (hole.from_m, hole.to_m)]
    marks_m += [] if line.loop else [line.length_m]
    ahead_m = [each for mark in marks_m if (each := line.ahead_m(station_m, mark)) >= 0]
    return [line.pose_at(station_m + min(ahead_m)).point] if ahead_m else []
