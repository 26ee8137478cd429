"""The errors that robot.yaml states are taken out between the bridge and the simulated board."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.corrections import CommandCorrection
from paddock_serial.protocol import velocity_frame
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.world import World

EXACT = {f"world.{flaw}": 0 for flaw in ("start_error_m", "start_error_deg", "gyro_drift_deg_s")}
CROOKED = {"steer_trim_deg": 3, "backlash_deg": 3, "left_radius_m": 0.25, "right_radius_m": 0.32}
SCALED = {"gyro_scale": 1.02, "wheel_scale": 0.97}
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def stating(errors):
    both = {f"{side}.{name}": errors[name] for name in errors for side in ("vehicle", "truth")}
    return changed(Settings(), EXACT | both | {"vehicle.min_radius_m": 0.32})


class Car:
    def __init__(self, errors, blocks=()):
        settings = stating(errors)
        self.world, self.bus = World(settings, blocks, Pose()), Bus([SerialBridge(settings)])
        self.odometry, self.edges = [], []
        self.bus.subscribe(topics.ODOM, self.odometry.append)
        self.bus.subscribe(topics.EDGES, self.edges.append)
        uart.wire_uart(self.bus, UART, self.world)
        self.bus.publish(topics.MAP_TO_ODOM, Pose())
        self.drive(0, 0, 1)

    def drive(self, speed_mps, curvature, time_s):
        for step in range(round(time_s * 100)):
            if step % 5 == 0:
                self.bus.publish(topics.CMD_VEL, Velocity(speed_mps, speed_mps * curvature))
            uart.step(self.bus, UART, self.world)


@given(FINITE, FINITE)
def test_with_no_error_stated_the_board_is_asked_for_exactly_the_command(speed_mps, rate_rps):
    command = Velocity(speed_mps, rate_rps)
    assert CommandCorrection(Settings()).apply(command, 1.0) is command


@given(FINITE, FINITE)
def test_no_corrected_command_is_above_the_speed_that_the_board_takes(speed_mps, rate_rps):
    settings = stating(CROOKED | SCALED)
    command = CommandCorrection(settings).apply(Velocity(speed_mps, rate_rps), 1.0)
    frame = velocity_frame(command, settings.vehicle)
    assert abs(int.from_bytes(frame[1:3], "little", signed=True)) <= 750


def test_stated_scales_make_odometry_and_speed_true():
    car = Car(SCALED)
    car.drive(0.3, 3.0, 9)
    car.drive(0.5, 0.0, 3)
    assert car.world.speed_mps == pytest.approx(0.5, rel=0.01)
    assert car.odometry[-1].velocity.speed_mps == pytest.approx(0.5, rel=0.025)
    car.drive(0, 0, 1)
    error = car.odometry[-1].pose.relative_to(car.world.pose)
    assert math.hypot(*error.point) < 0.005
    assert abs(math.degrees(error.yaw)) < 0.2


def test_edges_are_placed_by_the_corrected_odometry():
    car = Car(SCALED, [Block((2.0, 0.3, 2.5, 0.4), 0.15)])
    car.drive(0.3, 0.0, 8)
    assert car.edges[0].x == pytest.approx(2.0 - Settings().vehicle.ir_ahead_m, abs=0.01)


@pytest.mark.parametrize("before", [-3.0, 3.0])
@pytest.mark.parametrize("curvature", [-9.0, -1.5, 0.0, 1.5, 9.0])
def test_crooked_steering_drives_the_curve_that_is_asked_from_either_side(before, curvature):
    car = Car(CROOKED)
    car.drive(0.3, before * (abs(curvature) < 3), 1.5)
    car.drive(0.3, curvature, 2)
    start = car.world.pose
    car.drive(0.3, curvature, 1)
    driven = car.world.pose.relative_to(start)
    wanted = max(-1 / 0.32, min(curvature, 1 / 0.32))
    assert 2 * driven.y / math.hypot(*driven.point) ** 2 == pytest.approx(wanted, abs=0.06)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"vehicle.right_radius_m": 0.3}, "tighter than the car can turn: vehicle.right_radius_m"),
        ({"vehicle.left_radius_m": 0.025}, "give it in metres"),
        ({"vehicle.min_radius_m": 2, "vehicle.steer_trim_deg": 5}, "full lock is only 4.1"),
    ],
)
def test_steering_that_contradicts_itself_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        changed(Settings(), changes)
