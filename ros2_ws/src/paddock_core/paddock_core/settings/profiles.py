"""The vehicles that have a name, each as its changes to the defaults. Every figure is assumed."""

from collections.abc import Mapping

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.declare import Value

_GOLF_CART: Mapping[str, Value] = {
    "vehicle.length_m": 2.4,
    "vehicle.width_m": 1.2,
    "vehicle.tail_m": 0.35,
    "vehicle.wheelbase_m": 1.65,
    "vehicle.track_m": 0.95,
    "vehicle.wheel_diameter_m": 0.45,
    "vehicle.min_radius_m": 3.0,
    "vehicle.command_radius_m": 3.0,
    "vehicle.top_speed_mps": 5.5,
    "vehicle.lock_speed_mps": 2.1,
    "vehicle.steer_time_s": 1.5,
    "vehicle.accel_mps2": 1.0,
    "vehicle.brake_mps2": 2.5,
    "vehicle.lateral_mps2": 1.5,
    "tracker.learns_lag": False,
    "tracker.lookahead_m": 4.0,
    "tracker.lock_lookahead_m": 2.5,
    "tracker.creep_mps": 0.3,
    "tracker.goal_tolerance_m": 0.15,
    "tracker.crawl_mps": 0.1,
    "tracker.swing_error_m": 0.05,
    "tracker.off_path_m": 1.0,
    "tracker.stalled_after_s": 3.0,
    "tracker.pose_jump_m": 0.5,
    "obstacle_stop.scan": True,
    "obstacle_stop.other_speed_mps": 1.0,
    "obstacle_stop.gap_m": 1.0,
    "obstacle_stop.delay_s": 0.3,
    "obstacle_stop.give_up_s": 10.0,
    "route.corridor_m": 2.5,
    "route.fix_jump_m": 2.0,
    "site.world": "course",
}
_SERVICE_ROBOT: Mapping[str, Value] = {
    "vehicle.length_m": 0.6,
    "vehicle.width_m": 0.5,
    "vehicle.tail_m": 0.1,
    "vehicle.wheelbase_m": 0.4,
    "vehicle.track_m": 0.42,
    "vehicle.wheel_diameter_m": 0.15,
    "vehicle.min_radius_m": 0.5,
    "vehicle.command_radius_m": 0.5,
    "vehicle.top_speed_mps": 0.8,
    "vehicle.lock_speed_mps": 0.5,
    "vehicle.steer_time_s": 0.5,
    "vehicle.accel_mps2": 0.5,
    "vehicle.brake_mps2": 1.5,
    "vehicle.lateral_mps2": 0.5,
    "tracker.rate_hz": 10.0,
    "tracker.learns_lag": False,
    "tracker.lookahead_m": 0.5,
    "tracker.lock_lookahead_m": 0.4,
    "tracker.creep_mps": 0.08,
    "tracker.goal_tolerance_m": 0.03,
    "tracker.swing_error_m": 0.01,
    "tracker.steer_error": 0.5,
    "tracker.off_path_m": 0.15,
    "tracker.stalled_after_s": 3.0,
    "tracker.pose_jump_m": 0.1,
    "obstacle_stop.scan": True,
    "obstacle_stop.all_round": True,
    "obstacle_stop.other_speed_mps": 0.8,
    "obstacle_stop.gap_m": 0.08,
    "obstacle_stop.delay_s": 0.3,
    "obstacle_stop.give_up_s": 1.0,
    "route.map_pose": True,
    "site.world": "floor",
    "site.fix_rate_hz": 2.5,
    "site.fix_noise_m": 0.01,
    "site.scan_noise_m": 0.01,
}
PROFILES = {"mini": {}, "cart": _GOLF_CART, "service": _SERVICE_ROBOT}


def profile_settings(name: str) -> Settings:
    if name.lower() not in PROFILES:
        raise InputError(f"there is no profile {name!r}; use {' or '.join(PROFILES)}")
    return changed(Settings(), PROFILES[name.lower()])
