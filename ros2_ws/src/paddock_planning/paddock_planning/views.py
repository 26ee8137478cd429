"""Where the car may stand to read a face."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena import CELL_M, Arena, Face
from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.plan import View
from paddock_core.settings.vehicle import Vehicle

_Floats = NDArray[np.float64]
_BEST_RANGE_M = 0.20
_SAME_M = 0.08
_SAME_RAD = math.radians(30)
_TURN_M = 0.28
"""Weighs a radian against a metre when views are spread out."""


@dataclass(frozen=True, slots=True)
class ViewLimits:
    """Bounds on the camera's place. `seen_m` of the face, each side of its centre, is in sight."""

    near_m: float
    far_m: float
    off_normal_deg: float
    off_axis_deg: float
    seen_m: float


LEGAL = ViewLimits(0.15, 0.40, 35.0, 20.0, 0.0)
ROOMY = ViewLimits(0.18, 0.36, 30.0, 12.0, 0.045)
"""A car that misses such a view by two centimetres and a few degrees still has a legal one."""


def is_view(arena: Arena, view: View, vehicle: Vehicle, limits: ViewLimits = LEGAL) -> bool:
    """Whether the camera sees the face from the view's pose."""
    face = arena.obstacle(view.obstacle).face_pose(view.face)
    camera = vehicle.camera_pose(view.pose)
    out_m, aside_m = face.to_local(*camera.point)
    ahead_m, left_m = camera.to_local(*face.point)
    return (
        limits.near_m <= camera.distance_to(face) <= limits.far_m
        and abs(math.atan2(aside_m, out_m)) <= math.radians(limits.off_normal_deg)
        and abs(math.atan2(left_m, ahead_m)) <= math.radians(limits.off_axis_deg)
        and bool(_in_sight(arena, face, np.array([camera.point]), limits)[0])
    )


def candidate_views(
    arena: Arena, obstacle: int, face: Face, vehicle: Vehicle, limits: ViewLimits = ROOMY
) -> list[View]:
    """Views with the face in sight, whether or not the car fits there.

    Head-on at 0.20 m leads. Each later one is as unlike those before it as it can be.
    """
    places = candidate_places(arena, obstacle, face, vehicle, limits)
    return [View(obstacle, face, Pose(*place)) for place in places.tolist()]


def candidate_places(
    arena: Arena,
    obstacle: int,
    face: Face,
    vehicle: Vehicle,
    limits: ViewLimits,
    head_on_only: bool = False,
) -> _Floats:
    """The poses of `candidate_views`, as rows of x, y and yaw."""
    origin = arena.obstacle(obstacle).face_pose(face)
    out_m, aside_m, yaw = _pattern(limits)[: 1 if head_on_only else None].T
    cos, sin = math.cos(origin.yaw), math.sin(origin.yaw)
    x, y = origin.x + cos * out_m - sin * aside_m, origin.y + sin * out_m + cos * aside_m
    yaw = (yaw + origin.yaw + math.pi) % math.tau - math.pi
    back_m = vehicle.camera_ahead_m
    places = np.column_stack([x - back_m * np.cos(yaw), y - back_m * np.sin(yaw), yaw])
    return places[_in_sight(arena, origin, np.column_stack([x, y]), limits)]


def nearly_same(one: View, other: View, vehicle: Vehicle) -> bool:
    """Whether two views give much the same picture of one face."""
    return (
        (one.obstacle, one.face) == (other.obstacle, other.face)
        and vehicle.camera_pose(one.pose).distance_to(vehicle.camera_pose(other.pose)) < _SAME_M
        and abs(wrap_angle(one.pose.yaw - other.pose.yaw)) < _SAME_RAD
    )


@cache
def _pattern(limits: ViewLimits) -> _Floats:
    """Camera poses in the face's frame."""
    ranges_m = np.linspace(limits.near_m + 0.005, limits.far_m - 0.005, 7)
    slants = np.radians(np.linspace(-1, 1, 9) * (limits.off_normal_deg - 0.5))
    squints = np.radians(np.linspace(-1, 1, 5) * (limits.off_axis_deg - 0.5))
    range_m, slant, squint = (axis.ravel() for axis in np.meshgrid(ranges_m, slants, squints))
    grid = np.column_stack([range_m * np.cos(slant), range_m * np.sin(slant), slant + squint])
    poses = np.vstack([(_BEST_RANGE_M, 0.0, 0.0), grid])

    scaled = poses * (1, 1, _TURN_M)
    order, apart = [0], np.full(len(poses), np.inf)
    while len(order) < len(poses):
        # Rounded, so that mirror images tie on every machine and the first one wins.
        apart = np.minimum(apart, np.linalg.norm(scaled - scaled[order[-1]], axis=1).round(9))
        order.append(int(apart.argmax()))
    poses[:, 2] += math.pi
    return poses[order]


def _in_sight(arena: Arena, face: Pose, cameras: _Floats, limits: ViewLimits) -> NDArray[np.bool_]:
    reach_m = limits.far_m + CELL_M
    clear = np.ones(len(cameras), np.bool_)
    for block in arena.obstacles:
        out_m, aside_m = face.to_local(*block.centre)
        if 0 < out_m < reach_m and abs(aside_m) < reach_m:
            for along_m in {-limits.seen_m, 0.0, limits.seen_m}:
                clear &= ~_crosses(block.centre, face.to_parent(0.0, along_m), cameras)
    return clear


def _crosses(centre: Point, target: Point, cameras: _Floats) -> NDArray[np.bool_]:
    """Whether the line from the target to each camera meets a block."""
    half_m = CELL_M / 2
    half_x, half_y = (cameras - target).T / 2
    to_x, to_y = target[0] + half_x - centre[0], target[1] + half_y - centre[1]
    crosses: NDArray[np.bool_] = (
        (abs(to_x) < half_m + abs(half_x))
        & (abs(to_y) < half_m + abs(half_y))
        & (abs(to_x * half_y - to_y * half_x) < half_m * (abs(half_x) + abs(half_y)))
    )
    return crosses
