"""Pictures, the pinhole camera that takes them, and what a detector finds in them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Rows, columns, then blue, green and red."""


def rotated(image: Image, clockwise_deg: int) -> Image:
    """The picture, turned by a multiple of 90°."""
    if not clockwise_deg:
        return image
    return np.ascontiguousarray(np.rot90(image, -clockwise_deg // 90))


@dataclass(frozen=True, slots=True)
class Intrinsics:
    """A pinhole camera, in pixels. As in OpenCV, the first pixel's centre is (0, 0)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @staticmethod
    def from_field_of_view(width: int, height: int, across_rad: float) -> "Intrinsics":
        focal = width / 2 / math.tan(across_rad / 2)
        return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def rotated(self, clockwise_deg: int) -> "Intrinsics":
        """The lens of the pictures that `rotated` gives."""
        lens = self
        for _ in range(clockwise_deg // 90 % 4):
            column, row = lens.height - 1 - lens.cy, lens.cx
            lens = Intrinsics(lens.height, lens.width, lens.fy, lens.fx, column, row)
        return lens

    def project(self, ahead_m: float, left_m: float, up_m: float) -> tuple[float, float]:
        """The column and row of a point in front of the lens."""
        return self.cx - self.fx * left_m / ahead_m, self.cy - self.fy * up_m / ahead_m


@dataclass(frozen=True, slots=True)
class Box:
    """An upright rectangle in pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def share_within(self, outer: "Box") -> float:
        """How much of this box lies inside another."""
        return self._shared(outer) / (self.width * self.height)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        if not (shared := self._shared(other)):
            return 0.0
        return shared / (self.width * self.height + other.width * other.height - shared)

    def _shared(self, other: "Box") -> float:
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(across, 0) * max(down, 0)


@dataclass(frozen=True, slots=True)
class Detection:
    """One card in a picture. The box bounds the whole 6 cm card, not just its glyph."""

    symbol: int
    confidence: float
    box: Box


@dataclass(frozen=True, slots=True)
class Detections:
    """All the cards in one frame, and the lens that took it."""

    stamp_s: float
    lens: Intrinsics
    cards: tuple[Detection, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    stamp_s: float
    image: Image
