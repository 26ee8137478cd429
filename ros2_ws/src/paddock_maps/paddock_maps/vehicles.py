"""The vehicles that a map can be checked for by name."""

from paddock_core.settings import Settings
from paddock_core.settings.change import changed

# What a trial drive reads of `config/cart.yaml`, which the server's package cannot reach.
# A test holds the two together.
_CART = {
    "vehicle.wheelbase_m": 1.65,
    "vehicle.min_radius_m": 3.0,
    "vehicle.top_speed_mps": 5.5,
    "vehicle.lock_speed_mps": 2.1,
    "vehicle.steer_time_s": 1.5,
    "vehicle.accel_mps2": 1.0,
    "vehicle.brake_mps2": 2.5,
    "vehicle.lateral_mps2": 1.5,
    "tracker.lookahead_m": 4.0,
    "tracker.lock_lookahead_m": 2.5,
    "tracker.creep_mps": 0.3,
    "tracker.crawl_mps": 0.1,
    "tracker.swing_error_m": 0.05,
    "tracker.off_path_m": 1.0,
    "route.corridor_m": 2.5,
}
CART = changed(Settings(), _CART)
