"""The simulated car, driven through its UART and judged against its truth."""

import dataclasses
import math
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.settings.simulation import SimSettings, WorldSettings
from paddock_core.settings.vehicle import Vehicle
from paddock_sim.vehicle.true_car import Flaws
from paddock_sim.vehicle.world import World

MINI = Vehicle()
CART = Vehicle(
    length_m=2.4, width_m=1.2, tail_m=0.35, wheelbase_m=1.65, track_m=0.95, wheel_diameter_m=0.45,
    min_radius_m=3.0, command_radius_m=3.0, top_speed_mps=5.5, steer_time_s=1.5, brake_mps2=2.5,
)  # fmt: skip
REAL = WorldSettings()
IDEAL = WorldSettings(**{field.name: 0.0 for field in dataclasses.fields(WorldSettings)})
ORIGIN = Pose()


def ideal_but(**changes):
    return dataclasses.replace(IDEAL, **changes)


def box(*bounds):
    return Block(bounds, 0.2)


class Drive:
    """A world that has booted, with the speeds and lines of its latest manoeuvre."""

    def __init__(self, flaws=IDEAL, blocks=(), start=ORIGIN, seed=1, vehicle=MINI):
        self.world = World(
            Settings(vehicle=vehicle, world=flaws, sim=SimSettings(seed=seed)), blocks, start
        )
        self.go(0.2, 0)

    def go(self, seconds, speed_mps, curvature=0.0):
        frame = struct.pack(
            "<chh", b"V", round(speed_mps * 1e3), round(speed_mps * curvature * 1e3)
        )
        sent, self.speeds = b"", []
        for step in range(round(seconds / World.STEP_S)):
            if step % 5 == 0:
                self.world.write(frame)
            sent += self.world.step()
            self.speeds.append(self.world.speed_mps)
        self.lines = sent.decode().split()
        rows = [line[4:].split(",") for line in self.lines if line.startswith("TLM:")]
        self.telemetry = [[float(field) for field in row] for row in rows]
        return self

    def curvature(self):
        before = self.world.pose
        self.world.step()
        return wrap_angle(self.world.pose.yaw - before.yaw) / self.world.pose.distance_to(before)

    def odometry(self):
        right_cm, ahead_cm, heading_deg = self.telemetry[-1][:3]
        return Pose(ahead_cm / 100, -right_cm / 100, -math.radians(heading_deg))


@pytest.mark.parametrize("vehicle", [MINI, CART])
@pytest.mark.parametrize("side", [1, -1])
def test_full_lock_turns_the_least_radius(vehicle, side):
    drive = Drive(vehicle=vehicle).go(2, 0.3, side * 10)
    assert 1 / drive.curvature() == pytest.approx(side * vehicle.min_radius_m, rel=1e-3)


@pytest.mark.parametrize("speed_mps", [0.02, 0.3])
def test_scaled_curvature_comes_out_right_over_the_whole_range(speed_mps):
    drive = Drive()
    for tenth in range(-10, 11):
        wanted = MINI.max_curvature * tenth / 10
        drive.go(1, speed_mps, wanted * 1.12)
        assert drive.curvature() == pytest.approx(wanted, abs=0.025 * MINI.max_curvature)


def test_servo_keeps_to_its_rate_limit_and_its_response():
    def travel(drive):
        return math.atan(drive.curvature() * 0.143) / math.atan(0.143 / 0.28)

    assert travel(Drive().go(0.2, 0.1, 4)) == pytest.approx(0.5, abs=0.02)
    lazy = ideal_but(servo_response_s=0.16)
    share = travel(Drive(lazy).go(0.16, 0.1, 1)) / travel(Drive(lazy).go(2, 0.1, 1))
    assert share == pytest.approx(1 - 1 / math.e, abs=0.02)


def test_lag_delays_the_drive_but_not_the_brake():
    prompt, late = Drive().go(1, 0.3), Drive(ideal_but(command_lag_s=0.06)).go(1, 0.3)
    assert late.speeds.count(0) - prompt.speeds.count(0) == 6
    cruise_mps = late.world.speed_mps
    late.world.write(b"Q\0\0\0\0")
    late.world.step()
    assert late.world.braking
    assert late.world.speed_mps < cruise_mps - 0.015


@pytest.mark.parametrize("lag_s", [-0.1, 1.0])
def test_lag_beyond_the_delay_line_is_refused(lag_s):
    with pytest.raises(InputError, match="command_lag_s"):
        Drive(ideal_but(command_lag_s=lag_s))


