"""The patterned backgrounds of the new card design, which also cover the ground and the walls."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from paddock_core.vision import Image

Field = NDArray[np.floating[Any]]
"""One value a pixel. A pattern's values run from about 0 to 1."""


def clouds(rng: Generator, shape: tuple[int, int], rows: int, columns: int) -> Field:
    """Smooth noise about 0, with that many independent values down and across."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _waves(side: int, count: float, angle_rad: float) -> Field:
    ramp = np.linspace(0, math.tau * count, side, dtype=np.float32)
    return np.asarray(np.sin(np.add.outer(ramp * math.sin(angle_rad), ramp * math.cos(angle_rad))))


def _white(rng: Generator, side: int) -> Field:
    return 0.95 + 0.02 * clouds(rng, (side, side), 3, 3)


def _wood(rng: Generator, side: int) -> Field:
    grain = clouds(rng, (side, side), int(rng.integers(20, 70)), int(rng.integers(2, 8)))
    grain = 0.55 + 0.22 * grain + 0.1 * clouds(rng, (side, side), 80, 24)
    return np.asarray(grain if rng.random() < 0.6 else grain.T)


def _paper(rng: Generator, side: int) -> Field:
    creases = np.abs(clouds(rng, (side, side), 7, 7)) + np.abs(clouds(rng, (side, side), 15, 15))
    return np.asarray(0.45 + 0.22 * creases)


def _denim(rng: Generator, side: int) -> Field:
    twill = _waves(side, rng.uniform(20, 36), rng.uniform(0.6, 2.5))
    return np.asarray(0.45 + 0.12 * twill + 0.15 * clouds(rng, (side, side), 64, 64))


def _lattice(rng: Generator, side: int) -> Field:
    count, angle_rad = rng.uniform(5, 22), rng.choice([0, math.pi / 4])
    bars = np.maximum(_waves(side, count, angle_rad), _waves(side, count, angle_rad + math.pi / 2))
    return 0.5 + float(rng.choice([-3, 3])) * (bars - 0.75)


def _ribs(rng: Generator, side: int) -> Field:
    ribs = _waves(side, rng.uniform(7, 28), rng.choice([0, math.pi / 2]))
    return np.asarray(0.6 + 0.3 * ribs + 0.1 * clouds(rng, (side, side), 40, 40))


def _checks(rng: Generator, side: int) -> Field:
    count, angle_rad = rng.uniform(3, 14), rng.choice([0, 0, math.pi / 4])
    one = np.sign(_waves(side, count, angle_rad))
    other = np.sign(_waves(side, count, angle_rad + math.pi / 2))
    return np.asarray(0.5 + (one * other / 2 if rng.random() < 0.5 else (one + other) / 4))


def _hatching(rng: Generator, side: int) -> Field:
    return 1.2 + 2 * _waves(side, rng.uniform(10, 32), rng.choice([1, 3]) * math.pi / 4)


def _granite(rng: Generator, side: int) -> Field:
    grains = int(rng.integers(24, 80))
    return 0.65 + 0.3 * clouds(rng, (side, side), grains, grains)


def _camouflage(rng: Generator, side: int) -> Field:
    patches = int(rng.integers(6, 18))
    return 0.5 + np.round(1.2 * clouds(rng, (side, side), patches, patches)) / 3


PATTERNS: tuple[Callable[[Generator, int], Field], ...] = (
    _white, _wood, _paper, _denim, _lattice, _ribs, _checks, _hatching, _granite, _camouflage,
)  # fmt: skip


def tint(rng: Generator, saturation: float) -> NDArray[np.float64]:
    """A colour whose brightest channel is 1."""
    colour = 1 - saturation * rng.random(3)
    return np.asarray(colour / colour.max())


def coloured(pattern: Field, dark: NDArray[np.float64], light: NDArray[np.float64]) -> Image:
    """Run from one colour to the other as the pattern runs from 0 to 1."""
    levels = (np.clip(pattern, 0, 1) * 255).astype(np.uint8)
    palette = np.clip(np.linspace(dark, light, 256), 0, 255).astype(np.uint8)
    return np.take(palette, levels, axis=0)


def ground(rng: Generator, side: int) -> Image:
    """One of the patterns in some colour, light enough for black ink to show."""
    pattern = PATTERNS[rng.integers(len(PATTERNS))]
    light = tint(rng, 0.1 if pattern is _white else rng.random()) * rng.uniform(150, 255)
    return coloured(pattern(rng, side), light * tint(rng, 0.4) * rng.uniform(0.25, 0.75), light)
