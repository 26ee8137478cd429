"""What the camera's own motion does to a frame: a rolling shutter's shift, and blur."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.geometry import Point
from paddock_core.vision import Image, Intrinsics
from paddock_sim.render.decal import Matrix, Points

_LEAST_SMEAR_PX, _MOST_SMEAR_PX = 0.5, 200.0
_LEAST_CARD_PX = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Motion:
    """Of the camera while it takes one frame, in its own frame as seen from above."""

    ahead_mps: float = 0.0
    left_mps: float = 0.0
    yaw_rps: float = 0.0
    exposure_s: float = 0.0
    delay_s_px: tuple[float, float] = (0.0, 0.0)
    """How much later than the middle pixel one is exposed, for each column and each row."""


def shutter_shear(lens: Intrinsics, motion: Motion) -> Matrix:
    """Where the pixels of far things go, which only the turn moves."""
    per_column, per_row = (lens.fx * motion.yaw_rps * delay_s for delay_s in motion.delay_s_px)
    middle = per_column * lens.cx + per_row * lens.cy
    return np.array([[1 + per_column, per_row, -middle], [0, 1, 0], [0, 0, 1]])


def blurred(
    sharp: Image, lens: Intrinsics, motion: Motion, cards: Iterable[tuple[Points, Point]] = ()
) -> Image:
    """The whole frame by the turn, to the nearest odd pixel, and each card by its own smear."""
    length_px = min(abs(lens.fx * motion.yaw_rps * motion.exposure_s), _MOST_SMEAR_PX)
    frame = np.asarray(cv2.blur(sharp, (2 * int(length_px / 2) + 1, 1)), np.uint8)
    for outline, smear_px in cards:
        low, high = outline.min(axis=0), outline.max(axis=0)
        if high[1] - low[1] < _LEAST_CARD_PX or math.hypot(*smear_px) < _LEAST_SMEAR_PX:
            continue
        kernel = _line(smear_px)
        reach = np.array(kernel.shape[::-1]) // 2 + 1
        spans = [low - 2 * reach, low - reach, high + reach, high + 2 * reach]
        bounds = np.clip(spans, 0, frame.shape[1::-1]).astype(int).tolist()
        (x0, y0), (left, top), (right, bottom), (x1, y1) = bounds
        if left < right and top < bottom:
            part = cv2.filter2D(sharp[y0:y1, x0:x1], -1, kernel)
            frame[top:bottom, left:right] = part[top - y0 : bottom - y0, left - x0 : right - x0]
    return frame


def as_if_moving(instant: Image, lens: Intrinsics, motion: Motion) -> Image:
    """For a picture of unknown depths, which can so take only the effects of the turn."""
    shear, size = shutter_shear(lens, motion)[:2], instant.shape[1::-1]
    sheared = cv2.warpAffine(instant, shear, size, borderMode=cv2.BORDER_REPLICATE)
    return blurred(np.asarray(sheared, np.uint8), lens, motion)


def _line(smear_px: Point) -> NDArray[np.float32]:
    """A kernel that spreads a pixel evenly along a line through its middle."""
    across, down = (min(max(px, -_MOST_SMEAR_PX), _MOST_SMEAR_PX) for px in smear_px)
    count = 2 * math.ceil(math.hypot(across, down))
    shares = (np.arange(count) + 0.5) / count - 0.5

    def weights(length_px: float) -> NDArray[np.float64]:
        reach = math.ceil(abs(length_px) / 2)
        return np.maximum(1 - abs(np.arange(-reach, reach + 1)[:, None] - shares * length_px), 0)

    return np.asarray(weights(down) @ weights(across).T / count, np.float32)
