"""The unit of training data: a small square picture, and the cards in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from paddock_core.geometry import clamp
from paddock_core.vision import Box, Image
from paddock_perception.detector.coding import resized, scaled
from training.clutter import log_uniform

TILE_PX = 160
MIN_LEGIBLE_PX = 12
_LEGIBLE_SMEAR, _SPOILT_SMEAR = 0.3, 0.4
"""As shares of the card's width. Smeared further, one symbol looks like another."""


@dataclass(frozen=True, slots=True)
class Label:
    symbol: int
    box: Box
    visible: float
    smear: float = 0.0
    """How far it moved during the exposure, as a share of its width."""
    is_faint: bool = False
    """Whether too little of its ink is left in the picture to learn from."""

    @property
    def is_legible(self) -> bool:
        box = self.box
        return (
            self.visible >= 0.9
            and not self.is_faint
            and self.smear <= _LEGIBLE_SMEAR
            and box.height >= MIN_LEGIBLE_PX
            and box.width >= 0.28 * box.height
        )

    @property
    def is_spoilt(self) -> bool:
        """A reading would be a guess. Cards that are neither this nor legible are left out."""
        box = self.box
        return self.visible < 0.8 or self.smear > _SPOILT_SMEAR or box.width < 0.2 * box.height


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    picture: Image
    labels: tuple[Label, ...]
    is_exact: bool
    """Whether its cards have the nominal proportions, so that their ink tells their size."""


def cut(
    frame: Image, seen: Sequence[Label], about: Box, rng: Generator
) -> tuple[Image, tuple[Label, ...]]:
    """A tile's picture and labels, about the box, at a scale that the finder may meet it at."""
    rows, columns = frame.shape[:2]
    wanted_px = log_uniform(rng, 22, 80)
    side = min(round(max(TILE_PX * about.height / wanted_px, TILE_PX)), rows, columns)
    x, y = about.centre
    left = round(clamp(x - side * rng.uniform(0.35, 0.65), 0, columns - side))
    top = round(clamp(y - side * rng.uniform(0.35, 0.65), 0, rows - side))
    labels = []
    for card in seen:
        box = card.box
        moved = Box(box.left - left, box.top - top, box.right - left, box.bottom - top)
        in_tile = _share(moved, side, side)
        if in_tile > 0:
            visible = card.visible * in_tile / _share(box, columns, rows)
            labels.append(replace(card, box=scaled(moved, *[TILE_PX / side] * 2), visible=visible))
    picture = resized(frame[top : top + side, left : left + side], TILE_PX, TILE_PX)
    return picture, tuple(labels)


def _share(box: Box, columns: int, rows: int) -> float:
    return box.share_within(Box(-0.5, -0.5, columns - 0.5, rows - 0.5))
