"""The firmware in a physical car among blocks, with no I/O and no clock."""

import math
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.simulation import WorldSettings
from paddock_core.settings.vehicle import Vehicle
from paddock_sim._firmware import ffi, lib
from paddock_sim.vehicle.firmware import BYTE_S, TICK_S, Firmware
from paddock_sim.vehicle.true_car import TrueCar, true_start

if TYPE_CHECKING:
    from paddock_sim._firmware import Chassis

STEP_S = TICK_S
REBOOT_STEPS = 15
PUSH_STEPS = 40
# A profile's acceleration and braking are promises, so the car itself can do a little more.
RESERVE = 1.25


class World:
    """Bytes go in and come out as on the UART; everything else here is ground truth."""

    STEP_S = STEP_S

    def __init__(self, settings: Settings, blocks: Sequence[Block], start: Pose) -> None:
        self.car = car = TrueCar.of(settings)
        self._firmware, pose = Firmware(car.board), true_start(settings, start)
        self._chassis: Chassis = ffi.new(
            "sim_chassis *",
            {
                "build": _build_fields(settings.vehicle, settings.world, car),
                "pose": (pose.x, pose.y, pose.yaw),
            },
        )
        self.place_blocks(blocks)
        self._sensors = ffi.new(
            "sim_sensors *", _sensor_fields(settings.vehicle, settings.world, car)
        )
        self.time_s = 0.0
        self._steps = 0
        self._silent_steps = 0
        self._shoves: list[tuple[float, float]] = []
        self._arrivals: deque[tuple[float, int]] = deque()
        self._line_free_s = 0.0

    def place_blocks(self, blocks: Sequence[Block]) -> None:
        """They take the place of all that stood before."""
        # The chassis only points at the blocks, so this reference is what keeps them alive.
        self._blocks = ffi.new("sim_block[]", [(*b.bounds, b.turn_rad) for b in blocks])
        self._chassis.scene = (self._blocks, len(blocks))

    @property
    def pose(self) -> Pose:
        """Of the rear axle."""
        pose = self._chassis.pose
        return Pose(pose.x, pose.y, pose.yaw)

    @property
    def speed_mps(self) -> float:
        return self._chassis.speed_mps

    @property
    def braking(self) -> bool:
        return self._firmware.outputs.brake

    @property
    def contacts(self) -> int:
        """Separate touches of the body on a block. One ends when the body is 5 mm clear."""
        return self._chassis.contacts

    @property
    def unsent_bytes(self) -> int:
        """Written, but not yet through the UART."""
        return len(self._arrivals)

    def write(self, data: bytes, at_s: float | None = None) -> None:
        """Start sending to the board now, or at a later `at_s`, behind any earlier bytes."""
        arrival_s = max(self.time_s, self._line_free_s, at_s or 0.0)
        for byte in data:
            arrival_s += BYTE_S
            self._arrivals.append((arrival_s, byte))
            self._line_free_s = arrival_s

    def step(self) -> bytes:
        """Advance one tick, and return what the board sent."""
        self._steps += 1
        self.time_s = self._steps * STEP_S
        firmware, arrivals = self._firmware, self._arrivals
        while arrivals and arrivals[0][0] <= self.time_s:
            arrival_s, byte = arrivals.popleft()
            if not self._silent_steps:
                firmware.receive(byte, arrival_s)
        self._move()
        if self._silent_steps:
            self._silent_steps -= 1
            if self._silent_steps:
                return b""
            firmware.boot()
        firmware.tick()
        return firmware.transmit()

    def _move(self) -> None:
        """From the firmware's outputs to its next inputs."""
        lib.sim_chassis_step(self._chassis, self._firmware.outputs)
        if self._shoves:
            self._shove(*self._shoves.pop())
        lib.sim_sensors_read(self._sensors, self._chassis, self._firmware.inputs)

    def push(self, left_m: float, turn_rad: float) -> None:
        """Slide and turn the car over the next 0.4 s. The gyro notices; the encoders do not."""
        self._shoves = [(left_m / PUSH_STEPS, turn_rad / PUSH_STEPS)] * PUSH_STEPS

    def _shove(self, left_m: float, turn_rad: float) -> None:
        pose = self._chassis.pose
        pose.x, pose.y = self.pose.to_parent(0.0, left_m)
        pose.yaw += turn_rad
        self._chassis.yaw_rad_s += turn_rad / STEP_S

    def set_battery(self, voltage_v: float) -> None:
        """At rest; it sags under load."""
        self._sensors.battery_counts = voltage_v * 1000 / self.car.board.battery_mv_per_count

    def reboot(self) -> None:
        """Restart the board. It is deaf and silent for 0.15 s, and its low outputs brake."""
        self._silent_steps = REBOOT_STEPS
        self._firmware.brake()


def _build_fields(vehicle: Vehicle, settings: WorldSettings, car: TrueCar) -> dict[str, object]:
    lag_steps = round(car.command_lag_s / STEP_S)
    if not 0 <= lag_steps < lib.SIM_LAG_SLOTS:
        raise InputError(f"command_lag_s of {car.command_lag_s} s cannot be simulated")
    return {
        "body": (vehicle.nose_m, vehicle.tail_m, vehicle.width_m / 2),
        "wheelbase_m": vehicle.wheelbase_m,
        "track_m": vehicle.track_m,
        "lock_rad": [math.atan(vehicle.wheelbase_m / radius_m) for radius_m in car.radii_m],
        "trim_rad": car.trim_rad,
        "backlash_rad": car.backlash_rad,
        "slip_rad": car.slip_rad,
        "steer_time_s": car.steer_time_s,
        "servo_response_s": car.servo_response_s,
        "free_speed_mps": car.free_speed_mps,
        "friction_mps": car.friction_mps,
        "motor_response_s": settings.motor_response_s,
        "accel_mps2": vehicle.accel_mps2 * RESERVE,
        "brake_mps2": vehicle.brake_mps2 * RESERVE,
        "yaw_gain": car.yaw_gains,
        "wheel_gain": car.wheel_scale,
        "lag_steps": lag_steps,
    }


def _sensor_fields(vehicle: Vehicle, settings: WorldSettings, car: TrueCar) -> dict[str, object]:
    config, flaws = car.board, car.flaws
    return {
        "metres_per_count": config.metres_per_count,
        "gyro_scale": car.gyro_scale,
        "gyro_bias_rad_s": flaws.gyro_bias_rad_s,
        "gyro_drift_rad_s": flaws.gyro_drift_rad_s,
        "gyro_noise_rad_s": math.radians(settings.gyro_noise_deg_s),
        "half_cone_rad": math.radians(vehicle.ultrasonic_cone_deg / 2),
        "off_square_rad": math.radians(settings.echo_limit_deg or 180),
        "echo_noise_m": settings.ultrasonic_noise_m,
        "spike_chance": settings.ultrasonic_spikes,
        "ir_ahead_m": vehicle.ir_ahead_m,
        "ir_noise_counts": settings.ir_noise_counts,
        "battery_counts": car.battery_v * 1000 / config.battery_mv_per_count,
        "random": flaws.noise_seed,
    }
