"""Runs a detector on a whole frame or on a crop of it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from paddock_core.geometry import clamp
from paddock_core.vision import Box, Detection, Frame, Intrinsics

if TYPE_CHECKING:
    from paddock_perception.detector import Detector

Detect = Callable[[Frame, Box | None], list[Detection]]
"""Reads the crop, or the whole frame if there is none. Boxes are in the whole frame's pixels."""


def reader(detector: "Detector") -> Detect:
    def detect(frame: Frame, crop: Box | None) -> list[Detection]:
        if crop is None:
            return detector.detect(frame.image)
        left, top = max(math.ceil(crop.left), 0), max(math.ceil(crop.top), 0)
        right, bottom = max(math.ceil(crop.right), 0), max(math.ceil(crop.bottom), 0)
        part = frame.image[top:bottom, left:right]
        found = detector.detect(part) if part.size else []
        return [replace(card, box=_shifted(card.box, left, top)) for card in found]

    return detect


def enlargement(card: Box, lens: Intrinsics) -> Box:
    """The square round a projected card, slid into the frame and then cut to it."""
    side = max(2.5 * card.height, card.height + 70)
    width, height = min(side, lens.width), min(side, lens.height)
    left = clamp(card.centre[0] - width / 2, 0, lens.width - width)
    top = clamp(card.centre[1] - height / 2, 0, lens.height - height)
    return Box(left, top, left + width, top + height)


def _shifted(box: Box, across: int, down: int) -> Box:
    return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)
