"""Each truth of the chassis, measured from outside: from the car's track and its telemetry."""

import math
import struct

import numpy as np
import pytest

from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_sim.vehicle.true_car import pinned
from paddock_sim.vehicle.world import STEP_S, World

WHEELBASE_M, LOCK = 0.143, 4.0
ORIGIN = Pose()
QUIET = {f"world.gyro_{flaw}_deg_s": 0 for flaw in ("bias", "drift", "noise")} | {
    "world.ultrasonic_noise_m": 0,
    "world.ultrasonic_spikes": 0,
    "world.ir_noise_counts": 0,
}
CALIBRATED = {
    "vehicle.min_radius_m": 0.33,
    "vehicle.left_radius_m": 0.24,
    "vehicle.right_radius_m": 0.33,
    "vehicle.steer_time_s": 0.25,
    "vehicle.top_speed_mps": 0.65,
    "vehicle.gyro_scale": 1.03,
    "vehicle.wheel_scale": 0.96,
    "vehicle.steer_trim_deg": -2,
    "vehicle.backlash_deg": 4,
    "vehicle.slip_deg": 3,
    "tracker.servo_response_s": 0.3,
}


def settings_of(others=None, **truth):
    changes = {f"truth.{name}": value for name, value in truth.items()}
    return changed(Settings(), QUIET | changes | (others or {}))


class Bench:
    """`track` has a row of x, y and the unwrapped heading for each step of the last manoeuvre."""

    def __init__(self, settings, blocks=(), start=ORIGIN):
        self.world = World(settings, blocks, start)
        self.go(0.2, 0)

    def go(self, seconds, speed_mps, curvature=0.0):
        order = struct.pack(
            "<chh", b"V", round(speed_mps * 1e3), round(speed_mps * curvature * 1e3)
        )
        sent, poses = b"", []
        for _ in range(round(seconds / STEP_S)):
            self.world.write(order)
            sent += self.world.step()
            poses.append(self.world.pose)
        self.track = np.array([(pose.x, pose.y, pose.yaw) for pose in poses])
        self.track[:, 2] = np.unwrap(self.track[:, 2])
        rows = [line[4:].split(",") for line in sent.decode().split() if line.startswith("TLM:")]
        self.telemetry = np.array(rows, float)
        return self

    @property
    def wheel_angles_deg(self):
        """Those that a bicycle needs for each step of the track, going forwards."""
        dx, dy, turn = np.diff(self.track, axis=0).T
        return np.degrees(np.arctan2(WHEELBASE_M * turn, np.hypot(dx, dy)))

    @property
    def speed_mps(self):
        return math.dist(self.track[-1, :2], self.track[-2, :2]) / STEP_S


@pytest.mark.parametrize("scale", [0.98, 1.02])
def test_gyro_reads_its_scale_times_the_true_turn(scale):
    bench = Bench(settings_of(gyro_scale=scale)).go(12, 0.3, LOCK)
    true_rad = bench.track[-1, 2] - bench.track[0, 2]
    assert true_rad > 10
    read_rad = -np.unwrap(np.radians(bench.telemetry[:, 2]))[-1]
    assert read_rad / true_rad == pytest.approx(scale, abs=0.002)


@pytest.mark.parametrize("scale", [0.97, 1.03])
def test_car_covers_its_wheel_scale_times_what_it_counts(scale):
    bench = Bench(settings_of(wheel_scale=scale, start_deg=0)).go(6, 0.5).go(1, 0)
    counted_m = bench.telemetry[-1, 1] / 100
    assert bench.world.pose.x / counted_m == pytest.approx(scale, abs=0.0005)


@pytest.mark.parametrize("trim_deg", [-3, 2])
def test_wheels_point_aside_by_the_trim_when_told_to_go_straight(trim_deg):
    bench = Bench(settings_of(steer_trim_deg=trim_deg, left_radius_m=0.3, right_radius_m=0.25))
    assert bench.go(2, 0.3).wheel_angles_deg[-1] == pytest.approx(trim_deg, abs=0.001)


@pytest.mark.parametrize("backlash_deg", [0, 3])
def test_straight_ahead_differs_by_the_backlash_after_a_left_and_a_right_turn(backlash_deg):
    bench = Bench(settings_of(backlash_deg=backlash_deg, left_radius_m=0.28, right_radius_m=0.28))
    left, right = (bench.go(1, 0.3, k).go(3, 0.3).wheel_angles_deg[-1] for k in (LOCK, -LOCK))
    assert (left, right) == pytest.approx((backlash_deg / 2, -backlash_deg / 2), abs=0.001)


@pytest.mark.parametrize(("trim_deg", "backlash_deg"), [(0, 0), (3, 3), (-3, 1)])
@pytest.mark.parametrize("speed_mps", [0.3, -0.3])
def test_full_lock_draws_circles_of_the_two_radii_whatever_else(trim_deg, backlash_deg, speed_mps):
    slack = {"steer_trim_deg": trim_deg, "backlash_deg": backlash_deg}
    bench = Bench(settings_of(CALIBRATED, left_radius_m=0.32, right_radius_m=0.25, **slack))
    for curvature, radius_m in ((LOCK, 0.32), (-LOCK, 0.25)):
        track = bench.go(3, speed_mps, curvature).go(8, speed_mps, curvature).track
        assert np.ptp(track[:, :2], axis=0) == pytest.approx([2 * radius_m] * 2, abs=0.0002)


def test_servo_takes_its_steer_time_from_centre_to_lock():
    bench = Bench(settings_of({"world.servo_response_s": 0}, steer_time_s=0.6)).go(1, 0.2)
    angles = bench.go(1, 0.2, LOCK).wheel_angles_deg
    swinging = (angles > 0.001) & (angles < angles[-1] - 0.001)
    assert swinging.sum() * STEP_S == pytest.approx(0.6, abs=0.015)


