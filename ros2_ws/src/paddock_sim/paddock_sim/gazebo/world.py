"""The firmware in a car that Gazebo moves. Lag, servo and sensor noise are the other backends'."""

import math
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np

from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.vision import Frame
from paddock_sim._firmware import ffi, lib
from paddock_sim.gazebo import scene
from paddock_sim.gazebo.model import DRIVE_KG, GYRO_GAIN, MASS_KG, WHEEL_KG, car_model
from paddock_sim.gazebo.server import GazeboServer, Report
from paddock_sim.rough import NOT_IN_GAZEBO, applied_truth
from paddock_sim.vehicle.faults import FaultyWorld
from paddock_sim.vehicle.world import RESERVE, STEP_S

_MOVING_KG = MASS_KG + 2 * DRIVE_KG + WHEEL_KG
_SETTLING_STEPS = 50


class GazeboWorld(FaultyWorld):
    """Call `open` before the first step. While Gazebo is paused, time goes on and nothing moves."""

    def __init__(
        self, settings: Settings, blocks: Sequence[Block], start: Pose, camera: bool
    ) -> None:
        if settings.faults.push_at_s >= 0:
            raise InputError("faults.push_at_s works only in the backends `fast` and `ros`")
        applied_truth(settings, NOT_IN_GAZEBO)
        super().__init__(settings, blocks, start)
        self._settings, self._scene, self._camera = settings, blocks, camera
        self._sensors.gyro_scale = GYRO_GAIN
        self._ranges = ffi.new("sim_ranges *", (math.inf, (math.inf, math.inf)))
        self._radius_m = settings.vehicle.wheel_diameter_m / 2
        self.paused = False
        self.frame: Frame | None = None  # the newest, with Gazebo's stamp in this world's time

    def open(self, cleanup: ExitStack) -> None:
        settings = self._settings
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="paddock-gazebo-")))
        car = car_model(settings, self.car, self.pose, self._camera)
        file = scene.write_world(folder, car, self._scene, settings.sim.seed, settings.sim.gui)
        self.server = GazeboServer(file, cleanup, settings.sim.gui)
        silent = {sensor.attrib["name"] for sensor in car.iter("sensor")}
        standing, report = ([self._brake()] * 2, (0.0, 0.0)), None
        for _ in range(_SETTLING_STEPS):
            while (report := self.server.step(standing)) is None:
                pass
            silent -= report.sensors.keys()
        if not (report and report.wheel_angles_rad):
            self.server.fail("Gazebo's physics did not start")
        if silent:
            self.server.fail(f"Gazebo's sensors did not start ({', '.join(sorted(silent))})")
        self.server.check_plugins()

    def _move(self) -> None:
        chassis, firmware = self._chassis, self._firmware
        command = lib.sim_chassis_actuate(chassis, firmware.outputs)
        motors = self._motors(*command.duty) if command.driven else [self._brake()] * 2
        report = self.server.step((motors, self._steering(chassis.curvature)))
        self.paused = report is None
        if report is None:
            chassis.speed_mps = chassis.yaw_rad_s = 0.0
        else:
            self._take(report)
        lib.sim_chassis_count_contacts(chassis)
        lib.sim_sensors_sample(self._sensors, chassis, self._ranges, firmware.inputs)

    def _take(self, report: Report) -> None:
        chassis, sensors = self._chassis, report.sensors
        chassis.pose.x, chassis.pose.y, chassis.pose.yaw = report.place
        # Wheels that hold the car creep by less than this, which a real gearbox would not.
        chassis.speed_mps = round(report.speed_mps, 4)
        chassis.rolled_m = [angle * self._radius_m for angle in report.wheel_angles_rad]
        if "gyro" in sensors:
            chassis.yaw_rad_s = sensors["gyro"][1]
        for index, name in enumerate(("ir_left", "ir_right")):
            if name in sensors:
                self._ranges.ir_m[index] = max(sensors[name][1][0], 0.0)
        if "echo" in sensors:
            self._ranges.echo_m = nearest_echo_m(sensors["echo"][1], self._settings)
        if "camera" in sensors:
            (stamp_s, pixels), lens = sensors["camera"], self._settings.camera
            image = np.frombuffer(pixels, np.uint8).reshape(*lens.upright_size[::-1], 3)
            self.frame = Frame(self.time_s + stamp_s - report.time_s, image[:, :, ::-1].copy())

    def _motors(self, left: float, right: float) -> list[tuple[float, float, float, float]]:
        """Brushed motors, whose torque falls with speed, behind a current limit."""
        vehicle, true_radius_m = self._settings.vehicle, self._radius_m * self.car.wheel_scale
        free_rad_s = self.car.free_speed_mps / true_radius_m
        response_s = max(self._settings.world.motor_response_s, 4 * STEP_S)
        stiffness = _MOVING_KG * self._radius_m**2 / (2 * response_s)
        friction = stiffness * self.car.friction_mps / true_radius_m
        aim_mps = (left + right) / 2 * self.car.free_speed_mps
        slowing = (aim_mps - self.speed_mps) * self.speed_mps < 0
        most = self._torque(vehicle.brake_mps2 if slowing else vehicle.accel_mps2)
        return [(duty * free_rad_s, stiffness, most, friction) for duty in (left, right)]

    def _brake(self) -> tuple[float, float, float, float]:
        # As stiff as a wheel in the air can be at this step without oscillating.
        stiffness = DRIVE_KG * self._radius_m**2 / scene.STEP_S
        return 0.0, stiffness, self._torque(self._settings.vehicle.brake_mps2), 0.0

    def _torque(self, accel_mps2: float) -> float:
        return _MOVING_KG * accel_mps2 * RESERVE * self._radius_m / 2

    def _steering(self, curvature: float) -> list[float]:
        """Ackermann's linkage: both front wheels are square to one centre."""
        vehicle = self._settings.vehicle
        return [
            math.atan2(vehicle.wheelbase_m * curvature, 1 - sign * curvature * vehicle.track_m / 2)
            for sign in (1, -1)
        ]


def nearest_echo_m(ranges_m: Sequence[float], settings: Settings) -> float:
    """From a fan of rays across the cone. Two neighbours give the slant of a face."""
    half_rad = math.radians(settings.vehicle.ultrasonic_cone_deg / 2)
    limit_rad = math.radians(settings.world.echo_limit_deg or 180)
    bearings = np.linspace(-half_rad, half_rad, len(ranges_m))
    hits = [
        (max(range_m, 0.0), range_m * math.cos(bearing), range_m * math.sin(bearing))
        for range_m, bearing in zip(ranges_m, bearings, strict=True)
    ]
    heard = [
        min(one[0], other[0])
        for one, other in pairwise(hits)
        if math.isfinite(one[0] + other[0])
        and abs(math.atan2(other[1] - one[1], other[2] - one[2])) <= limit_rad
    ]
    return min(heard, default=math.inf)
