"""Where the car may stand to read a face."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, Arena, Face
from paddock_core.arena.plan import View
from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle

_Floats = NDArray[np.float64]
_BEST_RANGE_M = 0.20
_WHOLE_CARD_M = 1.1 * CARD_SIDE_M / 2
_ROW_M = 0.25
_SAME_M = 0.08
_SAME_RAD = math.radians(30)
_TURN_M = 0.28
"""Weighs a radian against a metre when views are spread out."""


@dataclass(frozen=True, slots=True)
class ViewLimits:
    """Bounds on the camera's place, and how many ranges, slants and squints are tried within them.

    `seen_m` of the face, each side of its centre, is in the frame and hidden by nothing.
    """

    near_m: float
    far_m: float
    off_normal_deg: float
    off_axis_deg: float
    seen_m: float
    grid: tuple[int, int, int]


ROOMY = ViewLimits(0.18, 0.36, 30.0, 12.0, 0.045, (7, 9, 5))
"""A car that misses such a view by two centimetres and a few degrees still has a legal one."""
FAIR = ViewLimits(0.16, 0.40, 35.0, 16.0, 0.038, (13, 15, 7))
"""The same for a centimetre: what the tracker usually keeps to."""
NARROW = ViewLimits(0.15, 0.40, 35.0, 12.0, _WHOLE_CARD_M, (13, 15, 5))
"""Only just past a block in the way, but with room for an error of heading."""
LEGAL = ViewLimits(0.15, 0.40, 35.0, 20.0, _WHOLE_CARD_M, (13, 15, 9))
TIERS = (ROOMY, FAIR, NARROW, LEGAL)
WIDE = ViewLimits(0.32, 0.40, 30.0, 5.0, 0.045, (4, 9, 3))
"""Shows the cards on both sides too, by which the cards of a row are told apart."""
ASLANT = ViewLimits(0.16, 0.40, 44.0, 16.0, 0.042, (13, 23, 5))
"""Wider than the rule for a view allows: only for a second try at a card behind a block."""


def is_view(arena: Arena, view: View, settings: Settings, limits: ViewLimits) -> bool:
    """Whether the camera sees the card from the view's pose."""
    face = arena.obstacle(view.obstacle).face_pose(view.face)
    camera = face.inverse().compose(settings.vehicle.camera_pose(view.pose))
    ahead_m, left_m = camera.to_local(0.0, 0.0)
    cameras = np.array([(camera.x, camera.y, camera.yaw)])
    return (
        limits.near_m <= math.hypot(*camera.point) <= limits.far_m
        and abs(math.atan2(camera.y, camera.x)) <= math.radians(limits.off_normal_deg)
        and abs(math.atan2(left_m, ahead_m)) <= math.radians(limits.off_axis_deg)
        and _in_frame(cameras, settings, limits).item()
        and _unhidden(arena, face, cameras, limits).item()
    )


def candidate_places(
    arena: Arena, obstacle: int, face: Face, settings: Settings, limits: ViewLimits
) -> _Floats:
    """Rear-axle poses with the card in sight, whether or not the car fits there.

    Head-on at 0.20 m leads. Each later one is as unlike those before it as it can be.
    """
    origin = arena.obstacle(obstacle).face_pose(face)
    cameras = _pattern(limits)[: 1 if settings.planner.vantages == 1 else None]
    seen = _in_frame(cameras, settings, limits) & _unhidden(arena, origin, cameras, limits)
    out_m, aside_m, yaw = cameras[seen].T
    cos, sin = math.cos(origin.yaw), math.sin(origin.yaw)
    x, y = origin.x + cos * out_m - sin * aside_m, origin.y + sin * out_m + cos * aside_m
    yaw = (yaw + origin.yaw + math.pi) % math.tau - math.pi
    back_m = settings.vehicle.camera_ahead_m
    return np.column_stack([x - back_m * np.cos(yaw), y - back_m * np.sin(yaw), yaw])


def has_lookalike(arena: Arena, obstacle: int, face: Face) -> bool:
    """Whether another symbol looks the same way from so near that it could be taken for this."""
    own = arena.obstacle(obstacle)
    return any(
        other is not own and other.face is face and math.dist(other.centre, own.centre) < _ROW_M
        for other in arena.obstacles
    )


def skims_a_block(arena: Arena, view: View, vehicle: Vehicle) -> bool:
    """Whether a block hides a part of the card from a car that misses the view a little."""
    face = arena.obstacle(view.obstacle).face_pose(view.face)
    cameras = np.array([face.to_local(*vehicle.camera_pose(view.pose).point)])
    return not _unhidden(arena, face, cameras, ASLANT).item()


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
    ranges_m = np.linspace(limits.near_m + 0.005, limits.far_m - 0.005, limits.grid[0])
    slants = np.radians(np.linspace(-1, 1, limits.grid[1]) * (limits.off_normal_deg - 0.1))
    squints = np.radians(np.linspace(-1, 1, limits.grid[2]) * (limits.off_axis_deg - 0.5))
    range_m, slant, squint = (axis.ravel() for axis in np.meshgrid(ranges_m, slants, squints))
    grid = np.column_stack([range_m * np.cos(slant), range_m * np.sin(slant), slant + squint])
    poses = np.vstack([(_BEST_RANGE_M, 0.0, 0.0), grid])

    scaled = np.ascontiguousarray((poses * (1, 1, _TURN_M)).T)
    order, apart = [0], np.full(len(poses), np.inf)
    while len(order) < len(poses):
        # Rounded, so that mirror images tie on every machine and the first one wins.
        apart = np.minimum(apart, np.square(scaled - scaled[:, order[-1], None]).sum(0).round(9))
        order.append(int(apart.argmax()))
    poses[:, 2] += math.pi
    return poses[order]


def _in_frame(cameras: _Floats, settings: Settings, limits: ViewLimits) -> NDArray[np.bool_]:
    lens, (out_m, aside_m, yaw) = settings.camera, cameras.T
    spread = math.tan(math.radians(lens.upright_across_deg / 2))
    middle_m = OBSTACLE_HEIGHT_M - CARD_SIDE_M / 2 - settings.vehicle.camera_height_m
    width_px, height_px = lens.upright_size
    # Height, as the width that would take the same share of the frame.
    tall_m = (abs(middle_m) + limits.seen_m) * width_px / height_px
    along_m = np.array([[-limits.seen_m], [limits.seen_m]]) - aside_m
    ahead_m = along_m * np.sin(yaw) - out_m * np.cos(yaw)
    left_m = along_m * np.cos(yaw) + out_m * np.sin(yaw)
    framed: NDArray[np.bool_] = (np.maximum(abs(left_m), tall_m) <= ahead_m * spread).all(axis=0)
    return framed


def _unhidden(arena: Arena, face: Pose, cameras: _Floats, limits: ViewLimits) -> NDArray[np.bool_]:
    """Blocks stand square to every face, and none is narrow enough to hide only a card's middle."""
    reach_m = limits.far_m + CELL_M
    clear = np.ones(len(cameras), np.bool_)
    for block in arena.obstacles:
        centre = out_m, aside_m = face.to_local(*block.centre)
        if CELL_M / 4 < out_m < reach_m and abs(aside_m) < reach_m:
            for along_m in (-limits.seen_m, limits.seen_m):
                clear &= ~_crosses(centre, (0.0, along_m), cameras[:, :2])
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
