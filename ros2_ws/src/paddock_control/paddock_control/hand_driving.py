"""Holds what a driver asks for to what the vehicle can do, and to what is free."""

import math

from paddock_control.actuators import CarState, steering_of
from paddock_control.obstacle_stops.base import ObstacleStop
from paddock_core.geometry import clamp
from paddock_core.settings import Settings
from paddock_core.signals import Velocity


def by_hand(
    wish: Velocity, last: Velocity, car: CarState, guard: ObstacleStop, settings: Settings
) -> Velocity:
    """The next command after `last`, for a wish to move. It is zero only if the way is blocked."""
    vehicle, tracker, gear = settings.vehicle, settings.tracker, -1 if wish.speed_mps < 0 else 1
    lock = vehicle.max_curvature
    curvature = clamp(wish.yaw_rate_rps / wish.speed_mps, -lock, lock)
    limit_mps = vehicle.speed_limit_mps(curvature)
    # The wheels stay as the last drive left them, and the board steers only while it drives.
    sets_off = abs(last.speed_mps) <= tracker.crawl_mps
    if sets_off and abs(steering_of(vehicle, curvature) - car.steering) > tracker.steer_error:
        limit_mps = tracker.crawl_mps
    free_mps = guard.limit_mps(
        gear * car.speed_mps, lambda m: car.pose.advance(gear * m, curvature), math.inf, gear
    )
    limit_mps = min(limit_mps, free_mps)
    speed_mps = clamp(wish.speed_mps, -limit_mps, limit_mps)
    return Velocity(speed_mps, speed_mps * curvature)
