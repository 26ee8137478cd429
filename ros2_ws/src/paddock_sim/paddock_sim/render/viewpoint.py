"""A level pinhole camera at a place in the world."""

import math

import numpy as np
from numpy.typing import NDArray

from paddock_core.geometry import Pose
from paddock_core.vision import Intrinsics
from paddock_sim.render.decal import Matrix, Points

NEAR_M = 0.005


class Viewpoint:
    def __init__(self, intrinsics: Intrinsics, pose: Pose, height_m: float) -> None:
        self._width = intrinsics.width
        self.pose = pose
        self.height_m = height_m
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        ahead_left_up = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        lens = np.array(
            [[intrinsics.cx, -intrinsics.fx, 0], [intrinsics.cy, 0, -intrinsics.fy], [1, 0, 0]]
        )
        self._matrix = lens @ ahead_left_up
        self._eye = np.array([pose.x, pose.y, height_m])

    def rays(self, points: Points) -> Points:
        """For world points (x, y, z): column times depth, row times depth, and depth."""
        return np.asarray((points - self._eye) @ self._matrix.T)

    def may_see(self, polygons: Points) -> NDArray[np.bool_]:
        """Which polygons are not wholly behind the lens or to one side of the frame."""
        column, _, depth = self.rays(polygons).T
        beyond = np.array([depth < NEAR_M, column < -depth, column > self._width * depth])
        return np.asarray(~beyond.all(axis=1).any(axis=0))

    def homography(self, corners: Points) -> Matrix:
        """From the unit square to the pixels of a rectangle, given clockwise from its top left."""
        origin, right, _, down = self.rays(corners)
        return np.column_stack([right - origin, down - origin, origin])

    def outline(self, corners: Points) -> Points:
        """The pixels of a convex polygon's corners, less what lies behind the lens."""
        rays = clipped(self.rays(corners).tolist(), axis=2, limit=NEAR_M, keep=1)
        return np.array([(across / depth, down / depth) for across, down, depth in rays])


def clipped(polygon: list[list[float]], axis: int, limit: float, keep: int) -> list[list[float]]:
    """The part of a convex polygon above a limit (`keep` 1) or below it (-1) on one axis."""
    kept = []
    for corner, following in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = keep * (corner[axis] - limit), keep * (following[axis] - limit)
        if here >= 0:
            kept.append(corner)
        if (here >= 0) != (there >= 0):
            share = here / (here - there)
            kept.append([a + (b - a) * share for a, b in zip(corner, following, strict=True)])
    return kept


def upright(
    middle: Pose, width_m: float, top_m: float, height_m: float, askew_rad: float = 0.0
) -> Points:
    """The corners of a vertical rectangle that looks along `middle`, clockwise from top left."""
    cos, sin = math.cos(askew_rad), math.sin(askew_rad)
    corners = []
    for right, up in ((-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)):
        right_m, up_m = right * width_m, up * height_m
        x, y = middle.to_parent(0.0, cos * right_m - sin * up_m)
        corners.append((x, y, top_m - height_m / 2 + sin * right_m + cos * up_m))
    return np.array(corners)


def level(bounds: tuple[float, float, float, float], height_m: float) -> Points:
    """The corners of a horizontal rectangle, given its west, south, east and north edges."""
    west, south, east, north = bounds
    plan = (west, north), (east, north), (east, south), (west, south)
    return np.array([(x, y, height_m) for x, y in plan])
