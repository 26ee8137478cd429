"""Tiles cut from the simulator's own frames, in random arenas."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, SIDE_M, Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Intrinsics
from paddock_sim.render.motion import Motion
from paddock_sim.render.renderer import Renderer
from training.clutter import log_uniform
from training.flaws import any_smear_px, photographed
from training.sightings import sightings
from training.tiles import Label, Tile, cut

_INTRINSICS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
_FRAMES_PER_ARENA = 10


def arena_tiles(rng: Generator) -> Iterator[Tile]:
    while True:
        blocks = _blocks(rng)
        height_m = rng.uniform(0.08, 0.12)
        pitch_rad = math.radians(rng.triangular(-15, 0, 15))
        seed = int(rng.integers(1 << 32, 1 << 62))
        renderer = Renderer(blocks, _INTRINSICS, height_m, seed, pitch_rad=pitch_rad)
        for _ in range(_FRAMES_PER_ARENA):
            camera = _camera(blocks[rng.integers(len(blocks))], rng)
            if any(_is_beside(block, camera) for block in blocks):
                continue
            seen = sightings(blocks, _INTRINSICS, height_m, camera, pitch_rad)
            seen.sort(key=lambda sighting: -sighting.box.height)
            smear_px = any_smear_px(min(seen[0].box.width, 60) if seen else 30, rng) - 1
            frame = renderer.render(camera, turning(smear_px, _INTRINSICS))
            labels = [Label(c.symbol, c.box, c.visible, smear_px / c.box.width) for c in seen]
            for label in labels[:1] + [other for other in labels[1:] if rng.random() < 0.25]:
                picture, within = cut(frame, labels, label.box, rng)
                if rng.random() < 0.2:
                    picture = photographed(picture, rng, 0.6)
                yield Tile(picture, within, is_exact=True)
            if rng.random() < 0.5:
                x, y = rng.uniform(0, _INTRINSICS.width), rng.uniform(0, _INTRINSICS.height)
                anywhere = Box(x, y, x, y + log_uniform(rng, 12, 150))
                yield Tile(*cut(frame, labels, anywhere, rng), is_exact=True)


def turning(smear_px: float, lens: Intrinsics) -> Motion | None:
    """The turn that smears a frame so far."""
    return Motion(yaw_rps=1.0, exposure_s=smear_px / lens.fx) if smear_px else None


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
    distance_m = rng.uniform(0.17, 0.5) if rng.random() < 0.5 else rng.uniform(0.5, 2.0)
    return middle.compose(Pose(distance_m, 0, math.pi + rng.triangular(-0.6, 0, 0.6)))


def _is_beside(block: Block, camera: Pose) -> bool:
    west, south, east, north = block.bounds
    return west - 0.04 < camera.x < east + 0.04 and south - 0.04 < camera.y < north + 0.04
