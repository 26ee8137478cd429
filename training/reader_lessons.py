"""Batches and the loss that teach the reader which card a crop shows, and where its edges are."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from paddock_core.vision import Box
from paddock_perception.detector.coding import (
    BACKGROUND,
    CLASSES,
    box_about,
    crop,
    decode_cells,
    encode_edges,
    finder_input,
    reader_input,
    scaled,
)
from training.clutter import log_uniform
from training.finder_lessons import finder_view
from training.flaws import recoloured
from training.networks import answer
from training.tiles import TILE_PX, Tile

CARDS, FRAGMENTS, DECOYS, HARD_DECOYS = 44, 4, 5, 11
"""How many of each a batch holds."""
_HARD_SHARE = 0.08

Place = tuple[Tile, Box]


class ReaderLessons:
    """Decoys are random boxes and the finder's mistakes. Fragments are of half-hidden cards."""

    def __init__(self, tiles: Sequence[Tile], finder: nn.Module, rng: Generator) -> None:
        self._cards = [(tile, label) for tile in tiles for label in tile.labels if label.is_legible]
        spoilt = [
            (tile, label.box)
            for tile in tiles
            for label in tile.labels
            if label.is_spoilt and label.visible > 0.35 and label.box.width > 4
        ]
        stray = [(tile, _any_box(tile, rng)) for tile in tiles[::2]]
        self._fragments: list[Place] = []
        self._decoys: list[Place] = []
        for tile, box in spoilt + stray + _proposals(tiles, finder):
            touched = [label for label in tile.labels if label.box.overlap(box) >= 0.35]
            if all(label.is_spoilt for label in touched):
                (self._fragments if touched else self._decoys).append((tile, box))
        self._hard_decoys = self._decoys

    def dwell_on_mistakes(self, reader: nn.Module) -> None:
        """From now on, show more of the decoys that this reader most takes for cards."""
        doubts = []
        for start in range(0, len(self._decoys), 64):
            crops = [crop(tile.picture, box)[0] for tile, box in self._decoys[start : start + 64]]
            with torch.no_grad():
                logits = answer(reader.eval(), reader_input(np.stack(crops)))[:, : BACKGROUND + 1]
            doubts += logits.softmax(1)[:, :BACKGROUND].amax(1).tolist()
        hardest = np.argsort(doubts, kind="stable")[-math.ceil(_HARD_SHARE * len(doubts)) :]
        self._hard_decoys = [self._decoys[index] for index in hardest]

    def loss(self, reader: nn.Module, rng: Generator) -> Tensor:
        crops, classes, edges, weights = [], [], [], []
        for index in rng.integers(len(self._cards), size=CARDS):
            tile, label = self._cards[index]
            picture, window = crop(tile.picture, _shaken(label.box, rng))
            crops.append(picture)
            classes.append(CLASSES.index(label.symbol))
            edges.append(encode_edges(label.box, window))
            weights.append(2.5 if tile.is_exact else 0.7)
        for places, count in (
            (self._fragments, FRAGMENTS),
            (self._decoys, DECOYS),
            (self._hard_decoys, HARD_DECOYS),
        ):
            for index in rng.integers(len(places), size=count):
                tile, box = places[index]
                picture = crop(tile.picture, _shaken(box, rng))[0]
                is_mirrored = places is not self._fragments and rng.random() < 0.5
                crops.append(picture[:, ::-1] if is_mirrored else picture)
                classes.append(BACKGROUND)
        pictures = np.stack([recoloured(picture, rng) for picture in crops])
        logits, moves = answer(reader, reader_input(pictures)).split([BACKGROUND + 1, 4], dim=1)
        misread = functional.cross_entropy(logits, torch.tensor(classes), label_smoothing=0.02)
        misplaced = (moves[:CARDS] - torch.from_numpy(np.array(edges, np.float32))).abs().mean(1)
        return misread + 1.5 * (misplaced * torch.tensor(weights)).mean()


def _proposals(tiles: Sequence[Tile], finder: nn.Module) -> list[Place]:
    found = []
    for start in range(0, len(tiles), 64):
        some = tiles[start : start + 64]
        with torch.no_grad():
            views = np.stack([finder_view(tile) for tile in some])
            output = answer(finder.eval(), finder_input(views))
        for tile, cells in zip(some, output.contiguous().numpy(), strict=True):
            found += [(tile, scaled(proposal.box, 2, 2)) for proposal in decode_cells(cells, 0.13)]
    return found


def _any_box(tile: Tile, rng: Generator) -> Box:
    """Often a part of a card, which must not pass for a card of its own."""
    if tile.labels and rng.random() < 0.5:
        card = tile.labels[0].box
        x, y = card.centre + rng.uniform(-0.25, 0.25, 2) * (card.width, card.height)
        height = max(card.height * rng.uniform(0.3, 0.6), 10)
    else:
        x, y = rng.uniform(10, TILE_PX - 10, 2)
        height = log_uniform(rng, 14, 90)
    return box_about(x, y, height * rng.uniform(0.5, 1.2), height)


def _shaken(box: Box, rng: Generator) -> Box:
    """As far off as the finder's box may be, or as near as the reader's own."""
    x, y = box.centre
    right, down, wider, taller = rng.normal(0, rng.uniform(0.015, 0.09), 4).tolist()
    if rng.random() < 0.1:
        # The finder may take in the top of the block too, or only the ink.
        wider, taller = rng.normal(0, 0.17, 2).clip(-0.2, 0.35).tolist()
    width, height = box.width * math.exp(1.4 * wider), box.height * math.exp(1.2 * taller)
    return box_about(x + right * box.width, y + down * box.height, width, height)
