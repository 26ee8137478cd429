"""Draws blocks and their cards, the far ones first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from paddock_core.arena.layout import Face
from paddock_core.blocks import Block
from paddock_core.geometry import Point, Pose
from paddock_core.vision import Image
from paddock_sim.render.artwork import Colour
from paddock_sim.render.decal import Decal, Points
from paddock_sim.render.viewpoint import NEAR_M, Viewpoint, clipped, upright

_SHIFT = 4
_Foot = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True, eq=False)
class HungCard:
    decal: Decal
    corners: Points


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    """One face of a block, under its own share of the light."""

    block: Block
    middle: Pose
    corners: Points
    colour: Colour
    light: float
    cards: tuple[HungCard, ...]
    extent: Points
    """The corners, widened by any card that is wider than the face."""


def side_of(
    block: Block, face: Face, colour: Colour, lamp_rad: float, cards: tuple[HungCard, ...] = ()
) -> Side:
    middle = block.face_pose(face)
    width_m, light = block.face_width_m(face), 1 + 0.15 * math.cos(middle.yaw - lamp_rad)
    widest_m = max(
        [width_m, *(2 * abs(middle.to_local(x, y)[1]) for c in cards for x, y, _ in c.corners)]
    )
    corners, extent = (
        upright(middle, m, block.height_m, block.height_m) for m in (width_m, widest_m)
    )
    return Side(block, middle, corners, colour, light, cards, extent)


def fill(frame: Image, outline: Points, colour: Sequence[float]) -> None:
    """Paint a convex polygon, which may reach far outside the frame."""
    inside = outline.tolist()
    for axis, size in enumerate(frame.shape[1::-1]):
        inside = clipped(clipped(inside, axis, -2, keep=1), axis, size + 1, keep=-1)
    if inside:
        corners = np.round(np.array(inside) * (1 << _SHIFT)).astype(np.int32)
        cv2.fillConvexPoly(frame, corners, colour, cv2.LINE_AA, _SHIFT)


def draw_sides(
    frame: Image, viewpoint: Viewpoint, sides: Sequence[Side]
) -> list[tuple[Points, Point]]:
    """Returns the outline of each card that the camera's motion smears, and by how many pixels."""
    in_frame = viewpoint.may_see(np.array([side.extent for side in sides]))
    eye, smeared = viewpoint.pose, []
    seen = [side for side in compress(sides, in_frame) if side.middle.to_local(*eye.point)[0] > 0]
    for index in _far_to_near([_foot(side, eye) for side in seen]):
        side = seen[index]
        if side.block.height_m < viewpoint.height_m:
            top = np.array([(x, y, side.block.height_m) for x, y in side.block.corners])
            fill(frame, viewpoint.exposed_outline(top), side.colour)
        lit = [channel * side.light for channel in side.colour]
        fill(frame, viewpoint.exposed_outline(side.corners), lit)
        for card in side.cards:
            if len(visible := viewpoint.exposed_outline(card.corners)):
                to_pixels = viewpoint.exposed_homography(card.corners)
                card.decal.lay(frame, to_pixels, visible, side.light)
                if smear_px := viewpoint.smear_px(card.corners):
                    smeared.append((visible, smear_px))
    return smeared


def _far_to_near(feet: list[_Foot]) -> list[int]:
    """Order sides by their feet: in a column that two share, the nearer one's foot is lower.

    Distance to the middle would not do, since a long wall's middle says little of its ends.
    """
    if not feet:
        return []
    left, left_row, right, right_row = np.array(feet).T
    first, last = np.maximum.outer(left, left), np.minimum.outer(right, right)
    slope = (right_row - left_row) / np.maximum(right - left, 1e-12)
    row = left_row[:, None] + slope[:, None] * ((first + last) / 2 - left[:, None])
    hides = (last - first > 1e-9) & (row > row.T)
    waiting = hides.sum(axis=1).astype(float)
    order = []
    for _ in feet:
        # Blocks that run through each other can form a cycle, so take the least, not just 0.
        order.append(int(waiting.argmin()))
        waiting -= hides[:, order[-1]]
        waiting[order[-1]] = math.inf
    return order


def _foot(side: Side, eye: Pose) -> _Foot:
    """The column and row of its left end and of its right, to a level camera of unit size."""
    ends = [list(eye.to_local(x, y)) for x, y, _ in side.extent[:2].tolist()]
    ahead = clipped(ends, axis=0, limit=NEAR_M, keep=1)
    seen = [(-left_m / ahead_m, 1 / ahead_m) for ahead_m, left_m in ahead] or [(0.0, 0.0)]
    return (*min(seen), *max(seen))
