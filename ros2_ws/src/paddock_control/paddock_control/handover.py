"""Joins a new path to the one on which the car is rolling."""

from paddock_control.actuators import CarState, curvature_of
from paddock_control.segment import Segment
from paddock_core.geometry import wrap_angle
from paddock_core.path import DrivePath
from paddock_core.settings import Settings

# What the tracker can still put right: a share of extra speed, and an error of heading.
_TOO_FAST = 1.3
_ASKEW_RAD = 0.15


def hand_over(
    old: Segment, place_m: float, car: CarState, path: DrivePath, settings: Settings
) -> DrivePath:
    """`path` itself if the car can roll onto it. Otherwise a way to its start comes first.

    That way brakes along the old path and returns along it, for no other way is known to be free.
    """
    vehicle, tracker = settings.vehicle, settings.tracker
    speed_mps = max(old.gear * car.speed_mps, 0.0)
    if speed_mps <= tracker.creep_mps and car.pose.distance_to(path.start) < tracker.off_path_m / 2:
        return path
    start_m = old.locate(path.start, place_m)
    here = DrivePath(path.start, old.stretch(start_m, place_m)).end
    direct = DrivePath(here, old.stretch(place_m, start_m) + path.arcs)
    direct = direct if start_m > place_m else path
    if _can_roll_onto(direct, car, settings):
        return direct
    braking_m = speed_mps**2 / (2 * tracker.brake_share * vehicle.brake_mps2)
    rest_m = min(place_m + braking_m + speed_mps * tracker.drive_response_s, old.length_m)
    rest_m = max(rest_m, place_m, start_m)
    return DrivePath(here, old.stretch(place_m, rest_m) + old.stretch(rest_m, start_m) + path.arcs)


def _can_roll_onto(path: DrivePath, car: CarState, settings: Settings) -> bool:
    pieces, vehicle = path.pieces(), settings.vehicle
    if not pieces or pieces[0].arcs[0].gear * car.speed_mps < 0:
        return False
    segment = Segment(pieces[0], settings)
    place_m = segment.locate(car.pose, 0.0)
    surplus = curvature_of(vehicle, car.steering) - segment.curvature_at(place_m)
    swing_s = abs(surplus) * vehicle.min_radius_m * vehicle.steer_time_s
    askew_rad = wrap_angle(car.pose.yaw - segment.pose_at(place_m).yaw) - segment.skew_at(place_m)
    askew_rad += surplus * car.speed_mps * swing_s / 2
    fast_mps = _TOO_FAST * segment.speed_at(place_m) + settings.tracker.creep_mps
    abreast = -settings.tracker.off_path_m / 2 < place_m < segment.length_m
    return abreast and abs(car.speed_mps) <= fast_mps and abs(askew_rad) <= _ASKEW_RAD
