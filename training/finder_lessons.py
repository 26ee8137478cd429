"""Batches and the loss that teach the finder where cards are."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from paddock_core.vision import Image
from paddock_perception.detector.coding import CELL_PX, encode_cell, finder_input, resized, scaled
from training.flaws import recoloured
from training.networks import answer
from training.tiles import TILE_PX, Tile

BATCH = 32
_CELLS = TILE_PX // 2 // CELL_PX
_WANTED_PX = 7, 25
_TOLERATED_PX = 36


def finder_view(tile: Tile) -> Image:
    return resized(tile.picture, TILE_PX // 2, TILE_PX // 2)


def finder_loss(finder: nn.Module, tiles: Sequence[Tile], rng: Generator) -> Tensor:
    chosen = [tiles[index] for index in rng.integers(len(tiles), size=BATCH)]
    pictures = np.stack([recoloured(finder_view(tile), rng) for tile in chosen])
    targets = torch.from_numpy(np.stack([_targets(tile) for tile in chosen]))
    output = answer(finder, finder_input(pictures))
    wanted, counts, has_box = targets[:, 0], targets[:, 1], targets[:, 2]
    entropy = functional.binary_cross_entropy_with_logits(output[:, 0], wanted, reduction="none")
    # Focal loss: the many easy, empty cells must not outweigh the few hard ones.
    focus = (output[:, 0].sigmoid() - wanted).square()
    misplaced = (output[:, 1:] - targets[:, 3:]).abs().sum(1)
    return (entropy * focus * counts).sum() / BATCH + (misplaced * has_box).sum() / BATCH / 4


def _targets(tile: Tile) -> NDArray[np.float32]:
    """For each cell: its score, that score's weight, its box's weight, and its box."""
    targets = np.zeros((7, _CELLS, _CELLS), np.float32)
    targets[1] = 1
    for label in tile.labels:
        box = scaled(label.box, 0.5, 0.5)
        if label.is_spoilt or box.height > _TOLERATED_PX:
            continue
        is_wanted = label.is_legible and _WANTED_PX[0] <= box.height <= _WANTED_PX[1]
        x, y = (min(max(axis / CELL_PX, 0), _CELLS - 1) for axis in box.centre)
        for row in range(int(y), min(int(y) + 2, _CELLS)):
            for column in range(int(x), min(int(x) + 2, _CELLS)):
                # Any of the four cells round the centre may peak, so each learns the box.
                is_nearest = is_wanted and (column, row) == (round(x), round(y))
                weight = float(label.is_legible) * (1.0 if is_nearest else 0.3)
                targets[:, row, column] = (
                    is_nearest,
                    2 * is_nearest,
                    weight,
                    *encode_cell(box, column, row),
                )
    return targets
