"""Kinematic bodies among the walls of a map's area, with what their sensors report."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.settings.declare import set_or
from paddock_core.settings.simulation import USUAL_LAG_S, USUAL_SERVO_RESPONSE_S
from paddock_core.signals import Odometry, Velocity
from paddock_core.site.floor_map import FloorMap
from paddock_planning.area.grid import outline_of
from paddock_planning.kernels.compiling import Floats
from paddock_sim.rough import RANGES, applied_truth
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.tour import physics
from paddock_sim.vehicle.receiver import with_noise
from paddock_sim.vehicle.scanner import FIRST_RAY, RAYS, STEP_RAD, as_published

STEP_S = 0.05
REACH_M = 12.0
_TOUCH_ENDS_M = 0.005


class FloorSensors:
    """What scanners and localisation make of bodies whose true poses are given."""

    def __init__(self, settings: Settings, floor: FloorMap, robots: int) -> None:
        self._site = settings.site
        rings = shapely.get_rings(shapely.get_parts(outline_of(floor.areas)))
        lines = [shapely.get_coordinates(shapely.remove_repeated_points(ring)) for ring in rings]
        walls = [np.hstack((line[:-1], line[1:])) for line in lines]
        self.edges = np.vstack((np.zeros((4 * robots, 4)), *walls))
        self._corners = np.array(settings.vehicle.corners(Pose()))
        self._rays = np.exp(1j * np.arange(RAYS) * math.tau / RAYS).view(float).reshape(-1, 2)
        self._clear_m = np.zeros(RAYS)
        self._scan_rng = random_stream(settings.sim.seed, Purpose.SCANNER)
        self._pose_rng = random_stream(settings.sim.seed, Purpose.RECEIVER)

    def place(self, poses: Floats) -> None:
        physics.outline(poses, self._corners, self.edges)

    def scan(self, robot: int, yaw: float, stamp_s: float) -> Scan:
        """Of the bodies as they were last placed."""
        ranges_m = self._scan_rng.normal(0.0, self._site.scan_noise_m, RAYS)
        first_rad = yaw + FIRST_RAY * STEP_RAD
        physics.cast(self.edges, robot, first_rad, self._rays, self._clear_m, REACH_M, ranges_m)
        return as_published(ranges_m, stamp_s, REACH_M, self._site.scan_dropout, self._scan_rng)

    def map_pose(self, truth: Pose) -> Pose:
        return with_noise(truth, self._site, self._pose_rng)


class SimulatedBattery:
    """A battery that runs down with time, and fills while its robot stands on a charger."""

    def __init__(self, settings: Settings, floor: FloorMap) -> None:
        self._settings, self._chargers = settings, floor.chargers
        self.charge_pct = settings.site.battery_pct

    def pass_time(self, span_s: float, truth: Pose, speed_mps: float) -> float:
        """Return the voltage."""
        site, fleet = self._settings.site, self._settings.fleet
        reach_m = 2 * self._settings.tour.tolerance_m
        docked = abs(speed_mps) <= fleet.standstill_mps and any(
            math.dist(charger.point, truth.point) <= reach_m for charger in self._chargers
        )
        change_pct = 100 * span_s / 60 / (site.charge_min if docked else -site.battery_min)
        self.charge_pct = clamp(self.charge_pct + change_pct, 0.0, 100.0)
        span_v = fleet.battery_full_v - fleet.battery_empty_v
        return fleet.battery_empty_v + span_v * self.charge_pct / 100


class FloorWorld:
    """Ground truth. Bodies do not push each other: a run has failed with its first contact."""

    def __init__(self, settings: Settings, floor: FloorMap, starts: Sequence[Pose]) -> None:
        truths = (name for name in RANGES if name.startswith("truth."))
        applied_truth(settings, dict.fromkeys(truths, "a floor's robots are kinematic bodies"))
        vehicle, flaws = settings.vehicle, settings.world
        lag_s = set_or(flaws.command_lag_s, USUAL_LAG_S)
        servo_s = set_or(flaws.servo_response_s, USUAL_SERVO_RESPONSE_S)
        self._wheelbase_m = vehicle.wheelbase_m
        lock_rad = vehicle.lock_rad
        servo, motor = (
            -math.expm1(-physics.TICK_S / response_s) if response_s else 1.0
            for response_s in (servo_s, flaws.motor_response_s)
        )
        self._model = physics.BodyModel(
            *(vehicle.wheelbase_m, lock_rad, lock_rad / vehicle.steer_time_s, servo, motor),
            *(vehicle.accel_mps2, vehicle.brake_mps2),
        )
        self._bodies = bodies = np.zeros((len(starts), physics.COLUMNS))
        bodies[:, :3] = [(pose.x, pose.y, pose.yaw) for pose in starts]
        errors = flaws.yaw_gain_error, flaws.wheel_size_error, math.radians(flaws.gyro_drift_deg_s)
        draws = random_stream(settings.sim.seed, Purpose.BODIES).uniform(-1, 1, (len(starts), 3))
        bodies[:, physics.YAW_GAIN :] = draws * errors + (1, 1, 0)
        self._orders = np.zeros((len(starts), round(lag_s / physics.TICK_S) + 2, 2))
        self._gaps_m, self._touching = np.zeros(len(starts)), [False] * len(starts)
        self._within_m = 2 * math.hypot(vehicle.length_m, vehicle.width_m)
        self.sensors = FloorSensors(settings, floor, len(starts))
        self.sensors.place(bodies)
        self.rows: list[list[float]] = bodies.tolist()
        self.contacts: list[tuple[float, int]] = []  # when, and which robot
        self.closest_m = self._within_m / 2
        self.time_s, self._steps = 0.0, 0

    def pose(self, robot: int) -> Pose:
        x, y, yaw = self.rows[robot][:3]
        return Pose(x, y, wrap_angle(yaw))

    def speed_mps(self, robot: int) -> float:
        return self.rows[robot][physics.SPEED]

    def odometry(self, robot: int) -> Odometry:
        speed_mps, steering, x, y, yaw, yaw_gain, wheel_size, _ = self.rows[robot][physics.SPEED :]
        yaw_rate_rps = speed_mps * yaw_gain * math.tan(steering) / self._wheelbase_m
        velocity = Velocity(speed_mps * wheel_size, yaw_rate_rps)
        return Odometry(self.time_s, Pose(x, y, wrap_angle(yaw)), velocity)

    def command(self, robot: int, velocity: Velocity) -> None:
        """As on the board, a speed of zero brakes, and leaves the steering's aim as it was."""
        self._orders[robot, -1, 0] = velocity.speed_mps
        if velocity.speed_mps:
            self._orders[robot, -1, 1] = velocity.yaw_rate_rps / velocity.speed_mps

    def step(self) -> None:
        self._steps += 1
        self.time_s = self._steps * STEP_S
        physics.drive(self._model, self._bodies, self._orders, round(STEP_S / physics.TICK_S))
        self.rows = self._bodies.tolist()
        self.sensors.place(self._bodies)
        physics.measure_gaps(self.sensors.edges, self._within_m, self._gaps_m)
        for robot, gap_m in enumerate(self._gaps_m.tolist()):
            self.closest_m = min(self.closest_m, gap_m)
            if gap_m <= 0 and not self._touching[robot]:
                self.contacts.append((self.time_s, robot))
            self._touching[robot] = gap_m <= (_TOUCH_ENDS_M if self._touching[robot] else 0.0)
