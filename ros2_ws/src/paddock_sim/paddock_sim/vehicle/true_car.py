"""The physical car: what `truth` sets, and for the rest what the car believes, slightly flawed."""

import math
import random
from dataclasses import dataclass, replace

from paddock_core.camera_mount import CameraMount
from paddock_core.errors import InputError
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.settings.declare import AUTO, AutoNumber, set_or
from paddock_core.settings.simulation import (
    RATED_V,
    USUAL_LAG_S,
    USUAL_SERVO_RESPONSE_S,
    WorldSettings,
)
from paddock_sim.rough import drawn
from paddock_sim.vehicle.firmware import FirmwareConfig


class Flaws:
    """The ways in which one simulated car differs from its profile, drawn from a seed."""

    def __init__(self, settings: WorldSettings, seed: int) -> None:
        """Every flaw takes its draw even when it is off, so a setting changes only its own."""
        # Named, so that the draws are unrelated to what else a run makes of the same seed.
        rng = random.Random(f"car {seed}")

        def up_to(limit: float) -> float:
            return limit * rng.uniform(-1, 1)

        offset_m = settings.start_error_m * math.sqrt(rng.random())
        bearing = up_to(math.pi)
        self.motor_gain = 1 + up_to(settings.motor_gain_error)
        self.yaw_gain = 1 + up_to(settings.yaw_gain_error)
        self.wheel_gain = 1 + up_to(settings.wheel_size_error)
        self.gyro_bias_rad_s = math.radians(up_to(settings.gyro_bias_deg_s))
        self.gyro_drift_rad_s = math.radians(up_to(settings.gyro_drift_deg_s))
        turn_rad = math.radians(up_to(settings.start_error_deg))
        self.start_offset = Pose(
            offset_m * math.cos(bearing), offset_m * math.sin(bearing), turn_rad
        )
        self.noise_seed = rng.getrandbits(64)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrueCar:
    """Pairs are left, right."""

    flaws: Flaws
    board: FirmwareConfig
    """What its firmware was flashed with."""
    gyro_scale: float
    wheel_scale: float
    trim_rad: float
    backlash_rad: float
    radii_m: tuple[float, float]
    yaw_gains: tuple[float, float]
    """The small flaw, by which a side's curvature differs from that of its radius."""
    slip_rad: float
    steer_time_s: float
    servo_response_s: float
    command_lag_s: float
    free_speed_mps: float
    """Over the ground, at full duty, on this battery and these wheels."""
    friction_mps: float
    """The part of that speed which friction takes."""
    battery_v: float

    @staticmethod
    def of(settings: Settings) -> "TrueCar":
        settings = drawn(settings)
        truth, vehicle, world = settings.truth, settings.vehicle, settings.world
        flaws, board = Flaws(world, settings.sim.seed), _flashed(settings)
        wheel_scale = set_or(truth.wheel_scale, vehicle.wheel_scale * flaws.wheel_gain)
        rated_mps = set_or(truth.free_speed_mps, board.free_speed_mps * flaws.motor_gain)
        free_mps = rated_mps * wheel_scale * (set_or(truth.battery_v, RATED_V) / RATED_V)
        friction_mps = board.free_speed_mps * board.friction_duty
        radii = truth.left_radius_m, truth.right_radius_m
        left_gain, right_gain = (flaws.yaw_gain if radius == AUTO else 1.0 for radius in radii)
        car = TrueCar(
            flaws=flaws,
            board=board,
            gyro_scale=set_or(truth.gyro_scale, vehicle.gyro_scale),
            wheel_scale=wheel_scale,
            trim_rad=math.radians(set_or(truth.steer_trim_deg, vehicle.steer_trim_deg)),
            backlash_rad=math.radians(set_or(truth.backlash_deg, vehicle.backlash_deg)),
            radii_m=(set_or(radii[0], vehicle.radii_m[0]), set_or(radii[1], vehicle.radii_m[1])),
            yaw_gains=(left_gain, right_gain),
            slip_rad=math.radians(set_or(truth.slip_deg, vehicle.slip_deg)),
            steer_time_s=set_or(truth.steer_time_s, vehicle.steer_time_s),
            servo_response_s=set_or(world.servo_response_s, USUAL_SERVO_RESPONSE_S),
            command_lag_s=set_or(world.command_lag_s, USUAL_LAG_S),
            free_speed_mps=free_mps,
            friction_mps=(
                friction_mps if truth.friction_duty == "auto" else free_mps * truth.friction_duty
            ),
            battery_v=set_or(truth.battery_v, world.battery_v),
        )
        lock_rad = math.atan(vehicle.wheelbase_m / car.radii_m[car.trim_rad < 0])
        if abs(car.trim_rad) >= lock_rad:
            raise InputError(
                f"a steer_trim_deg of {math.degrees(car.trim_rad):g}° lies past the front wheels' "
                f"full lock of {math.degrees(lock_rad):.1f}°"
            )
        return car


