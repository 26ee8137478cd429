"""The learnt lag, on a slalom whose true motion the test integrates for itself."""

import math
from dataclasses import replace

import pytest

from paddock_control.actuators import Actuators
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, StampedPose, Velocity

SETTINGS = Settings()
STEP_S, SPEED_MPS = 0.005, 0.4


def slalom(late_s=0.0, gain=1.0, trim=0.0, spoil=lambda odometry: odometry):
    """The servo follows its orders `late_s` later than the settings say. Returns what is learnt."""
    vehicle, tracker, actuators = SETTINGS.vehicle, SETTINGS.tracker, Actuators(SETTINGS)
    pose, angle, orders = Pose(), 0.0, [(-math.inf, 0.0)]
    for step in range(round(12 / STEP_S)):
        now_s = step * STEP_S
        if step % 5 == 0:
            actuators.learn(spoil(Odometry(now_s, pose, Velocity(SPEED_MPS))))
        if step % 10 == 0:
            curvature = 0.7 * vehicle.max_curvature * math.sin(3 * now_s)
            actuators.predict(StampedPose(now_s, pose), now_s)
            actuators.command(Velocity(SPEED_MPS, SPEED_MPS * curvature), now_s)
            due_s = now_s + tracker.command_delay_s + late_s
            orders.append((due_s, math.atan(curvature * vehicle.wheelbase_m)))
        wanted = next(order for due_s, order in reversed(orders) if due_s <= now_s)
        angle += (wanted - angle) * STEP_S / tracker.servo_response_s
        bend = gain * math.tan(angle) / vehicle.wheelbase_m + trim * vehicle.max_curvature
        pose = pose.advance(SPEED_MPS * STEP_S, bend)
    return actuators.extra_lag_s


@pytest.mark.parametrize("late_s", [0.06, 0.15])
def test_steering_that_is_late_is_learnt(late_s):
    assert slalom(late_s) == pytest.approx(late_s, abs=0.025)


@pytest.mark.parametrize("errors", [{}, {"gain": 1.12}, {"gain": 0.88}, {"trim": 0.1}])
def test_steering_that_is_on_time_changes_nothing_whatever_its_radius_and_trim(errors):
    assert slalom(**errors) == 0


def test_odometry_that_leaps_or_is_no_number_does_not_spoil_it():
    def spoil(odometry):
        wild = {2.0: Pose(5.0, 5.0, 2.0), 3.0: Pose(math.nan, 0.0, math.nan)}
        return replace(odometry, pose=wild.get(round(odometry.stamp_s, 1), odometry.pose))

    assert slalom(0.1, spoil=spoil) == pytest.approx(0.1, abs=0.025)
