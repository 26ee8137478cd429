"""The fit of the steering, on drives of the simulated car under commands of no special figure."""

import math
import random

import pytest

from paddock_core.arena.estimate import Learnt
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Velocity
from paddock_missions.calibration import findings
from paddock_missions.calibration.log import DriveLog
from paddock_missions.calibration.steering import Steering, Track, fit_steering
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.calibration import true_values
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.faults import FaultyWorld

ROUGH = {"sim.world": "rough", "truth.gyro_scale": 1, "truth.wheel_scale": 1}


def driven(settings, curvatures, speed_mps=0.3):
    """Each curvature is held for 0.7 s."""
    world, bus = FaultyWorld(settings, [], Pose()), Bus([SerialBridge(settings)])
    log = DriveLog(settings=settings)
    bus.subscribe(topics.ODOM, log.odometry.append)
    uart.wire_uart(bus, UART, world)
    for command in [Velocity(), *(Velocity(speed_mps, speed_mps * each) for each in curvatures)]:
        for step in range(70):
            if step % 5 == 0:
                log.commands.append((bus.now_s, command))
                bus.publish(topics.CMD_VEL, command)
            uart.step(bus, UART, world)
    return Track(log, {})


def wandering(seed, low=-4.5, high=4.5):
    rng = random.Random(seed)
    return [rng.uniform(low, high) for _ in range(30)]


def shown(track, settings):
    return findings.shown(fit_steering(track, Steering.of(settings)).learnt)


@pytest.mark.parametrize(
    ("seed", "speed_mps", "believed"),
    [
        (1, 0.3, {}),
        (2, -0.3, {}),
        (3, 0.3, {"vehicle.steer_trim_deg": -2, "vehicle.backlash_deg": 2}),
    ],
)
def test_the_true_steering_lies_within_three_deviations_whatever_the_car_believed(
    seed, speed_mps, believed
):
    settings = changed(Settings(), ROUGH | believed | {"sim.seed": seed})
    found = shown(driven(settings, wandering(seed), speed_mps), settings)
    assert found.keys() == findings.STEERING.keys()
    for setting, learnt in found.items():
        assert learnt.value == pytest.approx(true_values(settings)[setting], abs=3 * learnt.sd)


def test_a_drive_that_never_turns_right_does_not_show_the_right_radius():
    settings = changed(Settings(), ROUGH)
    found = shown(driven(settings, wandering(1, low=0)), settings)
    assert [radius in found for radius in findings.RADII] == [True, False]


def test_a_straight_drive_shows_no_radius_and_no_lag():
    settings = changed(Settings(), ROUGH)
    assert shown(driven(settings, [0.0] * 10), settings).keys() <= {"vehicle.steer_trim_deg"}


def test_a_car_that_stands_gives_no_fit():
    assert fit_steering(driven(Settings(), [1.0] * 5, 0.0), Steering.of(Settings())) is None


def test_a_turn_by_hand_is_dated_and_does_not_spoil_the_fit():
    turn = {"faults.push_at_s": 8, "faults.push_m": 0, "faults.push_deg": 15}
    settings = changed(Settings(), ROUGH | turn)
    track = driven(settings, wandering(1))
    fit = fit_steering(track, Steering.of(settings))
    assert track.turned_by_hand_s(fit.steering) == pytest.approx(9.0, abs=0.3)
    trim_deg = math.degrees(fit.steering.linkage.trim_rad)
    assert trim_deg == pytest.approx(true_values(settings)["vehicle.steer_trim_deg"], abs=0.2)


def test_drives_that_disagree_show_nothing():
    def pool(*values):
        drives = [[Learnt("camera.yaw_deg", value, 0.2)] for value in values]
        return findings.shown(findings.pooled(drives))

    assert pool(2.9, 3.1)["camera.yaw_deg"].value == pytest.approx(3.0)
    assert not pool(0.0, 3.0)
