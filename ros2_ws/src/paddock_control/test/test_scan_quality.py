"""Whatever rays fail, the nose's obstacle stop never outruns what it could have missed."""

import math
from pathlib import Path

import numpy as np
import pytest

from paddock_control.obstacle_stops.front_scan import FrontScanStop
from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import load_settings

CART = load_settings(Path(__file__).parents[2] / "paddock_bringup/paddock_bringup/config/cart.yaml")
VEHICLE, RULES = CART.vehicle, CART.obstacle_stop
DEGREES = np.arange(-179, 181)
NOTHING = np.full(360, math.inf)
OWN_BODY = np.where(abs(abs(DEGREES) - 102) <= 7, 0.3, math.inf)


def all_round(ranges_m):
    return Scan(0.0, math.radians(DEGREES[0]), math.tau / 360, 25.0, ranges_m)


def ahead_only(ranges_m):
    return Scan(0.0, -math.pi / 2, math.tau / 360, 25.0, ranges_m[abs(DEGREES) <= 90])


def limit_mps(scan, changes=None):
    guard = FrontScanStop(changed(CART, changes) if changes else CART)
    guard.hear_scan(scan, Pose())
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
        ranges_m[rays.real < -0.5] = 0.3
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


@pytest.mark.parametrize(
    "ranges_m",
    [NOTHING, np.where(DEGREES == 0, 20.0, math.inf), np.where(DEGREES == 100, 0.3, math.inf)],
    ids=["none", "one ahead", "one of the vehicle"],
)
def test_an_all_round_scan_that_does_not_show_the_vehicle_is_blind_from_the_first(ranges_m):
    assert limit_mps(all_round(ranges_m)) == 0
    assert limit_mps(all_round(ranges_m), {"obstacle_stop.open_space": True}) > 5
    assert limit_mps(all_round(OWN_BODY)) == VEHICLE.top_speed_mps


def test_among_scattered_echoes_a_ray_of_inf_costs_as_much_speed_as_one_of_nan():
    limits_mps = [
        limit_mps(all_round(np.where(DEGREES % 6 == 0, 20.0, failed)))
        for failed in (math.inf, math.nan)
    ]
    assert 0 < limits_mps[0] == limits_mps[1] < VEHICLE.top_speed_mps / 2


def test_a_scanner_that_looks_only_ahead_needs_an_echo_only_indoors():
    indoors = {"route.map_pose": True}
    assert limit_mps(ahead_only(NOTHING), indoors) == 0
    assert limit_mps(ahead_only(np.full(360, 20.0)), indoors) == VEHICLE.top_speed_mps
    assert limit_mps(ahead_only(NOTHING)) == VEHICLE.top_speed_mps


def test_someone_who_brushes_past_the_bumper_does_not_make_open_ground_blind():
    guard, in_view = FrontScanStop(CART), abs(DEGREES) <= 135
    for ranges_m in (np.where(abs(DEGREES - 100) < 5, 0.7, math.inf), NOTHING):
        guard.hear_scan(
            Scan(0.0, math.radians(-135), math.tau / 360, 25.0, ranges_m[in_view]), Pose()
        )
        assert guard.lack == "no fresh scan"
