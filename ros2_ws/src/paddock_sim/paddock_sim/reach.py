"""Says which cards no car could read, for the scorer. It shares no code with the planner.

Every pose of a fine grid is tried. A car that can reverse gets, in enough moves, wherever its body
could slide and turn to, so what it can reach is what is connected to its start.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.arena import CELL_M, OBSTACLE_HEIGHT_M, SIDE_M, Arena, Obstacle
from paddock_core.cards import CARD_SIDE_M
from paddock_core.geometry import Pose
from paddock_core.settings import Settings

_STEP_M, _HEADINGS = 0.02, 72
# Fixed here, so that no setting of the planner's can excuse what it then misses.
_CLEARANCE_M, _OVERHANG_M = 0.025, 0.08
_RANGE_M, _OFF_NORMAL_RAD, _OFF_AXIS_RAD = (0.16, 0.39), math.radians(33), math.radians(18)
_HALF_CARD_M = CARD_SIDE_M / 2 + 0.005
_SIGHT_SAMPLES = np.linspace(0.01, 1, 80)[:, None]

_Floats = NDArray[np.float64]
_AXIS_M = np.arange(-_OVERHANG_M, SIDE_M + _OVERHANG_M + _STEP_M / 2, _STEP_M)
_YAWS = np.arange(_HEADINGS) * math.tau / _HEADINGS


def unreadable(arena: Arena, start: Pose, settings: Settings) -> list[int]:
    """The obstacles whose symbol has no view that a car at `start` can get to."""
    headings, columns, rows = np.nonzero(_reached(arena, start, settings))
    yaws, ahead_m = _YAWS[headings], settings.vehicle.camera_ahead_m
    cameras = np.array(
        [_AXIS_M[columns] + ahead_m * np.cos(yaws), _AXIS_M[rows] + ahead_m * np.sin(yaws), yaws]
    )
    return [o.id for o in arena.obstacles if not _is_seen(o, arena, cameras, settings)]


def _reached(arena: Arena, start: Pose, settings: Settings) -> NDArray[np.bool_]:
    """By heading, x and y of the rear axle."""
    free = [_free(arena, yaw, settings) for yaw in _YAWS]
    parts = np.array([cv2.connectedComponents(f.view(np.uint8), connectivity=4)[1] for f in free])
    reached = np.zeros(parts.shape, np.bool_)
    first = round(start.yaw / math.tau * _HEADINGS) % _HEADINGS
    # The car may start nearer to a block than the margin allows.
    near = np.hypot(_AXIS_M[:, None] - start.x, _AXIS_M - start.y) <= _CLEARANCE_M + _STEP_M
    waiting = [(first, near)]
    while waiting:
        heading, entries = waiting.pop()
        if (new := entries & free[heading] & ~reached[heading]).any():
            reached[heading] |= np.isin(parts[heading], np.unique(parts[heading][new]))
            waiting += [((heading + turn) % _HEADINGS, reached[heading]) for turn in (-1, 1)]
    return reached


def _free(arena: Arena, yaw: float, settings: Settings) -> NDArray[np.bool_]:
    """Two rectangles are apart if a side of one of them separates them."""
    vehicle, cos, sin = settings.vehicle, math.cos(yaw), math.sin(yaw)
    half_length_m, half_width_m = vehicle.length_m / 2, vehicle.width_m / 2
    middle_m = half_length_m - vehicle.tail_m
    x, y = _AXIS_M[:, None] + middle_m * cos, _AXIS_M + middle_m * sin
    wide_m = half_length_m * abs(cos) + half_width_m * abs(sin)
    tall_m = half_length_m * abs(sin) + half_width_m * abs(cos)
    edge_m = SIDE_M / 2 + _OVERHANG_M
    free: NDArray[np.bool_] = (abs(x - SIDE_M / 2) + wide_m <= edge_m) & (
        abs(y - SIDE_M / 2) + tall_m <= edge_m
    )
    square_m = CELL_M / 2 + _CLEARANCE_M
    turned_m = CELL_M / 2 * (abs(cos) + abs(sin)) + _CLEARANCE_M
    for obstacle in arena.obstacles:
        dx, dy = obstacle.centre[0] - x, obstacle.centre[1] - y
        free &= (
            (abs(dx) >= wide_m + square_m)
            | (abs(dy) >= tall_m + square_m)
            | (abs(dx * cos + dy * sin) >= half_length_m + turned_m)
            | (abs(dy * cos - dx * sin) >= half_width_m + turned_m)
        )
    return free


def _is_seen(obstacle: Obstacle, arena: Arena, cameras: _Floats, settings: Settings) -> bool:
    card, lens = obstacle.face_pose(obstacle.face), settings.camera
    range_m = np.hypot(cameras[0] - card.x, cameras[1] - card.y)
    x, y, yaw = cameras[:, (_RANGE_M[0] <= range_m) & (range_m <= _RANGE_M[1])]
    outwards = np.arctan2(y - card.y, x - card.x)
    good = np.cos(outwards - card.yaw) >= math.cos(_OFF_NORMAL_RAD)
    good &= -np.cos(outwards - yaw) >= math.cos(_OFF_AXIS_RAD)

    (width_px, height_px), spread = (
        lens.upright_size,
        math.tan(math.radians(lens.upright_across_deg / 2)),
    )
    level_m = OBSTACLE_HEIGHT_M - CARD_SIDE_M / 2 - settings.vehicle.camera_height_m
    edges = [card.to_parent(0.0, side * _HALF_CARD_M) for side in (-1, 1)]
    for edge_x, edge_y in edges:
        ahead_m = (edge_x - x) * np.cos(yaw) + (edge_y - y) * np.sin(yaw)
        left_m = (edge_y - y) * np.cos(yaw) - (edge_x - x) * np.sin(yaw)
        good &= abs(left_m) <= ahead_m * spread
        good &= abs(level_m) + _HALF_CARD_M <= ahead_m * spread * height_px / width_px
    x, y = x[good], y[good]

    hidden = np.zeros(len(x), np.bool_)
    for edge_x, edge_y in edges:
        xs, ys = edge_x + _SIGHT_SAMPLES * (x - edge_x), edge_y + _SIGHT_SAMPLES * (y - edge_y)
        for other in arena.obstacles:
            if other is not obstacle and math.dist(other.centre, card.point) < _RANGE_M[1] + CELL_M:
                west, south, east, north = other.bounds
                hidden |= ((west < xs) & (xs < east) & (south < ys) & (ys < north)).any(axis=0)
    return not hidden.all()
