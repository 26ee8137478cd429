"""How pictures go into the two networks and boxes come out, alike in training and in use."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.geometry import clamp
from paddock_core.vision import Box, Detection, Image

MIN_CONFIDENCE = 0.25
MAX_CARDS = 16
UNREAD = 0

CLASSES = tuple(NAMES)
BACKGROUND = len(CLASSES)
"""The reader scores the cards in id order, then the background, then moves the box's four edges."""

CELL_PX = 8
"""The finder gives a score, an offset and a size for every cell."""
FINDER_CARD_PX = 16
CROP_PX = 48
CROP_MARGIN = 0.2
EDGE_UNIT = 0.1
"""The reader moves edges in this fraction of the crop."""

Planes = NDArray[np.float32]
"""Count, channels, rows, columns."""
# In logarithms, ink at 10 on a ground of 25 has nearly the contrast of 100 on 250.
_LOG_LIGHT = np.log(np.arange(256, dtype=np.float32) + 10) - np.float32(4.3)


def check_picture(image: Image) -> None:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(
            f"a picture must be rows × columns × 3 bytes, not {image.shape} of {image.dtype}"
        )


def resized(image: Image, columns: int, rows: int) -> Image:
    method = cv2.INTER_AREA if rows <= image.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (columns, rows), interpolation=method), np.uint8)


def finder_input(pictures: Image) -> Planes:
    return _log_light(pictures).transpose(0, 3, 1, 2)


def reader_input(crops: Image) -> Planes:
    """Level and contrast come from the middle, so a bright ground does not drown a dark card."""
    light, affine = _log_light(crops), -np.eye(3, 4)
    for picture in light:
        middle = picture[CROP_PX // 4 : -CROP_PX // 4, CROP_PX // 4 : -CROP_PX // 4]
        affine[:, 3:], spread = cv2.meanStdDev(middle)
        cv2.transform(picture, affine / -(spread.sum() / 3 + 0.05), picture)
    return np.clip(light, -4, 4, out=light).transpose(0, 3, 1, 2)


def _log_light(pictures: Image) -> NDArray[np.float32]:
    flat = cv2.LUT(pictures.reshape(len(pictures), -1), _LOG_LIGHT)
    return np.asarray(flat, np.float32).reshape(pictures.shape)


def scaled(box: Box, across: float, down: float) -> Box:
    """The same box once its picture is resized."""
    return Box(
        (box.left + 0.5) * across - 0.5,
        (box.top + 0.5) * down - 0.5,
        (box.right + 0.5) * across - 0.5,
        (box.bottom + 0.5) * down - 0.5,
    )


def box_about(x: float, y: float, width: float, height: float) -> Box:
    return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def encode_cell(box: Box, column: int, row: int) -> tuple[float, float, float, float]:
    x, y = box.centre
    return (
        x / CELL_PX - column,
        y / CELL_PX - row,
        math.log(box.width / FINDER_CARD_PX),
        math.log(box.height / FINDER_CARD_PX),
    )


def decode_cells(cells: NDArray[np.float32], min_score: float) -> list[Detection]:
    """The peaks of one picture's scores, as cards that are still `UNREAD`."""
    logits = cells[0]
    is_peak = logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))
    is_peak &= logits > math.log(min_score / (1 - min_score))
    proposals = []
    for peak in np.flatnonzero(is_peak).tolist():
        row, column = divmod(peak, logits.shape[1])
        logit, right, down, *logs = cells[:, row, column].tolist()
        width, height = (FINDER_CARD_PX * math.exp(min(max(log, -2), 1)) for log in logs)
        box = box_about((column + right) * CELL_PX, (row + down) * CELL_PX, width, height)
        proposals.append(Detection(UNREAD, 1 / (1 + math.exp(-logit)), box))
    return proposals


def surest_apart(cards: Iterable[Detection], overlap: float) -> list[Detection]:
    """Non-maximum suppression: of cards that overlap so much, only the surest stays."""
    kept: list[Detection] = []
    for card in sorted(cards, key=lambda card: -card.confidence):
        if len(kept) < MAX_CARDS and all(card.box.overlap(other.box) < overlap for other in kept):
            kept.append(card)
    return kept


def crop(image: Image, box: Box) -> tuple[Image, Box]:
    """The reader's view of a box, black beyond the picture, and the window that it shows.

    It is square whatever the box's shape, so a card seen aslant looks as if seen from the front.
    """
    across, down = box.width * CROP_MARGIN, box.height * CROP_MARGIN
    left, top = round(box.left - across + 0.5), round(box.top - down + 0.5)
    right = max(round(box.right + across + 0.5), left + 1)
    bottom = max(round(box.bottom + down + 0.5), top + 1)
    window = inside = image[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    if inside.shape != (shape := (bottom - top, right - left, 3)):
        window = np.zeros(shape, np.uint8)
        window[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return resized(window, CROP_PX, CROP_PX), Box(left - 0.5, top - 0.5, right - 0.5, bottom - 0.5)


def encode_edges(box: Box, window: Box) -> NDArray[np.float64]:
    edges = zip((box.left, box.top, box.right, box.bottom), _edge_frame(window), strict=True)
    return np.array([(edge - usual) / unit for edge, (usual, unit) in edges])


def decode_edges(moves: Iterable[float], window: Box) -> Box:
    edges = zip(moves, _edge_frame(window), strict=True)
    # The limit keeps opposite edges from crossing.
    return Box(*(usual + clamp(move, -3, 3) * unit for move, (usual, unit) in edges))


def _edge_frame(window: Box) -> list[tuple[float, float]]:
    """Each edge's usual place, and the length of a move of 1."""
    axes = list(zip(window.centre, (window.width, window.height), strict=True))
    return [
        (middle + side * size / (1 + 2 * CROP_MARGIN), size * EDGE_UNIT)
        for side in (-0.5, 0.5)
        for middle, size in axes
    ]
