"""Draws blocks and their cards, the far ones first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from paddock_core.arena.layout import Face
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.vision import Image
from paddock_sim.render.artwork import Colour
from paddock_sim.render.decal import Decal, Points
from paddock_sim.render.viewpoint import Viewpoint, clipped, level, upright

_SHIFT = 4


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


def side_of(
    block: Block, face: Face, colour: Colour, lamp_rad: float, cards: tuple[HungCard, ...] = ()
) -> Side:
    middle = block.face_pose(face)
    corners = upright(middle, block.face_width_m(face), block.height_m, block.height_m)
    return Side(block, middle, corners, colour, 1 + 0.15 * math.cos(middle.yaw - lamp_rad), cards)


def fill(frame: Image, outline: Points, colour: Sequence[float]) -> None:
    """Paint a convex polygon, which may reach far outside the frame."""
    inside = outline.tolist()
    for axis, size in enumerate(frame.shape[1::-1]):
        inside = clipped(clipped(inside, axis, -2, keep=1), axis, size + 1, keep=-1)
    if inside:
        corners = np.round(np.array(inside) * (1 << _SHIFT)).astype(np.int32)
        cv2.fillConvexPoly(frame, corners, colour, cv2.LINE_AA, _SHIFT)


def draw_sides(frame: Image, viewpoint: Viewpoint, sides: Sequence[Side]) -> None:
    seen = []
    in_frame = viewpoint.may_see(np.array([side.corners for side in sides]))
    for side in compress(sides, in_frame):
        if side.middle.to_local(*viewpoint.pose.point)[0] > 0:
            outline = viewpoint.outline(side.corners)
            seen.append((side, outline))
    for index in _far_to_near([outline for _, outline in seen]):
        side, outline = seen[index]
        if side.block.height_m < viewpoint.height_m:
            fill(
                frame, viewpoint.outline(level(side.block.bounds, side.block.height_m)), side.colour
            )
        fill(frame, outline, [channel * side.light for channel in side.colour])
        for card in side.cards:
            if len(visible := viewpoint.outline(card.corners)):
                card.decal.lay(frame, viewpoint.homography(card.corners), visible, side.light)


def _far_to_near(outlines: list[Points]) -> list[int]:
    """Order sides by their feet: in a column that two share, the nearer one's foot is lower.

    Distance to the middle would not do, since a long wall's middle says little of its ends.
    """
    if not outlines:
        return []
    left, left_row, right, right_row = np.array([_foot(outline) for outline in outlines]).T
    first, last = np.maximum.outer(left, left), np.minimum.outer(right, right)
    slope = (right_row - left_row) / np.maximum(right - left, 1e-9)
    row = left_row[:, None] + slope[:, None] * ((first + last) / 2 - left[:, None])
    hides = (last - first > 1e-6) & (row > row.T)
    waiting = hides.sum(axis=1).astype(float)
    order = []
    for _ in outlines:
        # Blocks that run through each other can form a cycle, so take the least, not just 0.
        order.append(int(waiting.argmin()))
        waiting -= hides[:, order[-1]]
        waiting[order[-1]] = math.inf
    return order


def _foot(outline: Points) -> tuple[float, float, float, float]:
    ends = sorted(outline.tolist(), key=lambda corner: corner[0])
    return ends[0][0], max(ends[0][1], ends[1][1]), ends[-1][0], max(ends[-1][1], ends[-2][1])
