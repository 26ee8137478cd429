"""Tiles cut from the simulator's own frames, in random arenas."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from paddock_core.arena import OBSTACLE_HEIGHT_M, SIDE_M, Face
from paddock_core.cards import BULLSEYE, SYMBOLS
from paddock_core.geometry import Pose, clamp
from paddock_core.vision import Box, Image, Intrinsics
from paddock_perception.detector_coding import resized, scaled
from paddock_sim.render import Block, Card, Renderer, Sighting, sightings
from training.clutter import log_uniform
from training.tiles import TILE_PX, Label, Tile

_INTRINSICS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
_FRAMES_PER_ARENA = 10


def arena_tiles(rng: Generator) -> Iterator[Tile]:
    while True:
        blocks = _blocks(rng)
        height_m = rng.uniform(0.08, 0.12)
        renderer = Renderer(blocks, _INTRINSICS, height_m, int(rng.integers(1 << 32, 1 << 62)))
        for _ in range(_FRAMES_PER_ARENA):
            camera = _camera(blocks[rng.integers(len(blocks))], rng)
            if any(_is_beside(block, camera) for block in blocks):
                continue
            frame = renderer.render(camera)
            seen = sightings(blocks, _INTRINSICS, height_m, camera)
            seen.sort(key=lambda sighting: -sighting.box.height)
            for sighting in seen[:1] + [other for other in seen[1:] if rng.random() < 0.25]:
                yield _cut(frame, seen, sighting.box, rng)
            if rng.random() < 0.5:
                x, y = rng.uniform(0, _INTRINSICS.width), rng.uniform(0, _INTRINSICS.height)
                yield _cut(frame, seen, Box(x, y, x, y + log_uniform(rng, 12, 150)), rng)


def _blocks(rng: Generator) -> list[Block]:
    blocks = []
    for place in rng.choice(36, 7, replace=False).tolist():
        west, south = ((index + rng.uniform(0, 0.5)) * SIDE_M / 6 for index in divmod(place, 6))
        cards = tuple(
            Card(BULLSEYE if rng.random() < 0.35 else int(rng.choice(SYMBOLS)), face)
            for face in Face
        )
        blocks.append(Block((west, south, west + 0.1, south + 0.1), OBSTACLE_HEIGHT_M, cards))
    return blocks


def _camera(block: Block, rng: Generator) -> Pose:
    west, south, east, north = block.bounds
    middle = Pose((west + east) / 2, (south + north) / 2, rng.uniform(0, math.tau))
    distance_m = rng.uniform(0.17, 0.5) if rng.random() < 0.65 else rng.uniform(0.5, 1.3)
    return middle.compose(Pose(distance_m, 0, math.pi + rng.triangular(-0.6, 0, 0.6)))


def _is_beside(block: Block, camera: Pose) -> bool:
    west, south, east, north = block.bounds
    return west - 0.04 < camera.x < east + 0.04 and south - 0.04 < camera.y < north + 0.04


def _cut(frame: Image, seen: list[Sighting], about: Box, rng: Generator) -> Tile:
    """A tile that holds the box, at a scale that the finder might meet it at."""
    rows, columns = frame.shape[:2]
    wanted_px = log_uniform(rng, 22, 80)
    side = round(clamp(TILE_PX * about.height / wanted_px, TILE_PX, rows))
    x, y = about.centre
    left = round(clamp(x - side * rng.uniform(0.35, 0.65), 0, columns - side))
    top = round(clamp(y - side * rng.uniform(0.35, 0.65), 0, rows - side))
    labels = []
    for sighting in seen:
        box = sighting.box
        moved = Box(box.left - left, box.top - top, box.right - left, box.bottom - top)
        in_tile = _share(moved, side, side)
        if in_tile > 0:
            visible = sighting.visible * in_tile / _share(box, columns, rows)
            labels.append(Label(sighting.symbol, scaled(moved, *[TILE_PX / side] * 2), visible))
    picture = resized(frame[top : top + side, left : left + side], TILE_PX, TILE_PX)
    return Tile(picture, tuple(labels), is_exact=True)


def _share(box: Box, columns: int, rows: int) -> float:
    across = min(box.right, columns - 0.5) - max(box.left, -0.5)
    down = min(box.bottom, rows - 0.5) - max(box.top, -0.5)
    return max(across, 0) * max(down, 0) / (box.width * box.height)
