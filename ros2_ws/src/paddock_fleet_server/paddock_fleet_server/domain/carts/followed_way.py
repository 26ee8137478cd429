"""A cart's way, and how far along it the cart has been seen."""

import math
from dataclasses import dataclass

from paddock_core.geometry import Point
from paddock_core.site.site_map import SiteMap
from paddock_core.site.way import WayLine

_BACK_M, _FIRST_REACH_M = 10.0, 30.0


@dataclass(eq=False, slots=True)
class FollowedWay:
    """`site` is the map that it was planned on, which may no longer be the published one."""

    id: str
    site: SiteMap
    line: WayLine
    at_m: float = 0.0
    found: bool = True  # whether the cart's last position was on it
    until_m: float = math.inf  # where a vehicle that the server steers must halt for a queue

    @property
    def left_m(self) -> float:
        return self.line.course.line.length_m - self.at_m

    def follow(self, point: Point, yaw: float | None, within_m: float, most_m: float) -> None:
        """Go on to the first place that fits, since a way may take one road several times."""
        line, reach_m = self.line.course.line, _FIRST_REACH_M
        while True:
            half_m = (reach_m + _BACK_M) / 2
            middle_m = self.at_m - _BACK_M + half_m
            place = line.locate(point, within_m, yaw, middle_m, half_m)
            self.found = place is not None and abs(place.station_m - middle_m) <= half_m
            if place is None or self.found or reach_m >= most_m:
                break
            reach_m = min(2 * reach_m, most_m)
        if place is not None and self.found:
            # The fix's noise must not add to the distance.
            self.at_m = max(self.at_m, place.station_m)
