"""Writes rendered scenes as a YOLO data set."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
from rich.progress import track

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.vision import Image
from paddock_perception.detector.coding import CLASSES, resized
from paddock_perception.photographs import jpeg
from training.arenas import arena_tiles
from training.collage import Collage
from training.tiles import TILE_PX, Tile

_SIDE_PX = 2 * TILE_PX
_VALIDATION_EVERY = 10


def write_scenes(folder: Path, count: int, seed: int) -> Path:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"--out {folder} is not empty")
    rng = np.random.default_rng(seed)
    tiles = _tiles(rng, min(max(count // 20, 8), 1000))
    for index in track(range(count), "drawing"):
        # One tile enlarged gives the near cards, and four together the distant ones.
        picture, lines = _scene(list(islice(tiles, 1 if rng.random() < 0.4 else 4)))
        part = folder / ("train" if index % _VALIDATION_EVERY else "valid")
        for path, content in (
            (part / "images" / f"{index:06}.jpg", jpeg(picture)),
            (part / "labels" / f"{index:06}.txt", "".join(lines).encode()),
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    names = json.dumps([NAMES[card] for card in CLASSES])
    description = folder / "data.yaml"
    description.write_text(f"train: train/images\nval: valid/images\nnames: {names}\n", "utf-8")
    return description


def _tiles(rng: Generator, variety: int) -> Iterator[Tile]:
    collage, arenas = Collage(rng, variety), arena_tiles(rng)
    while True:
        yield collage.tile() if rng.random() < 0.8 else next(arenas)


def _scene(tiles: list[Tile]) -> tuple[Image, list[str]]:
    across = round(len(tiles) ** 0.5)
    lines = []
    for index, tile in enumerate(tiles):
        for label in tile.labels:
            if not label.is_spoilt:
                box, corner = label.box, np.array(divmod(index, across)[::-1])
                edges = np.array([(box.left, box.top), (box.right, box.bottom)]) + 0.5
                first, last = (np.clip(edges / TILE_PX, 0, 1) + corner) / across
                values = " ".join(f"{value:.5f}" for value in (*(first + last) / 2, *last - first))
                lines.append(f"{CLASSES.index(label.symbol)} {values}\n")
    grid = np.stack([tile.picture for tile in tiles]).reshape(across, across, TILE_PX, TILE_PX, 3)
    return resized(np.hstack(list(np.hstack(list(grid)))), _SIDE_PX, _SIDE_PX), lines
