"""What is printed on a card, in the old design or the new."""

import math
from enum import Enum

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.arena.cards import BULLSEYE, NAMES
from paddock_core.vision import Image
from paddock_sim.render.backgrounds import ground
from paddock_sim.render.shapes import SIDE_PX, Mask, ink

Colour = tuple[float, float, float]

WHITE: Colour = (235, 235, 235)
OLD_COLOURS: tuple[Colour, ...] = (
    WHITE,
    (70, 175, 50),
    (205, 110, 35),
    (45, 45, 215),
    (35, 195, 240),
)
_BLACK_INK = 20.0
_DARKEST_GROUND, _DARKEST_INK = 25.0, 10.0


class Design(Enum):
    OLD = "old"
    NEW = "new"


def artwork(symbol: int, design: Design, rng: Generator) -> Image:
    """One print of a card. No two are quite alike."""
    is_new = design is Design.NEW and symbol != BULLSEYE
    mask = ink(symbol, handwritten=is_new)
    if len(NAMES[symbol]) == 1:
        mask = _misprinted(mask, rng, math.radians(10) if is_new else 0.0)
    if not is_new:
        black = np.full((SIDE_PX, SIDE_PX, 3), rng.integers(12, 30), np.uint8)
        colour = WHITE if symbol == BULLSEYE else OLD_COLOURS[rng.integers(len(OLD_COLOURS))]
        return printed(black, mask, colour)
    paper = ground(rng, SIDE_PX)
    if rng.random() < 0.15:
        dimmed = paper * (rng.uniform(_DARKEST_GROUND, 60) / paper.mean())
        return printed(dimmed.astype(np.uint8), mask, (_DARKEST_INK,) * 3)
    return printed(paper, mask, (_BLACK_INK,) * 3)


def printed(paper: Image, mask: Mask, colour: Colour) -> Image:
    cover = mask.astype(np.float32) / 255
    solid = cv2.add(np.zeros_like(paper), np.array([*colour, 0], np.float64))
    return np.asarray(cv2.blendLinear(solid, paper, cover, 1 - cover), np.uint8)


def _misprinted(mask: Mask, rng: Generator, max_shear_rad: float) -> Mask:
    scale = rng.uniform(0.97, 1.03)
    linear = scale * np.array([[1, math.tan(rng.uniform(-1, 1) * max_shear_rad)], [0, 1]])
    middle = np.full(2, (SIDE_PX - 1) / 2)
    shift = middle - linear @ middle + rng.triangular(-0.05, 0, 0.05, 2) * SIDE_PX
    moved = cv2.warpAffine(mask, np.column_stack([linear, shift]), (SIDE_PX, SIDE_PX))
    return np.asarray(moved, np.uint8)
