"""The third layer: a trial drive of a course, by the vehicle's own trail and tracker."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from paddock_control.actuators import Actuators, CarState
from paddock_control.follower import PathFollower
from paddock_control.tracker import Tracker
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_core.site.centreline import Centreline
from paddock_missions.route.trail import Trail

STRAY_M = 0.5
# In least radii: strays this near each other are one curve, and a lost vehicle is put back this
# far on.
_ONE_CURVE, _PUT_BACK = 4.0, 3.0
# A trail is driven for this many least radii before more is laid.
_LEG = 24.0
# A vehicle is slow in the curves where it strays, so there this is a short way.
_LOOK_S = 0.19


@dataclass(frozen=True, slots=True)
class Stray:
    """A curve. `off_m` is infinite if the vehicle gave up there, at `at_m`."""

    from_m: float
    to_m: float
    at_m: float
    off_m: float


def strays_on(
    line: Centreline, settings: Settings, advance: Callable[[float], None] = lambda _: None
) -> Iterator[Stray]:
    """Each curve on which the rear axle leaves the line by over `STRAY_M`, in driving order.

    `advance` hears of the metres that are done. On a loop, stations count on past the seam.
    """
    radius_m = settings.vehicle.min_radius_m
    curve: Stray | None = None
    for station_m, off_m in _lap(line, settings, advance):
        if curve and station_m - curve.to_m > _ONE_CURVE * radius_m:
            yield curve
            curve = None
        if off_m > STRAY_M:
            curve = curve or Stray(station_m, station_m, station_m, off_m)
            worst = (station_m, off_m) if off_m > curve.off_m else (curve.at_m, curve.off_m)
            curve = Stray(curve.from_m, max(curve.to_m, station_m), *worst)
    if curve:
        yield curve


def _lap(
    line: Centreline, settings: Settings, advance: Callable[[float], None]
) -> Iterator[tuple[float, float]]:
    """Stations, each with the vehicle's distance from the line."""
    radius_m = settings.vehicle.min_radius_m
    if line.loop:
        # The seam may lie in a curve, which must be driven into like any other.
        start_m = _calm_place_m(line)
        end_m = start_m + line.length_m + radius_m
    else:
        start_m, end_m = 0.0, line.length_m - settings.vehicle.wheelbase_m / 4
    while end_m - start_m > radius_m / 4:
        trial = _Trial(line, start_m, settings)
        while trial.goes_on(end_m):
            before_m = trial.station_m
            yield from trial.leg(end_m)
            advance(trial.station_m - before_m)
        if trial.lost_at_m is None:
            return
        yield trial.lost_at_m, math.inf
        start_m = max(trial.lost_at_m, start_m) + _PUT_BACK * radius_m


def _calm_place_m(line: Centreline) -> float:
    """The middle of the longest straight step."""
    stations = line.stations_m
    step = max(range(len(stations) - 1), key=lambda at: stations[at + 1] - stations[at])
    return (stations[step] + stations[step + 1]) / 2


class _Trial:
    """From standstill on the line until the end, or until the vehicle would give up.

    The vehicle is the controller's model of it: least radius, steering rate, lag and brakes.
    """

    def __init__(self, line: Centreline, station_m: float, settings: Settings) -> None:
        self._line, self._settings = line, settings
        self._car = CarState(line.pose_at(station_m), 0.0, 0.0)
        self._trail = Trail(line, self._car.pose, station_m, settings)
        self._actuators, self._tracker = Actuators(settings), Tracker(settings)
        self._now_s = 0.0
        self._arrived = False
        self.station_m = self._laid_m = station_m
        self.lost_at_m: float | None = None

    def goes_on(self, end_m: float) -> bool:
        return self.lost_at_m is None and not self._arrived and self.station_m < end_m

    def leg(self, end_m: float) -> Iterator[tuple[float, float]]:
        """Lay more trail, and drive until the tracker would begin to brake for its end."""
        vehicle, trail = self._settings.vehicle, self._trail
        braking_m = vehicle.top_speed_mps**2 / vehicle.brake_mps2 + vehicle.min_radius_m
        goal_m = min(self.station_m + braking_m + _LEG * vehicle.min_radius_m, end_m)
        fits = self._lay(goal_m)
        last = not fits or goal_m == end_m
        if trail.length_m:
            follower = PathFollower(trail.path, self._tracker, self._settings)
            yield from self._follow(follower, 0 if last else braking_m)
        if not fits and self.lost_at_m is None:
            self.lost_at_m = self._laid_m
        self._arrived = last

    def _lay(self, goal_m: float) -> bool:
        trail = self._trail
        # A short way at a time, so that the tip's way round a small loop is plain.
        most_m = min(4 * self._settings.vehicle.min_radius_m, self._line.length_m / 4)
        while (left_m := goal_m - self._laid_m) > most_m / 40:
            before_m, fits = trail.tip_m, trail.lay(min(left_m, most_m))
            gained_m = self._line.shift_m(before_m, trail.tip_m)
            self._laid_m += gained_m
            if not fits or gained_m <= 0:
                return fits and left_m < most_m / 4
        return True

    def _follow(self, follower: PathFollower, spare_m: float) -> Iterator[tuple[float, float]]:
        limits, actuators = self._settings.tracker, self._actuators
        look_m = min(STRAY_M, self._settings.vehicle.min_radius_m / 8)
        follower.observe(self._car)
        looked_m, looked_s = follower.place_m, self._now_s
        while True:
            car = self._car
            off_path_m = follower.observe(car).off_path_m
            if follower.place_m - looked_m >= look_m and self._now_s - looked_s >= _LOOK_S:
                looked_m, looked_s = follower.place_m, self._now_s
                self._trail.take_up(car.pose)
                yield self._look(car.pose)
            stalled = self._now_s - looked_s > 2 * look_m / limits.crawl_mps
            if stalled or off_path_m > limits.off_path_m:
                self.lost_at_m = self.station_m
                return
            # At least one look in each leg, or a short trail would be laid again for ever.
            if follower.arriving(car) or (follower.left_m < spare_m and looked_s == self._now_s):
                return
            actuators.command(follower.command(car, math.inf), self._now_s)
            known = StampedPose(self._now_s + limits.command_delay_s, car.pose)
            self._now_s += 1 / limits.rate_hz
            self._car = actuators.predict(known, self._now_s)

    def _look(self, pose: Pose) -> tuple[float, float]:
        line, settings = self._line, self._settings
        last_m, reach_m = line.wrap(self.station_m), 3 * settings.vehicle.min_radius_m
        within_m = settings.route.corridor_m + settings.tracker.off_path_m
        place = line.locate(pose.point, within_m, None, last_m, reach_m)
        if place is None or abs(shift_m := line.shift_m(last_m, place.station_m)) > reach_m:
            return self.station_m, math.inf
        self.station_m += shift_m
        return self.station_m, place.offset_m
