"""The unit of training data: a small square picture, and the cards in it."""

from dataclasses import dataclass

from paddock_core.vision import Box, Image

TILE_PX = 160
MIN_LEGIBLE_PX = 12


@dataclass(frozen=True, slots=True)
class Label:
    symbol: int
    box: Box
    visible: float

    @property
    def is_legible(self) -> bool:
        box = self.box
        return (
            self.visible >= 0.9 and box.height >= MIN_LEGIBLE_PX and box.width >= 0.28 * box.height
        )

    @property
    def is_spoilt(self) -> bool:
        """A reading would be a guess. Cards that are neither this nor legible are left out."""
        return self.visible < 0.8 or self.box.width < 0.2 * self.box.height


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    picture: Image
    labels: tuple[Label, ...]
    is_exact: bool
    """Whether its cards have the nominal proportions, so that their ink tells their size."""
