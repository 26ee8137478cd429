"""The published map as the day needs it: its network, its lanes at home, and its chargers."""

import math
from dataclasses import dataclass

from paddock_core.geometry import Point
from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map import SiteMap
from paddock_core.site.way import Spot
from paddock_maps.roads.network import ON_COURSE_M, Berth, Network

PAST_BERTH_M = 30.0
"""A cart that halts only at a course's end is at home if that is no further past the stop."""
AT_CHARGER_M = 3.0
_IN_LANE_M, _LONGEST_LANE_M = 2.0, 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Lane:
    """Where carts wait for one home stop, which lies `length_m` along `line`."""

    berth: Berth
    line: Centreline
    length_m: float
    box: tuple[float, float, float, float]


class Roads:
    def __init__(self, network: Network, version: int) -> None:
        self.network, self.site, self.version = network, network.site, version
        self.lanes = [_lane(network, berth) for berth in network.homes]
        self._chargers = [(each, _point(self.site, each.spots[0])) for each in network.chargers]

    def lane_at(self, point: Point, yaw: float | None) -> tuple[Lane | None, float]:
        """With the distance behind its home stop."""
        best: tuple[Lane | None, float] = None, 0.0
        within_m = _IN_LANE_M
        for lane in self.lanes:
            west, south, east, north = lane.box
            near = west <= point[0] <= east and south <= point[1] <= north
            if near and (place := lane.line.locate(point, within_m, yaw)):
                best, within_m = (lane, lane.length_m - place.station_m), place.offset_m
        return best

    def charger_at(self, point: Point) -> Berth | None:
        away = [(math.dist(point, its), index) for index, (_, its) in enumerate(self._chargers)]
        away_m, index = min(away, default=(math.inf, 0))
        return self._chargers[index][0] if away_m <= AT_CHARGER_M else None

    def changed_courses(self, other: SiteMap) -> set[str]:
        """Those of the other map on which a way would no longer be right."""
        site = self.site
        if (site.frame, site.destinations) != (other.frame, other.destinations):
            return set(other.courses)
        return {name for name in other.courses if _shape(other, name) != _shape(site, name)}


def _shape(site: SiteMap, name: str) -> object:
    if (course := site.courses.get(name)) is None:
        return None
    line = course.line
    return line.points, line.loop, course.holes, course.speed_zones, course.waiting_zones


def _point(site: SiteMap, spot: Spot) -> Point:
    return site.courses[spot.course].line.pose_at(spot.station_m).point


def _lane(network: Network, berth: Berth) -> Lane:
    head, *behind = network.queue(berth, 1.0, _LONGEST_LANE_M)
    course = network.site.courses[head.course]
    line, back = course.line, [head]
    for spot in behind:
        if course.hole_at(spot.station_m) is not None:
            break
        back.append(spot)
    past_m = math.inf if line.loop else line.length_m - head.station_m
    steps = math.ceil(past_m) if past_m <= PAST_BERTH_M else 0
    on = [Spot(head.course, head.station_m + step + 1) for step in range(steps)]
    points = [_point(network.site, spot) for spot in (*reversed(back), *on)]
    if len(back) == 1:
        # A home at its course's very start has room for one.
        pose = line.pose_at(head.station_m)
        points.insert(0, (pose.x - math.cos(pose.yaw), pose.y - math.sin(pose.yaw)))
    xs, ys = zip(*points, strict=True)
    box = min(xs) - ON_COURSE_M, min(ys) - ON_COURSE_M, max(xs) + ON_COURSE_M, max(ys) + ON_COURSE_M
    lane = Centreline(points, loop=False)
    return Lane(berth, lane, lane.stations_m[max(len(back) - 1, 1)], box)