@pytest.mark.parametrize("lag_s", [0.0, 0.06])
@pytest.mark.parametrize("seed", range(4))
def test_speed_settles_without_overshoot(lag_s, seed):
    drive = Drive(dataclasses.replace(REAL, command_lag_s=lag_s), seed=seed)
    for target_mps in (0.01, 0.1, 0.75, 0.3, 0.03, -0.2):
        low, high = sorted([drive.world.speed_mps, target_mps])
        drive.go(2, target_mps)
        margin_mps = 0.05 * abs(target_mps) + 0.003
        assert low - margin_mps <= min(drive.speeds) <= max(drive.speeds) <= high + margin_mps
        assert drive.speeds[-20:] == pytest.approx([target_mps] * 20, rel=0.02, abs=0.001)


@pytest.mark.parametrize("vehicle", [MINI, CART])
def test_car_does_a_little_better_than_its_profile(vehicle):
    top_mps = vehicle.top_speed_mps
    drive = Drive(REAL, vehicle=vehicle).go(top_mps / vehicle.accel_mps2 + 1, top_mps)
    rising_s = sum(0 < speed < 0.9 * top_mps for speed in drive.speeds) * World.STEP_S
    assert 1 < 0.9 * top_mps / rising_s / vehicle.accel_mps2 < 1.3
    falling_s = sum(speed > 0 for speed in drive.go(3, 0).speeds) * World.STEP_S
    assert 1 < top_mps / falling_s / vehicle.brake_mps2 < 1.3


@pytest.mark.parametrize(
    ("flaws", "error_m", "error_deg"), [(IDEAL, 0.002, 0.1), (REAL, 0.03, 0.5)]
)
@pytest.mark.parametrize("seed", range(3))
def test_odometry_stays_near_the_truth(flaws, error_m, error_deg, seed):
    drive = Drive(flaws, start=Pose(1, 2, 0.7), seed=seed)
    start = drive.world.pose
    drive.go(2, 0.6).go(3, 0.3, 4).go(2, -0.3, -2).go(2, 0.5, -1).go(1, 0)
    truth = start.inverse().compose(drive.world.pose)
    assert drive.odometry().distance_to(truth) < error_m
    assert abs(math.degrees(wrap_angle(drive.odometry().yaw - truth.yaw))) < error_deg


def test_drawn_flaws_show_in_the_motion():
    drive = Drive(ideal_but(yaw_gain_error=0.2, wheel_size_error=0.1, gyro_drift_deg_s=1.0))
    flaws = drive.world.car.flaws
    drive.go(10, 0.3)
    assert drive.world.speed_mps == pytest.approx(0.3 * flaws.wheel_gain, rel=0.01)
    assert wrap_angle(drive.odometry().yaw) == pytest.approx(flaws.gyro_drift_rad_s * 10, rel=0.05)
    assert drive.go(1, 0.3, 4).curvature() == pytest.approx(flaws.yaw_gain / 0.28, rel=1e-3)


def test_flaws_fill_their_limits_and_never_pass_them():
    draws = [Flaws(REAL, seed) for seed in range(200)]
    for limit, errors in [
        (0.03, [abs(flaws.yaw_gain - 1) for flaws in draws]),
        (0.01, [abs(flaws.wheel_gain - 1) for flaws in draws]),
        (0.01, [flaws.start_offset.distance_to(ORIGIN) for flaws in draws]),
        (1.0, [abs(math.degrees(flaws.start_offset.yaw)) for flaws in draws]),
    ]:
        assert 0.9 * limit < max(errors) <= limit
    assert Drive(REAL).world.pose == Flaws(REAL, 1).start_offset
    assert Drive(IDEAL).world.pose == ORIGIN


@pytest.mark.parametrize("speed_mps", [0.0, 0.35, 0.75])
def test_rebooted_board_is_silent_and_then_tracks_the_heading_again(speed_mps):
    drive = Drive(REAL).go(2, speed_mps, 1)
    drive.world.reboot()
    assert drive.go(0.14, speed_mps, 1).lines == []
    assert drive.go(0.01, speed_mps, 1).lines == ["BOOT"]
    start = drive.world.pose
    assert not drive.go(0.3, 0.3, 3).world.braking
    drive.go(3, 0.3, 3).go(0.5, 0)
    truth = start.inverse().compose(drive.world.pose)
    assert abs(math.degrees(wrap_angle(drive.odometry().yaw - truth.yaw))) < 1.0


@pytest.mark.parametrize(("second_at_s", "obeyed"), [(0.2015, True), (0.2035, False)])
def test_arrival_times_reach_the_framer(second_at_s, obeyed):
    world = Drive().world
    world.write(b"V\x64")
    world.write(b"\0\0\0", at_s=second_at_s)
    world.step()
    assert world.braking != obeyed


def test_bytes_arrive_no_faster_than_the_baud_rate():
    world = Drive().world
    world.write(bytes(1000))
    world.step()
    assert world.unsent_bytes == 1000 - 115


