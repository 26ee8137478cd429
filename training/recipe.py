"""The shipped model's recipe: which pictures are drawn, and how long each network learns."""

import pickle
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.arenas import arena_tiles
from training.collage import Collage
from training.descent import descend
from training.export import load_model
from training.finder_lessons import finder_loss
from training.networks import new_finder, new_reader
from training.reader_lessons import ReaderLessons
from training.tiles import Tile

COLLAGE_TILES = 44_000
ARENA_TILES = 11_000
VARIETY = 800
FINDER_STEPS = 6_000
DRAFT_STEPS = 1_500
READER_STEPS = 10_000
FRESH_RATE, FURTHER_RATE = 3e-3, 1.5e-3


def draw_tiles(seed: int, effort: float) -> list[Tile]:
    collage_rng, arena_rng = np.random.default_rng(seed).spawn(2)
    collage = Collage(collage_rng, round(VARIETY * effort))
    tiles = [collage.tile() for _ in range(round(COLLAGE_TILES * effort))]
    return tiles + list(islice(arena_tiles(arena_rng), round(ARENA_TILES * effort)))


def train(
    seed: int, effort: float, device: str, checkpoints: Path, base: Path | None = None
) -> tuple[nn.Module, nn.Module]:
    """The finder and the reader, from nothing or a base, or from where the checkpoints left off."""
    torch.manual_seed(seed)
    networks = load_model(base) if base else (new_finder(), new_reader())
    finder, reader = (network.to(device) for network in networks)
    rate = FURTHER_RATE if base else FRESH_RATE
    tiles = _kept_tiles(seed, effort, checkpoints / "tiles.pickle")
    loss = partial(finder_loss, finder, tiles)
    descend(finder, loss, round(FINDER_STEPS * effort), seed, checkpoints / "finder.pt", rate)
    lessons = ReaderLessons(tiles, finder, np.random.default_rng(seed))
    loss = partial(lessons.loss, reader)
    descend(reader, loss, round(DRAFT_STEPS * effort), seed, checkpoints / "draft.pt", rate)
    lessons.dwell_on_mistakes(reader)
    descend(reader, loss, round(READER_STEPS * effort), seed, checkpoints / "reader.pt", rate)
    return finder, reader


def _kept_tiles(seed: int, effort: float, path: Path) -> Sequence[Tile]:
    if path.exists():
        with path.open("rb") as file:
            return list(pickle.load(file))
    print("drawing the pictures", flush=True)
    tiles = draw_tiles(seed, effort)
    with path.with_suffix(".partial").open("wb") as file:
        pickle.dump(tiles, file, pickle.HIGHEST_PROTOCOL)
    path.with_suffix(".partial").replace(path)
    return tiles
