"""The all-round obstacle stop, by itself and in the controller."""

import math
from pathlib import Path

import numpy as np
import pytest

from paddock_control.controller import Controller
from paddock_control.obstacle_stops.all_round import AllRoundStop
from paddock_core.geometry import Pose
from paddock_core.motion import MotionStatus, PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.scan import Scan
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.signals import StampedPose, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call

PROFILE = Path(__file__).parents[2] / "paddock_bringup/paddock_bringup/config/service.yaml"
SERVICE = load_settings(PROFILE)
NOSE_M, TAIL_M, SIDE_M, MIDDLE_M = 0.5, -0.1, 0.25, 0.2


def scan_of(*points, stamp_s=0.0, rays=720):
    """Points are given from the rear axle. The walls are far away."""
    ranges_m = np.full(rays, 10.0)
    for x, y in points:
        ray = round(math.atan2(y, x - MIDDLE_M) / math.tau * rays)
        ranges_m[ray] = math.hypot(x - MIDDLE_M, y)
    return Scan(stamp_s, 0.0, math.tau / rays, 12.0, ranges_m)


def limit(point, gear=1, curvature=0.0, length_m=math.inf, speed_mps=0.0, **rules):
    guard = AllRoundStop(changed(SERVICE, {f"obstacle_stop.{k}": v for k, v in rules.items()}))
    guard.hear_scan(scan_of(point), Pose())
    return guard.limit_mps(speed_mps, lambda m: Pose().advance(gear * m, curvature), length_m)


@pytest.mark.parametrize(("gear", "bumper_m"), [(1, NOSE_M), (-1, TAIL_M)])
def test_it_slows_and_halts_in_either_gear_and_may_always_move_away(gear, bumper_m):
    points = [(bumper_m + gear * room_m, 0.0) for room_m in (0.02, 0.3, 0.7, 1.0, 1.7)]
    limits = [limit(point, gear) for point in points]
    assert limits[0] == limits[1] == 0 < limits[2] < limits[3] < 0.8 < limits[4]
    assert {limit(point, -gear) for point in points} == {math.inf}


def test_it_guards_the_way_that_it_steers_and_no_further_than_that_goes():
    left = (0.65, 0.7)
    assert limit(left, curvature=2.0) < 0.2 < 0.5 < limit(left) < limit(left, curvature=-2.0)
    assert limit((NOSE_M + 0.4, 0)) < 0.1
    assert limit((NOSE_M + 0.4, 0), length_m=0.1) == math.inf


def test_a_faster_other_party_means_less_speed():
    ahead = (NOSE_M + 0.8, 0.0)
    assert limit(ahead, other_speed_mps=0.8) < limit(ahead, other_speed_mps=0.0)


def test_it_brakes_outright_for_what_appears_too_near_for_its_speed():
    beside = (NOSE_M + 0.2, SIDE_M + 0.2)
    assert limit(beside, speed_mps=0.1) > limit(beside, speed_mps=0.8) == 0


def test_the_way_to_standstill_never_takes_more_than_half_the_room():
    rng, rules, held = np.random.default_rng(1), SERVICE.obstacle_stop, 0

    def room_m(pose, point):
        ahead_m, left_m = pose.to_local(*point)
        return math.hypot(max(abs(ahead_m - MIDDLE_M) - 0.3, 0), max(abs(left_m) - SIDE_M, 0))

    for _ in range(500):
        bearing, range_m = rng.integers(720) * math.tau / 720, rng.uniform(0.4, 1.3)
        point = Pose(MIDDLE_M, 0, bearing).to_parent(range_m)
        gear, curvature = rng.choice((-1, 1)), rng.uniform(-2, 2)
        speed_mps = min(limit(point, gear, curvature, other_speed_mps=0), 0.8)
        held += speed_mps < 0.8
        stop_m, now_m = speed_mps * rules.delay_s + speed_mps**2 / 3, room_m(Pose(), point)
        way = [Pose().advance(gear * m, curvature) for m in np.linspace(0, stop_m, 12)]
        least_m = min(room_m(pose, point) for pose in way)
        assert least_m >= min(now_m, (now_m + rules.gap_m) / 2) - 0.005, (point, gear, curvature)
    assert 100 < held < 400


