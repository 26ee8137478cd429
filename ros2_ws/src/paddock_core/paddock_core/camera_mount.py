"""Where the camera sits on the car, and which way it looks."""

import math
from dataclasses import dataclass

from paddock_core.geometry import Pose
from paddock_core.settings import Settings


@dataclass(frozen=True, slots=True, kw_only=True)
class CameraMount:
    """From the ground under the rear axle.

    The camera is turned to the left by its yaw, then up by its pitch, and last about its own axis
    by its roll, which lifts its left side.
    """

    ahead_m: float
    height_m: float
    left_m: float = 0.0
    yaw_rad: float = 0.0
    pitch_rad: float = 0.0
    roll_rad: float = 0.0

    @staticmethod
    def of(settings: Settings) -> "CameraMount":
        """As `robot.yaml` states it."""
        camera, vehicle = settings.camera, settings.vehicle
        return CameraMount(
            ahead_m=vehicle.camera_ahead_m,
            height_m=vehicle.camera_height_m,
            left_m=camera.left_m,
            yaw_rad=math.radians(camera.yaw_deg),
            pitch_rad=math.radians(camera.tilt_deg),
            roll_rad=math.radians(camera.roll_deg),
        )

    def in_plan(self, car: Pose) -> Pose:
        """The camera's place and heading, seen from above."""
        return car.compose(Pose(self.ahead_m, self.left_m, self.yaw_rad))
