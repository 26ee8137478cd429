"""Lays a flat picture into a frame in perspective, to a fraction of a pixel."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.vision import Image

Points = NDArray[np.float64]
Matrix = NDArray[np.float64]


def from_texels(picture: Image) -> Matrix:
    """From a picture's pixel centres to the unit square that it fills."""
    rows, columns = picture.shape[:2]
    return np.array([[1 / columns, 0, 0.5 / columns], [0, 1 / rows, 0.5 / rows], [0, 0, 1]])


def window(frame: Image, outline: Points) -> tuple[Image, Matrix]:
    """The part of the frame round an outline, and the shift from the frame's pixels to its own."""
    columns, rows = outline.T.tolist()
    left, top = max(int(min(columns)) - 1, 0), max(int(min(rows)) - 1, 0)
    right, bottom = max(int(max(columns)) + 3, 0), max(int(max(rows)) + 3, 0)
    return frame[top:bottom, left:right], np.array([[1.0, 0, -left], [0, 1, -top], [0, 0, 1]])


class Decal:
    """A picture with smaller copies of itself, so that it does not sparkle when far away."""

    def __init__(self, picture: Image) -> None:
        self._levels = [picture]
        while min(self._levels[-1].shape[:2]) >= 16:
            rows, columns = self._levels[-1].shape[:2]
            self._levels.append(_shrunk(self._levels[-1], columns // 2, rows // 2))

    def lay(self, frame: Image, to_pixels: Matrix, outline: Points, gain: float = 1.0) -> None:
        """Draw it where `to_pixels` takes the unit square. `outline` bounds the visible part."""
        part, shift = window(frame, outline)
        if part.size == 0:
            return
        picture = self._sized(*(math.ceil(extent) + 1 for extent in np.ptp(outline, axis=0)))
        matrix = shift @ to_pixels @ from_texels(picture)
        size = part.shape[1::-1]
        # Outside the picture both warps give 0, so the edge is blended like any other detail.
        colour = cv2.warpPerspective(picture, matrix, size)
        cover = cv2.warpPerspective(np.full_like(picture, 255), matrix, size)
        behind = cv2.multiply(part, cv2.bitwise_not(cover), scale=1 / 255)
        part[:] = cv2.addWeighted(colour, gain, behind, 1, 0)

    def _sized(self, columns: int, rows: int) -> Image:
        level = self._levels[0]
        for smaller in self._levels[1:]:
            if smaller.shape[0] >= rows and smaller.shape[1] >= columns:
                level = smaller
        return _shrunk(level, min(columns, level.shape[1]), min(rows, level.shape[0]))


def _shrunk(picture: Image, columns: int, rows: int) -> Image:
    return np.asarray(cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