@pytest.mark.parametrize(("speed_mps", "curvature"), [(0.5, LOCK), (0.3, -LOCK), (-0.5, LOCK)])
def test_rear_axle_slips_outwards_in_proportion_to_its_sideways_pull(speed_mps, curvature):
    bench = Bench(settings_of(slip_deg=2)).go(3, speed_mps, curvature)
    before, after = (Pose(*row) for row in bench.track[-2:])
    ahead_m, left_m = before.towards(after, 0.5).to_local(after.x, after.y)
    pull_mps2 = bench.speed_mps * abs(after.yaw - before.yaw) / STEP_S
    outwards_deg = -math.degrees(math.atan(left_m / abs(ahead_m))) * math.copysign(1, curvature)
    assert pull_mps2 > 0.25
    assert outwards_deg == pytest.approx(2 * pull_mps2, rel=0.02)


def flat_out_mps(**truth):
    """Asked for far more than it can do, the firmware holds 1580 / 1600 of full duty."""
    plain = {"free_speed_mps": 1.0, "friction_duty": 0, "battery_v": 12, "wheel_scale": 1}
    settings = settings_of({"vehicle.top_speed_mps": 3}, **plain | truth)
    return Bench(settings).go(4, 3).speed_mps


def test_free_speed_is_that_of_full_duty():
    assert flat_out_mps(free_speed_mps=0.9) == pytest.approx(0.9 * 1580 / 1600, rel=1e-3)


@pytest.mark.parametrize("duty", [0.03, 0.17])
def test_friction_takes_its_share_of_the_duty(duty):
    assert flat_out_mps() - flat_out_mps(friction_duty=duty) == pytest.approx(duty, abs=1e-3)


def test_firmware_keeps_its_own_belief_of_the_friction():
    def first_metres(flashed):
        settings = settings_of({"board.friction_duty": flashed}, friction_duty=0.17, start_x_m=0)
        return Bench(settings).go(0.4, 0.03).world.pose.x

    assert first_metres(0.03) == 0
    assert first_metres(0.17) > 0.003


@pytest.mark.parametrize("volts", [11.1, 12.6])
def test_battery_scales_the_motors_and_is_what_the_board_reads(volts):
    assert flat_out_mps(battery_v=volts) / flat_out_mps() == pytest.approx(volts / 12, rel=1e-3)
    assert Bench(settings_of(battery_v=volts)).telemetry[-1, 6] == pytest.approx(volts * 1e3, abs=9)


@pytest.mark.parametrize(
    ("truth", "wanted"),
    [
        ({"start_x_m": 0.02}, (1.02, 2, 90)),
        ({"start_y_m": -0.015}, (1, 1.985, 90)),
        ({"start_deg": 5}, (1, 2, 95)),
    ],
)
def test_start_is_off_in_the_arenas_frame_by_exactly_what_is_set(truth, wanted):
    pose = Bench(settings_of(**truth), start=Pose(1, 2, math.pi / 2)).world.pose
    assert (pose.x, pose.y, math.degrees(pose.yaw)) == pytest.approx(wanted)


def test_turned_block_gives_the_echo_the_side_range_and_the_touch_of_its_true_faces():
    turn_rad = math.radians(20)
    ahead = Block((1.0, -0.3, 1.1, 0.3), 0.15, turn_rad=turn_rad)
    beside = Block((-0.4, 0.4, 0.2, 0.5), 0.15, turn_rad=turn_rad)
    bench = Bench(settings_of(start_x_m=0), [ahead, beside])
    face_x, edge_rad = 1.05 - 0.05 / math.cos(turn_rad), math.radians(7.5)
    echo_m = (face_x - 0.18) * math.cos(turn_rad) / math.cos(turn_rad - edge_rad)
    side_m = 0.45 - 0.05 / math.cos(turn_rad) + 0.2 * math.tan(turn_rad) - 0.1
    assert bench.telemetry[-1, 3:5] / 100 == pytest.approx([echo_m, side_m], abs=0.002)
    world = bench.go(4, 0.3).world
    assert world.contacts == 1
    assert world.pose.x + 0.18 == pytest.approx(face_x - 0.1 * math.tan(turn_rad), abs=2e-4)


def slalom(settings):
    bench = Bench(settings)
    moves = (0.5, 0), (0.3, LOCK), (0.4, -1), (-0.3, -LOCK)
    return np.vstack([bench.go(1.5, *move).track for move in moves])


def test_what_is_not_set_is_as_the_car_believes():
    beliefs = {name: value for name, value in CALIBRATED.items() if name.startswith("vehicle.")}
    flawless = {"world.yaw_gain_error": 0, "world.wheel_size_error": 0}
    same = {
        name[8:]: value for name, value in beliefs.items() if hasattr(Settings().truth, name[8:])
    }
    believed = slalom(settings_of(beliefs | flawless))
    assert believed == pytest.approx(slalom(settings_of({"vehicle.top_speed_mps": 0.65}, **same)))
    assert believed != pytest.approx(slalom(settings_of(flawless)), abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_calibration_changes_neither_a_rough_car_nor_a_pinned_one(seed):
    rough = settings_of({"sim.world": "rough", "sim.seed": seed})
    assert np.array_equal(slalom(rough), slalom(changed(rough, CALIBRATED)))
    usual = settings_of({"sim.seed": seed})
    assert slalom(changed(pinned(usual), CALIBRATED)) == pytest.approx(slalom(usual), abs=0.005)


def test_trim_past_the_lock_is_refused():
    with pytest.raises(InputError, match="steer_trim_deg of -9° lies past"):
        Bench(settings_of(steer_trim_deg=-9, right_radius_m=2))
