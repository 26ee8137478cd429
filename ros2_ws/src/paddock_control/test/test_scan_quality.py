"""Whatever rays fail, the nose's obstacle stop never outruns what it could have missed."""

import math
from pathlib import Path

import numpy as np

from paddock_control.scan_stop import ScanStop
from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings.robot_yaml import load_settings

CART = load_settings(Path(__file__).parents[2] / "paddock_bringup/paddock_bringup/config/cart.yaml")
VEHICLE, RULES = CART.vehicle, CART.obstacle_stop


def limit_mps(scan):
    guard = ScanStop(CART)
    guard.hear(scan, Pose())
    return min(guard.limit_mps(0.0, Pose().advance, math.inf), VEHICLE.top_speed_mps)


def test_it_can_stop_short_of_a_person_whichever_rays_fail_and_however_they_are_numbered():
    rng, moving = np.random.default_rng(3), 0
    for _ in range(400):
        first_rad, step_rad = (
            rng.choice([0, -math.pi, math.pi]),
            rng.choice([-1, 1]) * math.tau / 360,
        )
        rays = np.exp(1j * (first_rad + step_rad * np.arange(360)))
        person, reach_m = complex(rng.uniform(1.5, 9), rng.uniform(-0.4, 0.4)), rng.uniform(2, 20)
        seen = person / rays
        ranges_m = np.where((seen.real > 0) & (abs(seen.imag) < 0.25), seen.real, math.inf)
        ranges_m[ranges_m > reach_m] = math.inf
        sector = abs(np.angle(rays) - rng.uniform(-0.5, 0.5)) < rng.uniform(0, 0.3)
        ranges_m[sector | (rng.random(360) < rng.uniform(0, 0.6))] = math.nan
        speed_mps = limit_mps(Scan(0.0, first_rad, step_rad, reach_m, ranges_m))
        moving += speed_mps > 0.5
        assert speed_mps * RULES.delay_s + speed_mps**2 / (2 * VEHICLE.brake_mps2) < person.real - 1
    assert moving > 100


def test_open_ground_a_lone_failed_ray_and_a_view_of_120_degrees_cost_no_speed():
    ranges_m = np.full(121, math.inf)
    ranges_m[60] = math.nan
    scan = Scan(0.0, -math.pi / 3, math.tau / 360, 25.0, ranges_m)
    assert limit_mps(scan) == VEHICLE.top_speed_mps
