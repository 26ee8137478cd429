"""The paths that a touring robot may want, from where it stands and with what it sees."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from paddock_core.geometry import Point, Pose
from paddock_core.path import DrivePath
from paddock_core.scan import MAX_BLIND_RAD, Points, Scan, middle_of, scan_points, silent_rays
from paddock_core.settings import Settings
from paddock_core.site.floor import FloorDevice
from paddock_floor.fallback import fallback_spots
from paddock_missions.tour.site import TourSite
from paddock_planning.area.planner import NOTHING
from paddock_planning.area.refuge import refuges

_TRIES = 4
_TRAIL_STEP_M = 0.3
_FULL_EFFORT = 4
_SILENT_RAD, _WALL_SAMPLES = math.radians(90), 24
# Oblique, so that no corridor along an axis of the map is a toss-up.
_YIELDING = complex(math.cos(1.0), math.sin(1.0))


@dataclass(frozen=True)
class Scene:
    """One moment's view. `scanned_from` is the rear axle's pose when `scan` was made."""

    site: TourSite
    settings: Settings
    pose: Pose
    scan: Scan
    scanned_from: Pose

    @cached_property
    def seen(self) -> Points:
        """What the scan shows and the map does not."""
        vehicle, sight_m = self.settings.vehicle, self.settings.tour.sight_m
        points = scan_points(self.scan, self.scanned_from, vehicle, sight_m)
        return self.site.planner.unmapped(points, self.pose)

    @cached_property
    def solid(self) -> Points:
        """With a second row behind, since a scan shows only the near side of a body."""
        rays = self.seen - complex(*self.pose.point)
        depth_m = self.settings.vehicle.width_m / 2
        return np.concatenate((self.seen, (self.seen + rays / np.abs(rays) * depth_m)[::2]))

    @property
    def blind(self) -> bool:
        """Whether a wide sector has no echo, though the map has walls there well within reach."""
        scan, settings = self.scan, self.settings
        if settings.obstacle_stop.open_space:
            return False
        rays = silent_rays(scan, settings.vehicle, _SILENT_RAD)
        if not len(rays):
            return False
        bearings = self.scanned_from.yaw + scan.first_rad + scan.step_rad * rays
        ranges_m = np.linspace(0.0, min(scan.reach_m / 2, 2 * settings.tour.sight_m), _WALL_SAMPLES)
        places = np.asarray(np.outer(np.exp(1j * bearings), ranges_m), np.complex128)
        places += middle_of(self.scanned_from, settings.vehicle)
        rooms_m = self.site.planner.area.room_m(places.ravel()).reshape(places.shape)
        return bool((rooms_m.min(1) <= 0).sum() * abs(scan.step_rad) > MAX_BLIND_RAD)

    @property
    def has_right_of_way(self) -> bool:
        """Two that face each other see each other in opposite directions, so just one has it."""
        off_walls = self.site.planner.area.room_m(self.seen) > self.settings.tour.margin_m
        rays = self.seen[off_walls] - complex(*self.pose.point)
        return bool(len(rays) and (rays[np.abs(rays).argmin()] / _YIELDING).real < 0)

    def taken(self, target: Point) -> bool:
        return not self.site.planner.has_room(target, self.solid)

    def path_to(self, target: Point, onward: Point | None, hard: bool) -> DrivePath | None:
        """`hard` searches longer, as a tight corner needs."""
        effort = _FULL_EFFORT if hard else 1
        return self.site.planner.plan(self.pose, target, self.solid, onward, effort)

    def free_m(self, target: Point) -> float:
        """How far it could go on the way that it would take if nothing stood about."""
        route = self.site.planner.plan(self.pose, target, NOTHING)
        return self.site.planner.free_m(route, self.solid) if route else 0.0

    def path_to_queue(self, target: Point, onward: Point | None) -> DrivePath | None:
        """Towards a target that is taken, as far as leaves its holder room to drive off."""
        vehicle = self.settings.vehicle
        queue_m = 2 * vehicle.length_m + vehicle.min_radius_m
        if math.dist(self.pose.point, target) < queue_m + vehicle.length_m / 2:
            return None
        others = self.solid[np.abs(self.solid - complex(*target)) > 2 * vehicle.length_m]
        path = self.site.planner.plan(self.pose, target, others, onward)
        if path is None:
            return None
        free_m = self.site.planner.free_m(path, self.solid) - vehicle.length_m
        path = path.until(min(path.length_m - queue_m, free_m))
        return path if path.length_m > vehicle.length_m / 2 else None

    def path_to_fallback(
        self, target: Point, onward: Point, peers: Sequence[FloorDevice], clearance_m: float = 0.0
    ) -> tuple[Point, DrivePath] | None:
        """To a spot beside the target that is `clearance_m` from every other place."""
        others = [place.point for place in self.site.places.values() if place.point != target]

        def fit(spot: Point) -> bool:
            return all(math.dist(spot, other) >= clearance_m for other in others)

        spots = fallback_spots(
            *(target, onward, self.pose.point, peers, self.site.layout),
            drivable=lambda spot: fit(spot) and not self.taken(spot),
        )
        return self._first([*spots[:-1][: _TRIES - 1], *filter(fit, spots[-1:])], onward)

    def path_to_refuge(
        self, target: Point, trail: Iterable[Point], clearance_m: float, rng: Random
    ) -> tuple[Point, DrivePath] | None:
        """Away from the blocker, off every place, and off the way that it has come and would go."""
        planner, here = self.site.planner, self.pose.point
        route = planner.plan(self.pose, target, NOTHING) or DrivePath(self.pose)
        ahead = [step.pose.point for step in route.waypoints(_TRAIL_STEP_M)]
        blocker = target
        if len(self.seen):
            stopped = route.until(planner.free_m(route, self.solid)).end
            nearest = self.seen[np.abs(self.seen - complex(*stopped.point)).argmin()]
            blocker = nearest.real, nearest.imag
        way = np.array([complex(*point) for point in (*trail, *ahead)])
        places = np.array([complex(*place.point) for place in self.site.places.values()])
        shunned = [(np.concatenate((way, self.seen)), 0.0), (places, clearance_m)]
        return self._first(refuges(planner.area, here, blocker, shunned, self.settings, rng), None)

    def _first(self, spots: list[Point], onward: Point | None) -> tuple[Point, DrivePath] | None:
        for spot in spots:
            if path := self.path_to(spot, onward, hard=False):
                return spot, path
        return None
