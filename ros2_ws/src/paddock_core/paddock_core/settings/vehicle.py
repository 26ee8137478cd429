"""The vehicle's profile and kinematics. The defaults are the reference car, `mini`."""

import math
from dataclasses import dataclass, replace

from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose
from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class Vehicle:
    length_m: float = setting(0.21, "Length of the body.", "m", (0.05, 10))
    width_m: float = setting(0.20, "Width of the body.", "m", (0.05, 5))
    tail_m: float = setting(0.03, "From the tail to the rear axle.", "m", (0, 5))
    wheelbase_m: float = setting(0.143, "Between the axles.", "m", (0.03, 8))
    track_m: float = setting(0.150, "Between the rear wheels.", "m", (0.03, 5))
    wheel_diameter_m: float = setting(0.065, "Diameter of a driven wheel.", "m", (0.01, 2))
    encoder_counts: int = setting(1527, "Encoder counts in one wheel turn.", "", (8, 100_000))
    min_radius_m: float = setting(0.28, "Least turning radius, at the rear axle.", "m", (0.1, 30))
    left_radius_m: float = setting(
        0.0, "Turning radius at full left lock; 0 stands for min_radius_m.", "m", (0, 30)
    )
    right_radius_m: float = setting(0.0, "The same, at full right lock.", "m", (0, 30))
    steer_trim_deg: float = setting(
        0.0, "The front wheels point this far left with the servo centred.", "°", (-10, 10)
    )
    backlash_deg: float = setting(0.0, "The front wheels' free play.", "°", (0, 10))
    slip_deg: float = setting(0.0, "The rear axle's slip angle at 1 m/s² sideways.", "°", (0, 10))
    gyro_scale: float = setting(1.0, "The gyro's reading over the true turn.", "", (0.9, 1.1))
    wheel_scale: float = setting(
        1.0, "The wheels' true diameter over wheel_diameter_m.", "", (0.85, 1.15)
    )
    command_radius_m: float = setting(
        0.25, "The radius that the firmware takes for full lock.", "m", (0.1, 30)
    )
    top_speed_mps: float = setting(0.75, "Top speed on a straight.", "m/s", (0.1, 30))
    lock_speed_mps: float = setting(0.35, "Top speed at full lock.", "m/s", (0.05, 30))
    steer_time_s: float = setting(0.4, "Steering from centre to lock.", "s", (0.01, 10))
    accel_mps2: float = setting(1.0, "Speeding up.", "m/s²", (0.05, 10))
    brake_mps2: float = setting(1.5, "Braking.", "m/s²", (0.05, 10))
    lateral_mps2: float = setting(1.0, "Most sideways acceleration.", "m/s²", (0.05, 10))
    camera_ahead_m: float = setting(0.18, "From the rear axle to the camera.", "m", (-5, 10))
    camera_height_m: float = setting(0.10, "From the floor to the camera.", "m", (0.01, 5))
    ultrasonic_cone_deg: float = setting(15.0, "Whole width of the sound cone.", "°", (1, 90))
    ir_ahead_m: float = setting(0.10, "From the rear axle to the side IR sensors.", "m", (-5, 10))

    @property
    def nose_m(self) -> float:
        """From the rear axle to the front bumper, where the ultrasonic sensor sits."""
        return self.length_m - self.tail_m

    @property
    def max_curvature(self) -> float:
        return 1 / self.min_radius_m

    @property
    def lock_rad(self) -> float:
        """The steering angle of the least radius."""
        return math.atan(self.wheelbase_m / self.min_radius_m)

    @property
    def radii_m(self) -> tuple[float, float]:
        """At full left lock, and at full right lock."""
        return self.left_radius_m or self.min_radius_m, self.right_radius_m or self.min_radius_m

    def with_true_steering(self) -> "Vehicle":
        """The same vehicle, with no error of its steering stated."""
        return replace(
            self, left_radius_m=0.0, right_radius_m=0.0, steer_trim_deg=0.0, backlash_deg=0.0
        )

    def check(self) -> None:
        """Refuses values that contradict each other."""
        if self.tail_m >= self.length_m:
            raise InputError("vehicle.tail_m must be less than vehicle.length_m")
        if self.lock_speed_mps > self.top_speed_mps:
            raise InputError("vehicle.lock_speed_mps must not be above vehicle.top_speed_mps")
        for side, radius_m in zip(("left", "right"), self.radii_m, strict=True):
            if radius_m > self.min_radius_m:
                raise InputError(
                    f"vehicle.min_radius_m is {self.min_radius_m:g}, which is tighter than the "
                    f"car can turn: vehicle.{side}_radius_m is {radius_m:g}; use the wider radius"
                )
            if radius_m < self.min_radius_m / 2:
                raise InputError(
                    f"vehicle.{side}_radius_m is {radius_m:g}, under half of "
                    f"vehicle.min_radius_m; give it in metres, or 0 if it is not measured"
                )
        if abs(math.radians(self.steer_trim_deg)) >= self.lock_rad:
            raise InputError(
                f"vehicle.steer_trim_deg is {self.steer_trim_deg:g}, but full lock is only "
                f"{math.degrees(self.lock_rad):.1f}°"
            )

    def speed_limit_mps(self, curvature: float) -> float:
        """Top speed in a turn: it falls to the lock speed, and bounds sideways acceleration."""
        bend = abs(curvature)
        slowing = (self.top_speed_mps / self.lock_speed_mps - 1) * bend * self.min_radius_m
        speed_mps = self.top_speed_mps / (1 + slowing)
        return min(speed_mps, float((self.lateral_mps2 / bend) ** 0.5)) if bend else speed_mps

    def corners(self, pose: Pose) -> list[Point]:
        """The body's outline, anticlockwise from the front left."""
        side_m = self.width_m / 2
        return [
            pose.to_parent(self.nose_m, side_m),
            pose.to_parent(-self.tail_m, side_m),
            pose.to_parent(-self.tail_m, -side_m),
            pose.to_parent(self.nose_m, -side_m),
        ]
