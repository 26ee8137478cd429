"""How near the car's body comes to upright rectangles of any size, along a path."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.task2 import Bounds
from paddock_core.path import DrivePath
from paddock_core.settings.vehicle import Vehicle

STEP_M = 0.015


def is_clear(path: DrivePath, blocks: Sequence[Bounds], vehicle: Vehicle, margin_m: float) -> bool:
    """A car that starts nearer to a block than the margin must only come no nearer."""
    gaps = gaps_m(samples(path), np.array(blocks), vehicle)
    return bool((gaps >= np.minimum(margin_m, gaps[0] - 1e-3)).all())


def samples(path: DrivePath) -> NDArray[np.float64]:
    """Rows of x, y and yaw."""
    pose = path.start
    parts = [np.array([[pose.x], [pose.y], [pose.yaw]])]
    for arc in path.arcs:
        steps = math.ceil(abs(arc.length_m) / STEP_M)
        along_m = np.arange(1, steps + 1) * (arc.length_m / max(steps, 1))
        half_rad = along_m * (arc.curvature / 2)
        chord_m = 2 * np.sin(half_rad) / arc.curvature if arc.curvature else along_m
        bearing = pose.yaw + half_rad
        x, y = pose.x + chord_m * np.cos(bearing), pose.y + chord_m * np.sin(bearing)
        parts.append(np.array([x, y, bearing + half_rad]))
        pose = pose.advance(arc.length_m, arc.curvature)
    return np.hstack(parts)


def gaps_m(
    poses: NDArray[np.float64], blocks: NDArray[np.float64], vehicle: Vehicle
) -> NDArray[np.float64]:
    """By sample and block: the widest gap on a separating axis, which is never too large."""
    x, y, yaw = poses[:, :, None]
    cos, sin = np.cos(yaw), np.sin(yaw)
    long_m, wide_m = vehicle.length_m / 2, vehicle.width_m / 2
    middle_m = long_m - vehicle.tail_m
    west, south, east, north = blocks.T
    dx, dy = (west + east) / 2 - x - middle_m * cos, (south + north) / 2 - y - middle_m * sin
    half_x, half_y, c, s = (east - west) / 2, (north - south) / 2, abs(cos), abs(sin)
    gaps: NDArray[np.float64] = np.maximum.reduce(
        [
            abs(dx) - half_x - long_m * c - wide_m * s,
            abs(dy) - half_y - long_m * s - wide_m * c,
            abs(dx * cos + dy * sin) - long_m - half_x * c - half_y * s,
            abs(dy * cos - dx * sin) - wide_m - half_x * s - half_y * c,
        ]
    )
    return gaps
