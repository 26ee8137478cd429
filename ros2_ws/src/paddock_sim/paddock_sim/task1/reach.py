"""Says which cards no car could read, for the scorer. It shares no code with the planner.

Every pose of a grid is tried that short arcs and straights, in either gear, lead to from the start.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple
from itertools import product

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, SIDE_M, Arena, Face
from paddock_core.blocks import Block
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_sim.render.pinhole import camera_axes
from paddock_sim.vehicle.true_car import TrueCar, true_mount

_STEP_M, _HEADINGS = 0.02, 36
_RADIUS_SHARE, _START_M = 1.25, 0.03
# Fixed here, so that no setting of the planner's can excuse what it then misses.
_CLEARANCE_M, _OVERHANG_M = 0.025, 0.08
_STOP_M, _STOP_WIDTH_M = 0.125, 0.11
"""The obstacle stop keeps the car from having a block this near ahead of the bumper."""
_RANGE_M, _OFF_NORMAL_RAD, _OFF_AXIS_RAD = (0.16, 0.39), math.radians(38), math.radians(18)
"""A card shows past a block that stands one free cell before it only from 35° or more."""
_HALF_CARD_M = CARD_SIDE_M / 2 + 0.005
_SIGHT_SAMPLES = np.linspace(0.01, 1, 80)[:, None]

_Floats = NDArray[np.float64]
_AXIS_M = np.arange(-_OVERHANG_M, SIDE_M + _OVERHANG_M + _STEP_M / 2, _STEP_M)
_YAWS = np.arange(_HEADINGS) * math.tau / _HEADINGS


def unreadable(
    arena: Arena, start: Pose, settings: Settings, blocks: Sequence[Block] = ()
) -> list[int]:
    """The obstacles whose symbol has no view that the true car at `start` can get to.

    `blocks` are the arena's obstacles as they truly stand; by default they fill their cells.
    """
    blocks = blocks or [Block(o.bounds, OBSTACLE_HEIGHT_M) for o in arena.obstacles]
    headings, columns, rows = np.nonzero(_reached(blocks, start, settings))
    yaws, mount = _YAWS[headings], true_mount(settings)
    cos, sin = np.cos(yaws), np.sin(yaws)
    x = _AXIS_M[columns] + mount.ahead_m * cos - mount.left_m * sin
    y = _AXIS_M[rows] + mount.ahead_m * sin + mount.left_m * cos
    cameras = np.array([x, y, yaws + mount.yaw_rad])
    return [
        obstacle.id
        for obstacle, block in zip(arena.obstacles, blocks, strict=True)
        if not _is_seen(block, obstacle.face, blocks, cameras, mount, settings)
    ]


def _reached(blocks: Sequence[Block], start: Pose, settings: Settings) -> NDArray[np.bool_]:
    """By heading, x and y of the rear axle."""
    vehicle = settings.vehicle
    before_nose = vehicle.nose_m + _STOP_M / 2, _STOP_M / 2, _STOP_WIDTH_M / 2
    free = np.array([_free(blocks, yaw, settings) for yaw in _YAWS])
    unstopped = np.array([_clear(blocks, yaw, before_nose, 0.0) for yaw in _YAWS])
    left_m, right_m = (_RADIUS_SHARE * radius_m for radius_m in TrueCar.of(settings).radii_m)
    turns = (right_m, -1), (min(left_m, right_m), 0), (left_m, 1)
    arcs = [
        (gear * radius_m * _YAWS[1], side / radius_m)
        for gear, (radius_m, side) in product((-1, 1), turns)
    ]
    ends = np.array([[astuple(Pose(yaw=yaw).advance(*arc)) for arc in arcs] for yaw in _YAWS])
    moves = np.rint(ends / (_STEP_M, _STEP_M, _YAWS[1])).astype(int)
    backwards = np.array([length_m < 0 for length_m, _ in arcs])

    # The car may start nearer to a block than the margin allows.
    near = np.hypot(_AXIS_M[:, None] - start.x, _AXIS_M - start.y) <= _START_M
    reached = np.zeros_like(free)
    first = round(start.yaw / _YAWS[1]) % _HEADINGS
    reached[first] = near
    heading, x, y = np.nonzero(reached)
    while len(heading):
        dx, dy, turned = np.moveaxis(moves[heading], 2, 0)
        # No body fits at the grid's rim, so a move that leaves the grid ends there.
        places = turned, x[:, None] + dx, y[:, None] + dy
        cells = np.ravel_multi_index(places, free.shape, ("wrap", "clip", "clip"))
        allowed = free.ravel()[cells] & (backwards | unstopped.ravel()[cells])
        cells = np.unique(cells[allowed & ~reached.ravel()[cells]])
        reached.ravel()[cells] = True
        heading, x, y = np.unravel_index(cells, free.shape)
    return np.asarray(reached & free & unstopped, np.bool_)


def _free(blocks: Sequence[Block], yaw: float, settings: Settings) -> NDArray[np.bool_]:
    vehicle = settings.vehicle
    xs, ys = zip(*vehicle.corners(Pose(yaw=yaw)), strict=True)
    low_m, high_m = -_OVERHANG_M - _AXIS_M, SIDE_M + _OVERHANG_M - _AXIS_M
    inside_x, inside_y = ((low_m <= min(v)) & (max(v) <= high_m) for v in (xs, ys))
    body = vehicle.length_m / 2 - vehicle.tail_m, vehicle.length_m / 2, vehicle.width_m / 2
    clear = _clear(blocks, yaw, body, _CLEARANCE_M)
    return np.asarray(clear & inside_x[:, None] & inside_y, np.bool_)


def _clear(
    blocks: Sequence[Block], yaw: float, rectangle: tuple[float, float, float], gap_m: float
) -> NDArray[np.bool_]:
    """Of a rectangle on the car. It is clear of a block if a side of either separates them."""
    middle_m, half_length_m, half_width_m = rectangle
    cos, sin = math.cos(yaw), math.sin(yaw)
    x, y = _AXIS_M[:, None] + middle_m * cos, _AXIS_M + middle_m * sin
    free = np.ones((len(_AXIS_M),) * 2, np.bool_)
    for block in blocks:
        middle = block.middle
        own_cos, own_sin = math.cos(middle.yaw), math.sin(middle.yaw)
        along, across = abs(math.cos(yaw - middle.yaw)), abs(math.sin(yaw - middle.yaw))
        wide_m = half_length_m * along + half_width_m * across
        tall_m = half_length_m * across + half_width_m * along
        square_m, turned_m = CELL_M / 2 + gap_m, CELL_M / 2 * (along + across) + gap_m
        dx, dy = middle.x - x, middle.y - y
        free &= (
            (abs(dx * own_cos + dy * own_sin) >= wide_m + square_m)
            | (abs(dy * own_cos - dx * own_sin) >= tall_m + square_m)
            | (abs(dx * cos + dy * sin) >= half_length_m + turned_m)
            | (abs(dy * cos - dx * sin) >= half_width_m + turned_m)
        )
    return free


def _is_seen(
    block: Block,
    face: Face,
    blocks: Sequence[Block],
    cameras: _Floats,
    mount: CameraMount,
    settings: Settings,
) -> bool:
    card, lens = block.face_pose(face), settings.camera
    range_m = np.hypot(cameras[0] - card.x, cameras[1] - card.y)
    x, y, yaw = cameras[:, (_RANGE_M[0] <= range_m) & (range_m <= _RANGE_M[1])]
    outwards = np.arctan2(y - card.y, x - card.x)
    good = np.cos(outwards - card.yaw) >= math.cos(_OFF_NORMAL_RAD)
    good &= -np.cos(outwards - yaw) >= math.cos(_OFF_AXIS_RAD)

    width_px, height_px = lens.upright_size
    spread = math.tan(math.radians(lens.upright_across_deg / 2))
    level_m = block.height_m - CARD_SIDE_M / 2 - mount.height_m
    axes = np.array(camera_axes(mount.pitch_rad, mount.roll_rad))
    edges = [card.to_parent(0.0, side * _HALF_CARD_M) for side in (-1, 1)]
    for (edge_x, edge_y), side in product(edges, (-1, 1)):
        ahead_m = (edge_x - x) * np.cos(yaw) + (edge_y - y) * np.sin(yaw)
        left_m = (edge_y - y) * np.cos(yaw) - (edge_x - x) * np.sin(yaw)
        up_m = np.full_like(x, level_m + side * _HALF_CARD_M)
        depth_m, across_m, above_m = axes @ np.array([ahead_m, left_m, up_m])
        good &= abs(across_m) <= depth_m * spread
        good &= abs(above_m) <= depth_m * spread * height_px / width_px
    x, y = x[good], y[good]

    hidden = np.zeros(len(x), np.bool_)
    for edge_x, edge_y in edges:
        xs, ys = edge_x + _SIGHT_SAMPLES * (x - edge_x), edge_y + _SIGHT_SAMPLES * (y - edge_y)
        for other in blocks:
            middle = other.middle
            if other is not block and middle.distance_to(card) < _RANGE_M[1] + CELL_M:
                cos, sin = math.cos(middle.yaw), math.sin(middle.yaw)
                dx, dy = xs - middle.x, ys - middle.y
                off_m = np.maximum(abs(dx * cos + dy * sin), abs(dy * cos - dx * sin))
                hidden |= (off_m < CELL_M / 2).any(axis=0)
    return not hidden.all()
