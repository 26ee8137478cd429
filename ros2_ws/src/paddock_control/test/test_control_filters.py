"""The range filter, the memory of echoes and the pose filter."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_control.filters import PoseFilter, RangeFilter
from paddock_control.obstacle_stops.ultrasonic import EchoMemory
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Range, StampedPose


def filtered(*ranges_m):
    ranges = RangeFilter()
    return [ranges.update(range_m) for range_m in ranges_m]


def passed(*poses):
    gate = PoseFilter(Settings())
    return [gate.update(StampedPose(0.025 * line, pose)) for line, pose in enumerate(poses)]


def test_a_small_change_moves_the_level_by_the_kalman_gain():
    assert filtered(1.0, 1.0, 1.1)[-1] == pytest.approx(1.0 + 0.1 * 0.011 / 0.021)


@given(st.none() | st.floats(0.02, 4.0), st.none() | st.floats(0.02, 4.0))
def test_one_outlier_is_ignored_and_a_second_makes_a_new_level(level_m, other_m):
    levels = filtered(level_m, level_m, other_m, level_m, other_m, other_m)
    if None in (level_m, other_m) or abs(level_m - other_m) > 0.3:
        assert levels[2:] == [level_m, level_m, level_m, other_m]
    else:
        assert min(level_m, other_m) <= levels[-1] <= max(level_m, other_m)


def test_a_spike_beside_a_lost_echo_is_no_obstacle():
    assert filtered(2.0, 2.0, None, 0.1, None)[2:] == [2.0, None, None]


def test_the_cars_own_motion_causes_no_lag():
    ranges = RangeFilter()
    levels = [ranges.update(1.0 - 0.04 * step, driven_m=0.04) for step in range(20)]
    assert levels[-1] == pytest.approx(0.24)


def remembered(*samples):
    """Each sample is a range, and the distance driven since the one before."""
    memory, pose = EchoMemory(horizon_m=0.6), Pose()
    for index, (range_m, driven_m) in enumerate(samples):
        pose = pose.advance(driven_m)
        memory.update(Range(0.05 * index, range_m), pose, driven_m)
    return [echo.distance_m for echo in memory.echoes]


def test_an_echo_lost_on_the_move_is_kept_until_the_car_has_stood_or_passed():
    lost = [(0.42, 0.02), (0.40, 0.02), (0.38, 0.02), (None, 0.02)]
    assert remembered(*lost, *[(None, 0.0)] * 18) == [0.38]
    assert remembered(*lost, *[(None, 0.0)] * 21) == []
    assert remembered(*lost, *[(None, 0.02)] * 30) == []


def test_spikes_are_not_remembered():
    assert remembered((None, 0.02), (0.2, 0.02), (0.4, 0.02), (None, 0.02)) == []


def test_a_small_step_and_a_wrap_of_yaw_pass_at_once():
    assert all(passed(Pose(0, 0, 3.13), Pose(0, 0.02, -3.13), Pose(0, 0.02, 3.13)))


@pytest.mark.parametrize("jump", [Pose(0.5), Pose(0, 0, 1.0)])
def test_a_jump_passes_only_when_three_poses_agree(jump):
    assert passed(Pose(), jump, Pose(), jump, jump, jump) == [True, False, True, False, False, True]


def test_a_pose_that_is_not_finite_never_passes():
    assert not any(passed(*[Pose(math.nan)] * 4))
