"""Where the car starts each task, and the zone that its whole body must then be in."""

import math

from paddock_core.arena.layout import CELL_M, CELLS, Face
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


def cell_of(pose: Pose, vehicle: Vehicle) -> tuple[int, int, Face]:
    """The arena's nearest cell to the middle of the body, and the nearest of the four headings."""
    middle = pose.to_parent(vehicle.length_m / 2 - vehicle.tail_m)
    x, y = (min(max(math.floor((at + _ROUNDING_M) / CELL_M), 0), CELLS - 1) for at in middle)
    return x, y, min(Face, key=lambda face: abs(wrap_angle(face.normal_rad - pose.yaw)))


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