@pytest.mark.parametrize(
    ("blocks", "yaw_deg", "range_m"),
    [
        ([box(1.18, -2, 1.3, 2)], 0, 1.0),
        ([box(-2, -1.3, 2, -1.18)], -90, 1.0),
        ([box(1.18, -2, 1.3, 2)], 29, (1.18 - 0.18 * math.cos(0.506)) / math.cos(0.375)),
        ([box(1.18, -2, 1.3, 2)], 31, 0),
        ([box(1.18, 0.12, 1.28, 0.22)], 0, math.hypot(1, 0.12)),
        ([box(1.18, 0.14, 1.28, 0.24)], 0, 0),
        ([box(1.18, -2, 1.3, 2), box(0.68, -0.05, 0.78, 0.05)], 0, 0.5),
        ([box(-1, -2, -0.5, 2)], 0, 0),
        ([box(4.3, -2, 5, 2)], 0, 0),
        ([box(1.18, 0.3, 1.3, 2), box(0.4, 0.16, 1.1, 0.6)], 12, 0),
    ],
)
def test_ultrasonic_hears_the_nearest_square_face_in_its_cone(blocks, yaw_deg, range_m):
    drive = Drive(ideal_but(echo_limit_deg=30.0), blocks, Pose(0, 0, math.radians(yaw_deg)))
    assert drive.telemetry[-1][3] / 100 == pytest.approx(range_m, abs=0.002)


def test_ultrasonic_measures_at_20_hz_with_noise_and_spikes():
    drive = Drive(dataclasses.replace(REAL, start_error_m=0.0), [box(1.18, -2, 1.3, 2)]).go(500, 0)
    errors_cm = [abs(row[3] - 100) for row in drive.telemetry if row[7]]
    assert len(errors_cm) == 10_000
    assert 70 <= sum(error > 2 for error in errors_cm) <= 130
    assert sorted(errors_cm)[6800] == pytest.approx(0.3, abs=0.11)


def test_side_ir_measures_from_the_body_and_reports_a_block_going_by():
    drive = Drive(blocks=[box(0.5, 0.35, 0.8, 0.45), box(-1, -0.9, 2, -0.8)]).go(1.8, 0.3)
    assert drive.telemetry[-1][4:6] == pytest.approx([25, 70], abs=0.1)
    lines = drive.lines + drive.go(1.5, 0.3).lines
    edges = [line.split(",") for line in lines if line.startswith("EDG")]
    assert [(side, float(y_cm), kind) for side, y_cm, kind in edges] == [
        ("EDG0:0.0", pytest.approx(40.15, abs=0.2), "FACE"),
        ("EDG0:0.0", pytest.approx(70.15, abs=0.2), "OPEN"),
    ]


def test_battery_sags_under_load():
    drive = Drive(REAL)
    assert drive.telemetry[-1][6] == pytest.approx(12_000, abs=10)
    assert 11_500 < drive.go(2, 0.7).telemetry[-1][6] < 11_800


def test_each_touch_counts_once_and_stops_the_car():
    drive = Drive(blocks=[box(0.5, -0.05, 0.6, 0.05)]).go(3, 0.75)
    assert (drive.world.contacts, drive.world.speed_mps) == (1, 0)
    assert drive.world.pose.x == pytest.approx(0.5 - MINI.nose_m, abs=1e-4)
    assert drive.go(1, -0.2).go(2, 0.3).world.contacts == 2


@pytest.mark.parametrize(("gap_m", "contacts"), [(0.002, 0), (-0.002, 1)])
def test_contact_uses_the_oriented_body(gap_m, contacts):
    start = Pose(0, 0, math.pi / 4)
    x, y = start.to_parent(0.6, 0.1 + gap_m)
    assert (
        Drive(blocks=[box(x - 0.1, y, x, y + 0.1)], start=start).go(4, 0.3).world.contacts
        == contacts
    )


def test_car_put_down_on_a_block_has_touched_it_and_can_leave():
    drive = Drive(blocks=[box(0.17, -1, 0.3, 1)]).go(1, 0.2)
    assert (drive.world.contacts, drive.world.pose.x) == (1, pytest.approx(0, abs=1e-6))
    assert drive.go(2, -0.2).world.pose.x < -0.2


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(-0.75, 0.75), st.floats(-4, 4)), min_size=1, max_size=5))
def test_car_never_leaves_a_pen_of_thin_walls(moves):
    walls = [box(-1, -0.41, 1, -0.4), box(-1, 0.4, 1, 0.41)]
    walls += [box(-0.41, -1, -0.4, 1), box(0.4, -1, 0.41, 1)]
    drive = Drive(REAL, walls)
    for speed_mps, curvature in moves:
        drive.go(1.5, speed_mps, curvature)
        assert all(max(map(abs, corner)) < 0.4 + 1e-9 for corner in MINI.corners(drive.world.pose))


def test_one_seed_gives_one_run():
    def run(seed):
        drive = Drive(REAL, [box(0.5, 0.6, 0.8, 0.7)], seed=seed).go(3, 0.4, 1)
        return drive.lines, drive.world.pose

    assert run(7) == run(7)
    assert run(7) != run(8)
