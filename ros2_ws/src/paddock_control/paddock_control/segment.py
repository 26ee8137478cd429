"""One piece of a path, between cusps, with the steering and the speed planned along it."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from paddock_control.actuators import steering_of
from paddock_core.geometry import Pose, clamp
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings

_CELLS_A_WHEELBASE = 30
# The servo nears its target ever more slowly, which adds this share of its time constant.
_SERVO_TAIL = 0.15


class Segment:
    """Places are distances from the piece's start, positive in either gear."""

    def __init__(self, piece: DrivePath, settings: Settings) -> None:
        self._settings = settings
        self._arcs = piece.arcs
        self.gear = piece.arcs[0].gear
        *self._starts_m, self.length_m = accumulate(
            (abs(arc.length_m) for arc in piece.arcs), initial=0.0
        )
        self._origins = [piece.start]
        for arc in piece.arcs[:-1]:
            self._origins.append(self._origins[-1].advance(arc.length_m, arc.curvature))

        cells = math.ceil(self.length_m * _CELLS_A_WHEELBASE / settings.vehicle.wheelbase_m)
        self._places_m = np.linspace(0.0, self.length_m, cells + 1)
        curvatures, skews_rad, swing_s_per_m = self._plan_steering()
        self._curvatures: list[float] = curvatures.tolist()
        self._skews_rad: list[float] = skews_rad.tolist()
        self._speeds_mps: list[float] = self._plan_speed(swing_s_per_m).tolist()

    def pose_at(self, place_m: float) -> Pose:
        """Before the start and past the end, the first and the last arc go on."""
        index = max(bisect_right(self._starts_m, place_m) - 1, 0)
        along_m = self.gear * (place_m - self._starts_m[index])
        return self._origins[index].advance(along_m, self._arcs[index].curvature)

    def locate(self, pose: Pose, near_m: float) -> float:
        """The place abreast of `pose`. It looks only near `near_m`, so it cannot skip a loop."""
        reach_m = self._settings.vehicle.min_radius_m / 2
        for _ in range(2):
            ahead_m, _ = self.pose_at(near_m).to_local(pose.x, pose.y)
            near_m += clamp(self.gear * ahead_m, -reach_m, reach_m)
        return near_m

    def stretch(self, from_m: float, to_m: float) -> tuple[Arc, ...]:
        """The arcs from one place to another, in the other gear if that lies behind."""
        low_m, high_m = sorted((from_m, to_m))
        joints_m = [clamp(m, low_m, high_m) for m in (low_m, *self._starts_m[1:], high_m)]
        way = 1 if to_m >= from_m else -1
        return tuple(
            Arc(way * self.gear * (end_m - start_m), arc.curvature)
            for arc, (start_m, end_m) in zip(self._arcs, pairwise(joints_m), strict=True)
            if end_m > start_m
        )[::way]

    def curvature_at(self, place_m: float) -> float:
        """The path's curvature, with each step turned into a ramp that the servo can follow."""
        return self._look_up(self._curvatures, place_m)

    def skew_at(self, place_m: float) -> float:
        """How far those ramps turn the car from the path's own heading."""
        return self._look_up(self._skews_rad, place_m)

    def speed_at(self, place_m: float) -> float:
        return self._look_up(self._speeds_mps, place_m)

    def _look_up(self, table: list[float], place_m: float) -> float:
        cells = len(table) - 1
        index, share = divmod(clamp(place_m / self.length_m, 0.0, 1.0) * cells, 1)
        before = table[int(index)]
        return before + (table[int(index) + 1] - before) * share if share else before

    def _plan_steering(self) -> tuple[NDArray[np.float64], ...]:
        vehicle, tracker = self._settings.vehicle, self._settings.tracker
        places_m = self._places_m
        curvatures = np.full_like(places_m, self._arcs[0].curvature)
        skews_rad, swing_s_per_m = np.zeros_like(places_m), np.zeros_like(places_m)
        for joint_m, (before, after) in zip(self._starts_m[1:], pairwise(self._arcs), strict=True):
            step = after.curvature - before.curvature
            if abs(step) < 1e-6:
                continue
            swing = steering_of(vehicle, after.curvature) - steering_of(vehicle, before.curvature)
            swing_s = abs(swing) * (vehicle.steer_time_s + _SERVO_TAIL * tracker.servo_response_s)
            fastest_mps = max(vehicle.speed_limit_mps(arc.curvature) for arc in (before, after))
            # A ramp of length L, centred on the joint, leaves the car step·L²/24 to one side.
            ramp_m = min(math.sqrt(24 * tracker.swing_error_m / abs(step)), fastest_mps * swing_s)
            ramp_m = min(ramp_m, 2 * self.length_m)
            # What sticks out past an end is folded back in, so that the whole turn is kept.
            for centre_m, sign in ((joint_m, 1), (-joint_m, -1), (2 * self.length_m - joint_m, -1)):
                if not -ramp_m / 2 < centre_m < self.length_m + ramp_m / 2:
                    continue
                start, end = places_m.searchsorted((centre_m - ramp_m / 2, centre_m + ramp_m / 2))
                share = np.clip((places_m[start:end] - centre_m) / ramp_m + 0.5, 0, 1)
                curvatures[start:end] += sign * step * (share - (centre_m < 0))
                curvatures[end:] += sign * step * (centre_m >= 0)
                skews_rad[start:end] += (
                    self.gear * sign * step * ramp_m / 2 * np.minimum(share, 1 - share) ** 2
                )
                swing_s_per_m[start:end] += (
                    sign * math.copysign(swing_s, step) / ramp_m * (share % 1 > 0)
                )
        return curvatures, skews_rad, np.abs(swing_s_per_m)

    def _plan_speed(self, swing_s_per_m: NDArray[np.float64]) -> NDArray[np.float64]:
        vehicle, tracker = self._settings.vehicle, self._settings.tracker
        limits_mps = np.array([vehicle.speed_limit_mps(bend) for bend in self._curvatures])
        limits_mps = 1 / np.maximum(1 / limits_mps, swing_s_per_m)
        limits_mps[-1] = min(limits_mps[-1], tracker.creep_mps)
        # No place may be faster than braking allows for any later place.
        braked = 2 * tracker.brake_share * vehicle.brake_mps2 * self._places_m
        least = np.minimum.accumulate((limits_mps**2 + braked)[::-1])[::-1]
        speeds_mps: NDArray[np.float64] = np.sqrt(least - braked)
        return speeds_mps
