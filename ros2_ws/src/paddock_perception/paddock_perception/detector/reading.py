"""Which part of a frame to read again, and which of the cards in it are whole."""

from collections.abc import Callable

from paddock_core.geometry import clamp
from paddock_core.vision import Box, Detection, Frame, Intrinsics

Detect = Callable[[Frame, Box | None], list[Detection]]
"""Reads the crop, or the whole frame if there is none. Boxes are in the whole frame's pixels."""
_WHOLE_MARGIN_PX = 2
_SAME_CARD_OVERLAP = 0.3


def enlargement(card: Box, lens: Intrinsics) -> Box:
    """The square round a projected card, slid into the frame and then cut to it."""
    side = max(2.5 * card.height, card.height + 70)
    width, height = min(side, lens.width), min(side, lens.height)
    left = clamp(card.centre[0] - width / 2, 0, lens.width - width)
    top = clamp(card.centre[1] - height / 2, 0, lens.height - height)
    return Box(left, top, left + width, top + height)


def second_look(found: list[Detection], close: list[Detection], crop: Box) -> list[Detection]:
    """The crop's whole cards, and the frame's other cards, which show which face is which."""
    whole = [card for card in close if is_whole(card.box, crop)]
    return whole + [
        card
        for card in found
        if all(card.box.overlap(other.box) <= _SAME_CARD_OVERLAP for other in whole)
    ]


def is_whole(box: Box, picture: Box) -> bool:
    """A card at the picture's edge may be cut, and a cut B reads as a 3."""
    across = min(box.left - picture.left, picture.right - 1 - box.right)
    down = min(box.top - picture.top, picture.bottom - 1 - box.bottom)
    return min(across, down) >= _WHOLE_MARGIN_PX
