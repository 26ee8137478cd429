"""What a cheap camera does to a picture: uneven light, a colour cast, blur and noise."""

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.vision import Image, Intrinsics
from paddock_sim.render.backgrounds import clouds, tint

_UNIT_GAIN = 128
_SPARE_ROWS = 64


class Optics:
    def __init__(self, intrinsics: Intrinsics, rng: Generator) -> None:
        self._rng = rng
        shape = intrinsics.height, intrinsics.width
        down, across = (np.linspace(-1, 1, count) ** 2 for count in shape)
        vignette = 1 - rng.uniform(0, 0.15) * np.add.outer(down, across)
        light = vignette * np.clip(1 + 0.1 * clouds(rng, shape, 3, 4), 0.75, 1.25)
        cast = tint(rng, 0.15) * rng.uniform(0.9, 1.2)
        self._gain = (light[..., None] * (cast * _UNIT_GAIN)).astype(np.uint8)
        self._blur_px = rng.uniform(0.5, 1.2)
        # Fresh noise would cost more than the rest of a frame, so each takes a slice of this.
        grain = rng.standard_normal((shape[0] + _SPARE_ROWS) * shape[1] * 3, np.float32)
        self._noise = np.round(grain * rng.uniform(1, 3.5)).astype(np.int8)

    def capture(self, scene: Image) -> Image:
        exposure = self._rng.uniform(0.97, 1.03)
        lit = cv2.multiply(scene, self._gain, scale=exposure / _UNIT_GAIN)
        blurred = cv2.GaussianBlur(lit, (5, 5), self._blur_px * self._rng.uniform(0.85, 1.15))
        start = self._rng.integers(self._noise.size - scene.size)
        noise = self._noise[start : start + scene.size].reshape(scene.shape)
        return np.asarray(cv2.add(blurred, noise, dtype=cv2.CV_8U), np.uint8)
