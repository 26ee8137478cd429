"""The ways in which one simulated car differs from its profile, drawn from a seed."""

import math
import random
from dataclasses import dataclass

from paddock_core.geometry import Pose
from paddock_core.settings.world import WorldSettings


@dataclass(frozen=True, slots=True)
class Flaws:
    motor_gain: float
    yaw_gain: float
    wheel_gain: float
    gyro_bias_rad_s: float
    gyro_drift_rad_s: float
    start_offset: Pose
    noise_seed: int

    @classmethod
    def draw(cls, settings: WorldSettings, seed: int) -> "Flaws":
        """Every flaw takes its draw even when it is off, so a setting changes only its own."""
        # Named, so that the draws are unrelated to what else a run makes of the same seed.
        rng = random.Random(f"car {seed}")

        def up_to(limit: float) -> float:
            return limit * rng.uniform(-1, 1)

        offset_m = settings.start_error_m * math.sqrt(rng.random())
        bearing = up_to(math.pi)
        return cls(
            motor_gain=1 + up_to(settings.motor_gain_error),
            yaw_gain=1 + up_to(settings.yaw_gain_error),
            wheel_gain=1 + up_to(settings.wheel_size_error),
            gyro_bias_rad_s=math.radians(up_to(settings.gyro_bias_deg_s)),
            gyro_drift_rad_s=math.radians(up_to(settings.gyro_drift_deg_s)),
            start_offset=Pose(
                offset_m * math.cos(bearing),
                offset_m * math.sin(bearing),
                math.radians(up_to(settings.start_error_deg)),
            ),
            noise_seed=rng.getrandbits(64),
        )