def pinned(settings: Settings, gazebo: bool = False) -> Settings:
    """With a number for each truth that follows a belief, so that new beliefs leave the car be.

    Gazebo takes no slip.
    """
    given, settings = settings.truth, drawn(settings)
    car, mount = TrueCar.of(settings), true_mount(settings)
    volts = set_or(settings.truth.battery_v, RATED_V) / RATED_V
    truth = replace(
        settings.truth,
        gyro_scale=car.gyro_scale,
        wheel_scale=car.wheel_scale,
        steer_trim_deg=math.degrees(car.trim_rad),
        backlash_deg=math.degrees(car.backlash_rad),
        left_radius_m=car.radii_m[0] / car.yaw_gains[0],
        right_radius_m=car.radii_m[1] / car.yaw_gains[1],
        steer_time_s=car.steer_time_s,
        slip_deg=AUTO if gazebo and given.slip_deg == AUTO else math.degrees(car.slip_rad),
        free_speed_mps=car.free_speed_mps / car.wheel_scale / volts,
        friction_duty=car.friction_mps / car.free_speed_mps,
        camera_pitch_deg=math.degrees(mount.pitch_rad),
        camera_yaw_deg=math.degrees(mount.yaw_rad),
        camera_roll_deg=math.degrees(mount.roll_rad),
        camera_left_m=mount.left_m,
    )
    return replace(settings, truth=truth)


def _flashed(settings: Settings) -> FirmwareConfig:
    """Motors that are not stated suit the top speed, and the firmware knows that they do."""
    config = replace(
        FirmwareConfig.of(settings.vehicle), friction_duty=settings.board.friction_duty
    )
    if settings.truth.free_speed_mps == AUTO:
        return config
    return replace(config, free_speed_mps=settings.board.free_speed_mps)


def true_start(settings: Settings, nominal: Pose) -> Pose:
    """If any part of it is set, the rest is exactly nominal."""
    truth = drawn(settings).truth
    stated = truth.start_x_m, truth.start_y_m, truth.start_deg
    if stated == (AUTO,) * 3:
        return nominal.compose(Flaws(settings.world, settings.sim.seed).start_offset)
    x_m, y_m, turn_deg = (set_or(value, 0.0) for value in stated)
    return Pose(nominal.x + x_m, nominal.y + y_m, wrap_angle(nominal.yaw + math.radians(turn_deg)))


def true_mount(settings: Settings) -> CameraMount:
    truth, stated = drawn(settings).truth, CameraMount.of(settings)

    def angle(true_deg: AutoNumber, stated_rad: float) -> float:
        return stated_rad if true_deg == "auto" else math.radians(true_deg)

    return replace(
        stated,
        left_m=set_or(truth.camera_left_m, stated.left_m),
        yaw_rad=angle(truth.camera_yaw_deg, stated.yaw_rad),
        pitch_rad=angle(truth.camera_pitch_deg, stated.pitch_rad),
        roll_rad=angle(truth.camera_roll_deg, stated.roll_rad),
    )
