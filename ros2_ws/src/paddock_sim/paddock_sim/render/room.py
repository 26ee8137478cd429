"""The room round the blocks: its ground, the arena's boundary line, walls and furniture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.arena.layout import SIDE_M, Face
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.vision import Image, Intrinsics
from paddock_sim.render.artwork import Colour
from paddock_sim.render.backgrounds import clouds, coloured, ground, tint
from paddock_sim.render.decal import Matrix, Points, from_texels, window
from paddock_sim.render.solids import Side, fill, side_of
from paddock_sim.render.viewpoint import Viewpoint, level, upright

_CLEAR_M = 1.0
"""Ground left free of furniture, round the arena and the blocks."""
_FURNISHED_M = 0.8
_WALL_HEIGHT_M = 2.5
_WALL_SHAPE_PX = (256, 640)
_GROUND_TILE_M = 0.6
_LINE_M = 0.02
_BOUNDARY = [
    level(bounds, 0)
    for edge in (-_LINE_M, SIDE_M)
    for bounds in (
        (edge, -_LINE_M, edge + _LINE_M, SIDE_M + _LINE_M),
        (0, edge, SIDE_M, edge + _LINE_M),
    )
]
_HALVE = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])


class Room:
    def __init__(self, blocks: Sequence[Block], lamp_rad: float, rng: Generator) -> None:
        edges = np.array([(0.0, 0.0, SIDE_M, SIDE_M), *(block.bounds for block in blocks)])
        margin_m = _CLEAR_M + _FURNISHED_M
        west, south = edges[:, :2].min(axis=0) - margin_m
        east, north = edges[:, 2:].max(axis=0) + margin_m
        shell = Block((west, south, east, north), _WALL_HEIGHT_M)
        paint = tint(rng, 0.2) * rng.uniform(130, 235)
        self._ceiling_level = int(paint.mean())
        self._ground = _ground_tile(rng)
        self._line_colour = _colour(rng)
        self._walls = []
        self.furniture: list[Side] = []
        for face in Face:
            inwards = shell.face_pose(face).compose(Pose(yaw=math.pi))
            width_m = shell.face_width_m(face)
            corners = upright(inwards, width_m, _WALL_HEIGHT_M, _WALL_HEIGHT_M)
            plaster = coloured(0.7 + 0.15 * clouds(rng, _WALL_SHAPE_PX, 3, 6), paint * 0.6, paint)
            self._walls.append((corners, _decorated(plaster, rng)))
            for _ in range(rng.integers(3, 7)):
                piece, colour = _furniture(inwards, width_m, rng), _colour(rng)
                self.furniture += [side_of(piece, side, colour, lamp_rad) for side in Face]

    def backdrop(self, intrinsics: Intrinsics, viewpoint: Viewpoint) -> Image:
        """Everything but the furniture, which is drawn in turn with the blocks."""
        # Ground and walls are out of focus anyway, and warping them is most of a frame's cost.
        columns, rows = math.ceil(intrinsics.width / 2), math.ceil(intrinsics.height / 2)
        half = np.full((rows, columns, 3), self._ceiling_level, np.uint8)
        top = min(viewpoint.horizon_row + 6, intrinsics.height)
        below_horizon = np.array([(0, top), (intrinsics.width, intrinsics.height)])
        tile = viewpoint.homography(level((0, 0, _GROUND_TILE_M, _GROUND_TILE_M), 0))
        _warp_halved(half, self._ground, tile, below_horizon, cv2.BORDER_WRAP)
        for corners, picture in self._walls:
            if len(outline := viewpoint.outline(corners)):
                to_pixels = viewpoint.homography(corners)
                _warp_halved(half, picture, to_pixels, outline, cv2.BORDER_TRANSPARENT)
        frame = np.asarray(cv2.resize(half, (intrinsics.width, intrinsics.height)), np.uint8)
        for strip in _BOUNDARY:
            fill(frame, viewpoint.outline(strip), self._line_colour)
        return frame


def _warp_halved(
    half: Image, picture: Image, to_pixels: Matrix, outline: Points, border: int
) -> None:
    part, shift = window(half, outline / 2)
    if part.size:
        matrix = shift @ _HALVE @ to_pixels @ from_texels(picture)
        cv2.warpPerspective(picture, matrix, part.shape[1::-1], part, borderMode=border)


def _colour(rng: Generator) -> Colour:
    blue, green, red = tint(rng, rng.random()) * rng.uniform(20, 240)
    return blue, green, red


def _ground_tile(rng: Generator) -> Image:
    light = tint(rng, 0.3) * rng.uniform(130, 240)
    tile = coloured(0.6 + 0.15 * clouds(rng, (256, 256), 90, 90), light * 0.7, light)
    tile[:2] = tile[:, :2] = light * rng.uniform(0.6, 1.0)
    return tile


def _decorated(wall: Image, rng: Generator) -> Image:
    """Add cupboards, posters, cables and a skirting board."""
    rows, columns = wall.shape[:2]
    for _ in range(24):
        left, top = int(rng.integers(columns)), int(rng.integers(rows // 4, rows))
        part = wall[top : top + rng.integers(6, 90), left : left + rng.integers(4, 64)]
        if rng.random() < 0.2:
            part[:] = cv2.resize(ground(rng, 64), part.shape[1::-1])
        else:
            part[:] = _colour(rng)
    for _ in range(5):
        start = rng.integers((0, rows // 2), (columns, rows))
        cable = (start + rng.integers(-14, 15, (6, 2)).cumsum(axis=0)).astype(np.int32)
        cv2.polylines(wall, [cable], False, _colour(rng), 1, cv2.LINE_AA)
    wall[-rng.integers(4, 12) :] = _colour(rng)
    return wall


def _furniture(wall: Pose, wall_width_m: float, rng: Generator) -> Block:
    """A leg or a box, near a wall."""
    is_leg = rng.random() < 0.6
    half_m = rng.uniform(0.015, 0.06) if is_leg else rng.uniform(0.08, 0.25)
    x, y = wall.to_parent(
        rng.uniform(half_m, _FURNISHED_M - half_m), rng.uniform(-0.4, 0.4) * wall_width_m
    )
    height_m = rng.uniform(0.5, 1.0) if is_leg else rng.uniform(0.15, 0.6)
    return Block((x - half_m, y - half_m, x + half_m, y + half_m), height_m)
