"""Where the car may stand to read a face."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Arena, Face
from paddock_core.arena.plan import View
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose, wrap_angle
from paddock_planning.kernels.hiding import mark_unhidden
from paddock_planning.task1.scene import Scene

_Floats = NDArray[np.float64]
_BEST_RANGE_M = 0.20
_WHOLE_CARD_M = 1.1 * CARD_SIDE_M / 2
_ROW_M = 0.25
_RANGE_SLACK_M = 0.06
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
FAR = ViewLimits(0.28, 0.72, 40.0, 16.0, 0.045, (7, 11, 5))
"""Spares the car a tight place, in which it would know its own too roughly."""
SLANTED = ViewLimits(0.20, 0.72, 44.0, 15.0, 0.040, (14, 17, 5))
"""For a card behind a block, or by the boundary."""
STEEP = ViewLimits(0.18, 0.72, 52.0, 17.0, _WHOLE_CARD_M, (14, 23, 5))
"""A last resort, which fails if the block is turned the wrong way."""
LIVE_TIERS = (FAR, SLANTED, *TIERS, STEEP)
WIDE = ViewLimits(0.32, 0.40, 30.0, 5.0, 0.045, (4, 9, 3))
"""Shows the cards on both sides too, by which the cards of a row are told apart."""
ASLANT = ViewLimits(0.16, 0.40, 44.0, 16.0, 0.042, (13, 23, 5))
"""Wider than the rule for a view allows: only for a second try at a card behind a block."""


def is_view(scene: Scene, view: View, limits: ViewLimits) -> bool:
    """Whether the camera sees the card from the view's pose."""
    face = scene.face_pose(view.obstacle, view.face)
    camera = face.inverse().compose(scene.mount.in_plan(view.pose))
    ahead_m, left_m = camera.to_local(0.0, 0.0)
    cameras = np.array([(camera.x, camera.y, camera.yaw)])
    return (
        limits.near_m <= math.hypot(*camera.point) <= limits.far_m
        and abs(math.atan2(camera.y, camera.x)) <= math.radians(limits.off_normal_deg)
        and abs(math.atan2(left_m, ahead_m)) <= math.radians(limits.off_axis_deg)
        and _in_frame(scene, cameras, limits).item()
        and _unhidden(scene, face, cameras, limits).item()
    )


def candidate_places(scene: Scene, obstacle: int, face: Face, limits: ViewLimits) -> _Floats:
    """Rear-axle poses with the card in sight, whether or not the car fits there.

    Head-on at 0.20 m leads. Each later one is as unlike those before it as it can be.
    """
    origin, mount = scene.face_pose(obstacle, face), scene.mount
    cameras = _framing(scene, limits)
    seen = _unhidden(scene, origin, cameras, limits)
    if scene.live:
        reach_m = max(scene.settings.perception.range_m - _RANGE_SLACK_M, _BEST_RANGE_M)
        seen &= np.hypot(cameras[:, 0], cameras[:, 1]) <= reach_m
    out_m, aside_m, yaw = cameras[seen].T
    cos, sin = math.cos(origin.yaw), math.sin(origin.yaw)
    x, y = origin.x + cos * out_m - sin * aside_m, origin.y + sin * out_m + cos * aside_m
    yaw = (yaw + origin.yaw - mount.yaw_rad + math.pi) % math.tau - math.pi
    car = x + 1j * y - complex(mount.ahead_m, mount.left_m) * np.exp(1j * yaw)
    return np.column_stack([car.real, car.imag, yaw])


def frames_a_card(scene: Scene, limits: ViewLimits) -> bool:
    """Whether the camera, as it is mounted, has a card in its picture from any such view."""
    return bool(len(_framing(scene, limits)))


def _framing(scene: Scene, limits: ViewLimits) -> _Floats:
    """With one vantage, it is the head-on view that is nearest to the best range."""
    cameras = _pattern(limits)
    cameras = cameras[_in_frame(scene, cameras, limits)]
    if scene.settings.planner.vantages > 1:
        return cameras
    head_on = cameras[np.isclose(cameras[:, 1:], (0.0, math.pi)).all(axis=1)]
    return head_on[np.argsort(abs(head_on[:, 0] - _BEST_RANGE_M))[:1]]


def has_lookalike(arena: Arena, obstacle: int, face: Face) -> bool:
    """Whether another symbol looks the same way from so near that it could be taken for this."""
    own = arena.obstacle(obstacle)
    return any(
        other is not own and other.face is face and math.dist(other.centre, own.centre) < _ROW_M
        for other in arena.obstacles
    )


def skims_a_block(scene: Scene, view: View) -> bool:
    """Whether a block hides a part of the card from a car that misses the view a little."""
    face = scene.face_pose(view.obstacle, view.face)
    cameras = np.array([face.to_local(*scene.mount.in_plan(view.pose).point)])
    return not _unhidden(scene, face, cameras, ASLANT).item()


def nearly_same(one: View, other: View, mount: CameraMount) -> bool:
    """Whether two views give much the same picture of one face."""
    return (
        (one.obstacle, one.face) == (other.obstacle, other.face)
        and mount.in_plan(one.pose).distance_to(mount.in_plan(other.pose)) < _SAME_M
        and abs(wrap_angle(one.pose.yaw - other.pose.yaw)) < _SAME_RAD
    )


def prepare_views() -> None:
    """Work out every tier's pattern now, so that no plan of a run waits for it."""
    for limits in (*LIVE_TIERS, WIDE, ASLANT):
        _pattern(limits)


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


def _in_frame(scene: Scene, cameras: _Floats, limits: ViewLimits) -> NDArray[np.bool_]:
    lens, mount, (out_m, aside_m, yaw) = scene.settings.camera, scene.mount, cameras.T
    spread = math.tan(math.radians(lens.upright_across_deg / 2))
    width_px, height_px = lens.upright_size
    along_m = np.array([[-limits.seen_m], [limits.seen_m]]) - aside_m
    ahead_m = along_m * np.sin(yaw) - out_m * np.cos(yaw)
    left_m = along_m * np.cos(yaw) + out_m * np.sin(yaw)
    cos, sin = math.cos(mount.pitch_rad), math.sin(mount.pitch_rad)
    framed = np.ones(len(cameras), np.bool_)
    for level_m in (-limits.seen_m, limits.seen_m):
        up_m = OBSTACLE_HEIGHT_M - CARD_SIDE_M / 2 - mount.height_m + level_m
        # Height, as the width that would take the same share of the frame.
        tall_m = abs(up_m * cos - ahead_m * sin) * width_px / height_px
        depth_m = ahead_m * cos + up_m * sin
        framed &= (np.maximum(abs(left_m), tall_m) <= depth_m * spread).all(axis=0)
    return framed


def _unhidden(scene: Scene, face: Pose, cameras: _Floats, limits: ViewLimits) -> NDArray[np.bool_]:
    unhidden, stance = (
        np.empty(len(cameras), np.bool_),
        (*face.point, math.cos(face.yaw), math.sin(face.yaw)),
    )
    mark_unhidden(scene.blocks, stance, limits.seen_m, cameras, unhidden)
    return unhidden
