"""A pinhole camera at a place in the world, which may be tilted and on the move."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.geometry import Point, Pose
from paddock_core.vision import Intrinsics
from paddock_sim.render.decal import Matrix, Points
from paddock_sim.render.motion import Motion, shutter_shear
from paddock_sim.render.pinhole import Pinhole, camera_axes

NEAR_M = 0.005
_STEADY_FROM_M = 0.05
"""Nearer than this, a point's speed in the frame changes much while the frame is taken."""
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


class Viewpoint:
    """`pose` is the lens seen from above. The angles are those of `CameraMount`.

    On the move, `rays`, `homography` and `outline` have the rolling shutter's shear of far things.
    The methods with `exposed` in their names place each corner by its own motion.
    """

    def __init__(
        self,
        intrinsics: Intrinsics,
        pose: Pose,
        height_m: float,
        pitch_rad: float = 0.0,
        roll_rad: float = 0.0,
        motion: Motion | None = None,
    ) -> None:
        self._width, self._height = intrinsics.width, intrinsics.height
        self.pose = pose
        self.height_m = height_m
        self._pinhole, self._motion = Pinhole(intrinsics, pitch_rad, roll_rad), motion
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        ahead_left_up = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        lens = np.array(
            [[intrinsics.cx, -intrinsics.fx, 0], [intrinsics.cy, 0, -intrinsics.fy], [1, 0, 0]]
        )
        self._matrix = lens @ np.array(camera_axes(pitch_rad, roll_rad)) @ ahead_left_up
        if motion:
            self._matrix = shutter_shear(intrinsics, motion) @ self._matrix
        self._eye = np.array([pose.x, pose.y, height_m])

    @property
    def horizon_row(self) -> float:
        """The highest that the horizon lies in the frame."""
        (east_c, north_c), (east_r, north_r), (east_d, north_d) = self._matrix[:, :2].tolist()
        across = east_r * north_d - east_d * north_r
        down = east_d * north_c - east_c * north_d
        offset = east_c * north_r - east_r * north_c
        return float(min(-(offset + across * column) / down for column in (0, self._width)))

    def rays(self, points: Points) -> Points:
        """For world points (x, y, z): column times depth, row times depth, and depth."""
        return np.asarray((points - self._eye) @ self._matrix.T)

    def may_see(self, polygons: Points) -> NDArray[np.bool_]:
        """Which polygons are not wholly behind the lens or to one side of the frame."""
        column, _, depth = self.rays(polygons).T
        spare = 1 + (self._width / 8 if self._motion else 0)
        left, right = -spare * depth, (self._width - 1 + spare) * depth
        beyond = np.array([depth < NEAR_M, column < left, column > right])
        return np.asarray(~beyond.all(axis=1).any(axis=0))

    def homography(self, corners: Points) -> Matrix:
        """From the unit square to the pixels of a rectangle, given clockwise from its top left."""
        origin, right, _, down = self.rays(corners)
        return np.array([right - origin, down - origin, origin]).T

    def outline(self, corners: Points) -> Points:
        """The pixels of a convex polygon's corners, less what lies behind the lens."""
        rays = clipped(self.rays(corners).tolist(), axis=2, limit=NEAR_M, keep=1)
        return np.array([(across / depth, down / depth) for across, down, depth in rays])

    def exposed_outline(self, corners: Points) -> Points:
        if self._motion is None:
            return self.outline(corners)
        rays = self.rays(corners).tolist()
        for ray, corner in zip(rays, corners.tolist(), strict=True):
            across, down, depth = ray
            # A corner far outside the frame is never exposed, and has no time of its own.
            framed = max(
                abs(across / self._width - depth / 2), abs(down / self._height - depth / 2)
            )
            if depth > _STEADY_FROM_M and framed < depth:
                column, row, *_ = self._sight(*corner)
                ray[:2] = column * depth, row * depth
        rays = clipped(rays, axis=2, limit=NEAR_M, keep=1)
        return np.array([(across / depth, down / depth) for across, down, depth in rays])

    def exposed_homography(self, corners: Points) -> Matrix:
        if self._motion is None or self.rays(corners)[:, 2].min() < _STEADY_FROM_M:
            return self.homography(corners)
        outline = self.exposed_outline(corners).astype(np.float32)
        return np.asarray(cv2.getPerspectiveTransform(_UNIT_SQUARE, outline), np.float64)

    def smear_px(self, corners: Points) -> Point | None:
        """How far the middle of a polygon moves across and down while it is exposed."""
        if not (self._motion and self._motion.exposure_s):
            return None
        x, y, z = corners.mean(axis=0).tolist()
        ahead_m = self.pose.to_local(x, y)[0]
        if self._pinhole.depth_m(ahead_m, z - self.height_m) < _STEADY_FROM_M:
            return None
        *_, across_px_s, down_px_s = self._sight(x, y, z)
        return across_px_s * self._motion.exposure_s, down_px_s * self._motion.exposure_s

    def _sight(self, x: float, y: float, z: float) -> tuple[float, float, float, float]:
        return self._pinhole.sight(*self.pose.to_local(x, y), z - self.height_m, self._motion)


def clipped(polygon: list[list[float]], axis: int, limit: float, keep: int) -> list[list[float]]:
    """The part of a convex polygon above a limit (`keep` 1) or below it (-1) on one axis."""
    if all(keep * (corner[axis] - limit) >= 0 for corner in polygon):
        return polygon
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
