"""Where the car starts each task, and the zone that its whole body must then be in."""

import math
from dataclasses import replace

from paddock_core.arena.task2 import CARPARK_DEPTH_M, CARPARK_HALF_M, Bounds
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle

CARPARK: Bounds = (-CARPARK_HALF_M, -CARPARK_DEPTH_M, CARPARK_HALF_M, 0.0)
_ROUNDING_M = 1e-6


def task1_start(settings: Settings) -> Pose:
    own = settings.task1
    return Pose(own.start_x_m, own.start_y_m, wrap_angle(math.radians(own.start_deg)))


def task1_zone(settings: Settings) -> Bounds:
    own = settings.task1
    west, south = own.zone_west_m, own.zone_south_m
    return west, south, west + own.zone_side_m, south + own.zone_side_m


def task2_start(settings: Settings) -> Pose:
    return Pose(0.0, -settings.task2.start_inside_m, math.pi / 2)


def outside_m(pose: Pose, vehicle: Vehicle, zone: Bounds) -> float:
    """How far the body sticks out of the zone, or 0."""
    west, south, east, north = zone
    most_m = max(max(west - x, x - east, south - y, y - north) for x, y in vehicle.corners(pose))
    return most_m if most_m > _ROUNDING_M else 0.0


def start_warning(settings: Settings, task: str) -> str:
    """Why a car that is put down exactly as the settings say would be disqualified, if it would."""
    if task == "task1":
        over_m = outside_m(task1_start(settings), settings.vehicle, task1_zone(settings))
        zone, cure = "start zone", "task1.start_x_m and task1.start_y_m"
    else:
        over_m = outside_m(task2_start(settings), settings.vehicle, CARPARK)
        zone, cure = "carpark", "task2.start_inside_m"
    if not over_m:
        return ""
    return f"at its start the car is {over_m * 100:.1f} cm outside the {zone}; change {cure}"


def with_stated_start(settings: Settings, start: Pose | None) -> tuple[Settings, str]:
    """The settings for the rear-axle pose that a layout states, if it does, and a warning.

    Such a layout is not SC2079's, so the zone is then centred on the car.
    """
    if start is None:
        return settings, ""
    degrees = math.degrees(start.yaw)
    own = replace(settings.task1, start_x_m=start.x, start_y_m=start.y, start_deg=degrees)
    warning = (
        f"the layout states its own start, which is taken: the rear axle at ({start.x:.3f}, "
        f"{start.y:.3f}) m, heading {degrees:.0f}°"
    )
    vehicle = settings.vehicle
    if outside_m(start, vehicle, task1_zone(settings)):
        warning += "; that is outside the start zone, where the course would disqualify the car"
    x, y = start.to_parent(vehicle.length_m / 2 - vehicle.tail_m)
    own = replace(own, zone_west_m=x - own.zone_side_m / 2, zone_south_m=y - own.zone_side_m / 2)
    return replace(settings, task1=own), warning
