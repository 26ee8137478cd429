"""The ink of each card, as a square mask that covers the whole card."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.cards import NAMES
from paddock_sim.render.strokes import HANDWRITTEN, PLAIN, Stroke

Mask = NDArray[np.uint8]

SIDE_PX = 256
GLYPH_HEIGHT = 0.75
STROKE_WIDTH = 0.19 * GLYPH_HEIGHT
STOP_ACROSS = 0.73
BULLSEYE_SIDES = (0.72, 0.47, 0.23)
BULLSEYE_LINE = 0.03
UP_ARROW = np.array(
    [
        (0.5, 0.115),
        (0.885, 0.5),
        (0.69, 0.5),
        (0.69, 0.885),
        (0.31, 0.885),
        (0.31, 0.5),
        (0.115, 0.5),
    ]
)
QUARTER_TURNS = {"up": 0, "left": 1, "down": 2, "right": 3}
_SHIFT = 4


def ink(symbol: int, handwritten: bool) -> Mask:
    """The symbol at its nominal size, centred."""
    name = NAMES[symbol]
    if name in QUARTER_TURNS:
        return np.ascontiguousarray(np.rot90(polygon(UP_ARROW), QUARTER_TURNS[name]))
    if name == "stop":
        return polygon(_disc(np.array([0.5, 0.5]), STOP_ACROSS / 2))
    if name == "bullseye":
        return bullseye(BULLSEYE_LINE)
    return glyph((HANDWRITTEN if handwritten else PLAIN)[name], STROKE_WIDTH, handwritten)


def polygon(corners: NDArray[np.float64]) -> Mask:
    """A filled shape whose corners are fractions of the card."""
    mask = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    _fill(mask, corners)
    return mask


def bullseye(line: float) -> Mask:
    from_middle = np.abs(np.arange(SIDE_PX) + 0.5 - SIDE_PX / 2)
    ring = np.maximum.outer(from_middle, from_middle)
    cover = sum(
        np.clip(line * SIDE_PX / 2 + 0.5 - np.abs(ring - (side - line) * SIDE_PX / 2), 0, 1)
        for side in BULLSEYE_SIDES
    )
    return np.asarray(cover * 255, np.uint8)


def glyph(strokes: list[Stroke], width: float, round_ends: bool) -> Mask:
    """Thicken centre lines to `width`, a fraction of the card."""
    across = [x for stroke in strokes for x, _ in stroke]
    middle = np.array([(min(across) + max(across)) / 2, 0.5])
    mask = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    for stroke in strokes:
        points = (np.array(stroke) - middle) * (GLYPH_HEIGHT - width) + 0.5
        cv2.polylines(mask, [_fixed(points)], False, 255, round(width * SIDE_PX) - 1, shift=_SHIFT)
        if not round_ends and math.dist(stroke[0], stroke[-1]) > 1e-6:
            _fill(mask, _square_end(points[0], points[1], width))
            _fill(mask, _square_end(points[-1], points[-2], width))
    margin_px = round((1 - GLYPH_HEIGHT) / 2 * SIDE_PX)
    mask[:margin_px] = mask[-margin_px:] = 0
    return mask


def _square_end(
    end: NDArray[np.float64], before: NDArray[np.float64], width: float
) -> NDArray[np.float64]:
    along = (end - before) / np.linalg.norm(end - before) * width / 2
    aside = np.array([-along[1], along[0]])
    return np.array([end + aside, end + aside + along, end - aside + along, end - aside])


def _disc(centre: NDArray[np.float64], radius: float) -> NDArray[np.float64]:
    angles = np.linspace(0, math.tau, 64, endpoint=False)
    return np.asarray(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def _fill(mask: Mask, corners: NDArray[np.float64]) -> None:
    cv2.fillPoly(mask, [_fixed(corners)], 255, shift=_SHIFT)


def _fixed(points: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.round((points * SIDE_PX - 0.5) * (1 << _SHIFT)).astype(np.int32)