@pytest.mark.parametrize("fault", ["old", "half a circle", "failed", "covered", "empty"])
def test_a_scan_that_does_not_show_all_round_now_is_no_scan(fault):
    guard, scan = AllRoundStop(SERVICE), scan_of(stamp_s=-1.0 if fault == "old" else 0.0)
    scan.ranges_m[-40:] = scan.ranges_m[:40] = {"failed": math.nan, "covered": 0}.get(fault, 5)
    rays = {"half a circle": 360, "empty": 0}.get(fault)
    guard.hear_scan(Scan(scan.stamp_s, 0.0, scan.step_rad, 12.0, scan.ranges_m[:rays]), Pose())
    assert guard.blind(0.0)


def test_a_mast_in_the_scan_neither_blinds_nor_halts():
    guard, scan = AllRoundStop(SERVICE), scan_of()
    scan.ranges_m[:20] = 0.1
    guard.hear_scan(scan, Pose())
    assert not guard.blind(0.0)
    assert guard.limit_mps(0.0, Pose().advance, math.inf) == math.inf


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(
    ("gear", "scans", "status"),
    [(1, True, None), (-1, True, MotionStatus.OBSTACLE), (1, False, MotionStatus.STALE_SENSORS)],
)
def test_the_controller_moves_only_away_and_only_with_a_scan(by_hand, gear, scans, status):
    bus, commands, results = Bus([Controller(SERVICE)]), [], []
    bus.subscribe(topics.CMD_VEL, commands.append)
    bus.subscribe(topics.MOTION_RESULT, results.append)
    for step in range(20):
        bus.now_s = now_s = step / 10
        bus.publish(topics.ROBOT_POSE, StampedPose(now_s, Pose()))
        if scans:
            bus.publish(topics.SCAN, scan_of((TAIL_M - 0.1, 0), stamp_s=now_s))
        if by_hand:
            bus.publish(topics.TELEOP, Velocity(gear * 0.5))
        elif step == 0:
            goal = PathGoal(DrivePath(Pose(), (Arc(gear * 1.0),)))
            bus.publish(topics.FOLLOW_PATH.request, Call("path", goal))
        bus.advance(now_s)
    assert any(command.speed_mps for command in commands) == (status is None)
    assert [result.status for result in results] == ([status] if status and not by_hand else [])


def limit_by(ranges_m, gear=1, reach_m=12.0, **rules):
    """For 360 rays from straight behind; None if the guard is blind."""
    guard = AllRoundStop(changed(SERVICE, {f"obstacle_stop.{k}": v for k, v in rules.items()}))
    guard.hear_scan(Scan(0.0, -math.pi, math.tau / 360, reach_m, ranges_m), Pose())
    way = Pose().advance
    return None if guard.blind(0.0) else guard.limit_mps(0.0, lambda m: way(gear * m), math.inf)


def test_a_scan_with_no_echo_is_blind_unless_the_space_is_declared_open():
    nothing = np.full(360, math.inf)
    assert (limit_by(nothing), limit_by(nothing, open_space=True)) == (None, math.inf)
    nothing[:3] = 11.0
    assert limit_by(nothing) is None


def test_it_is_slow_into_a_wide_sector_with_no_echo_unless_walls_run_out_of_reach_there():
    ahead = abs(np.arange(-180, 180)) < 40
    cut_off, fading = np.where(ahead, math.inf, 3.0), np.where(ahead, math.inf, 11.0)
    assert limit_by(cut_off) == pytest.approx(0.24)
    assert limit_by(cut_off, gear=-1) == limit_by(fading) == math.inf


@pytest.mark.parametrize("gear", [1, -1])
def test_its_speed_follows_the_scan_s_reach(gear):
    limits = [limit_by(np.full(360, math.inf), gear, m, open_space=True) for m in (0.5, 1.0, 3.0)]
    assert limits[0] == 0 < limits[1] < 0.5 < 0.8 < limits[2]


def test_a_narrow_failed_sector_slows_only_a_move_into_it():
    ranges_m = np.where(abs(np.arange(-180, 180)) < 14, math.nan, 5.0)
    assert 0 < limit_by(ranges_m) < 0.8 < limit_by(ranges_m, gear=-1)


def test_rays_that_fail_as_inf_between_near_echoes_cost_speed():
    every_20th = np.where(np.arange(360) % 20 == 10, 3.0, math.inf)
    every_other = np.where(np.arange(360) % 2, 3.0, math.inf)
    assert (limit_by(every_20th), limit_by(every_other)) == (pytest.approx(0.24), math.inf)
