"""A vehicle's place on its course, and what the course's zones ask of it there."""

import math

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline
from paddock_core.site.gnss import mirrored
from paddock_core.site.site_map import Course, Stretch

# A speed zone is met with gentle braking, and with the limit in force this much early.
GENTLE_SHARE, _LEAD_S = 0.5, 0.6
_ALONG = math.cos(math.radians(30))
_LAST_PART = 0.9  # of a course with no holes
_JUMP_M = 15.0


def first_station_m(line: Centreline, pose: Pose, within_m: float, from_m: float) -> float | None:
    """Where an open line first passes a vehicle, its way, from about `from_m` on."""
    found_m, from_m, to_m = None, from_m - 2 * within_m, line.length_m + within_m
    while to_m > from_m:
        place = line.locate(
            pose.point, within_m, pose.yaw, (from_m + to_m) / 2, (to_m - from_m) / 2
        )
        if place is None or not from_m <= place.station_m <= to_m:
            break
        found_m, to_m = place.station_m, place.station_m - 3 * within_m
    return found_m


class Round:
    """`station_m` is None while the vehicle is not known to be on the course.

    Where the course passes its place twice, as one that ends where it starts, the vehicle is at
    first put `near_m`, or else at the start. A way passes many places twice, and ends exactly.
    """

    def __init__(
        self, course: Course, settings: Settings, near_m: float | None = None, is_way: bool = False
    ) -> None:
        self.course, self._line, self._vehicle = course, course.line, settings.vehicle
        self._corridor_m = settings.route.corridor_m + settings.tracker.off_path_m
        self.slack_m = settings.vehicle.wheelbase_m / 4
        self._is_way = is_way
        self._pose: Pose | None = None
        self.station_m: float | None = None
        self._last_m: float | None = None
        self._near_m, self._by_receiver = near_m or 0.0, not settings.route.map_pose
        self._cleared: list[Stretch] = []

    def follow(self, pose: Pose | None) -> None:
        if pose == self._pose:
            return
        line, last_m, self._pose = self._line, self._last_m, pose
        found_m = self._locate(pose) if pose else None
        if found_m is None:
            self.station_m = None
            return
        # The fix's noise must not carry a standing vehicle to and fro across a boundary.
        if last_m is None or not -self.slack_m < line.shift_m(last_m, found_m) < 0:
            self._last_m = found_m
        self.station_m = self._last_m
        self._cleared = [zone for zone in self._cleared if self._left_in_m(zone) is not None]

    def _locate(self, pose: Pose) -> float | None:
        line, near_m = self._line, self.near_m
        place = line.locate(pose.point, self._corridor_m, pose.yaw, near_m, _JUMP_M)
        if place is None or not self._is_way or abs(place.station_m - near_m) <= _JUMP_M:
            return place.station_m if place else None
        # It was driven by hand, and must skip no more of the way than it has.
        next_m = first_station_m(line, pose, self._corridor_m, near_m) or place.station_m
        return min(next_m, place.station_m, key=lambda station_m: abs(station_m - near_m))

    @property
    def near_m(self) -> float:
        """Where the vehicle last was."""
        return self._near_m if self._last_m is None else self._last_m

    @property
    def on_way_back(self) -> bool:
        """Whether it is past the last hole of a course that leads back to its own start."""
        line, station_m = self._line, self.station_m or 0.0
        closed = not line.loop and math.dist(line.points[0], line.points[-1]) <= self._corridor_m
        last_m = max((hole.to_m for hole in self.course.holes), default=_LAST_PART * line.length_m)
        return closed and station_m >= last_m

    def why_off(self, pose: Pose) -> str:
        """Why a vehicle at `pose` has no station."""
        if self._line.locate(pose.point, self._corridor_m) is None:
            return f"off the course by more than {self._corridor_m:g} m"
        return f"facing against the course{self.heading_hint(pose)}"

    def heading_hint(self, pose: Pose) -> str:
        """Words to add if the vehicle would face along the course by the other convention."""
        if self._by_receiver and (place := self._line.locate(pose.point, self._corridor_m)):
            yaw = self._line.pose_at(place.station_m).yaw
            if math.cos(mirrored(pose.yaw) - yaw) > _ALONG > math.cos(pose.yaw - yaw):
                return ", or route.heading is wrong for the receiver's driver"
        return ""

    @property
    def waiting_zones(self) -> list[Stretch]:
        """Those that the vehicle is in, give or take the slack."""
        zones = self.course.waiting_zones
        return [zone for zone in zones if self._left_in_m(zone) is not None]

    def proceed(self) -> None:
        """Clear the nearest end of a zone that the vehicle is in."""
        held_by = [zone for zone in self.waiting_zones if zone not in self._cleared]
        nearest = min(held_by, key=self._to_gate_m, default=None)
        self._cleared += [zone for zone in held_by if nearest and zone.to_m == nearest.to_m]

    def to_gate_m(self) -> float:
        """To where the next waiting zone holds the vehicle; at most 0 once it is there."""
        return min(map(self._to_gate_m, self.course.waiting_zones), default=math.inf)

    def to_end_m(self) -> float:
        if self._line.loop:
            return math.inf
        return (
            self._line.length_m - (0.0 if self._is_way else self.slack_m) - (self.station_m or 0.0)
        )

    def limit_mps(self, share: float, speed_mps: float) -> float:
        """The speed allowed now, where `share` is what a reduction leaves of every limit."""
        top_mps, station_m = self._vehicle.top_speed_mps, self.station_m or 0.0
        limit_mps = top_mps * share
        for zone in self.course.speed_zones:
            ahead_m = 0.0 if zone.holds(station_m) else self._line.ahead_m(station_m, zone.from_m)
            if ahead_m >= 0:
                braking_m = max(ahead_m - speed_mps * _LEAD_S, 0.0)
                braked = 2 * GENTLE_SHARE * self._vehicle.brake_mps2 * braking_m
                limit_mps = min(limit_mps, math.sqrt((zone.limit_mps * share) ** 2 + braked))
        return limit_mps

    def _left_in_m(self, zone: Stretch) -> float | None:
        """To the zone's end, or None if the vehicle is not in it."""
        if self.station_m is None:
            return None
        entry_m = zone.from_m - 2 * self.slack_m
        inside_m = self._line.ahead_m(entry_m, self.station_m)
        left_m = zone.to_m - entry_m - inside_m
        return left_m if inside_m >= 0 and left_m > -self.slack_m else None

    def _to_gate_m(self, zone: Stretch) -> float:
        line, left_m = self._line, self._left_in_m(zone)
        if left_m is None:
            left_m = line.ahead_m(self.station_m or 0.0, zone.to_m)
            left_m = left_m if left_m >= 0 else math.inf
        elif zone in self._cleared:
            left_m += line.length_m if line.loop else math.inf
        return left_m - self.slack_m
