"""The ways in which one simulated car differs from its profile, drawn from a seed."""

import math
import random

from paddock_core.geometry import Pose
from paddock_core.settings.simulation import WorldSettings


class Flaws:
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
