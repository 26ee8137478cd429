"""What real cameras do to a picture, over a far wider range than the simulator's."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.vision import Image
from paddock_sim.render.backgrounds import clouds, tint


def glared(card: Image, rng: Generator) -> Image:
    """A lamp's sheen on glossy paper, over part of the card."""
    sheen = np.clip(clouds(rng, card.shape[:2], *rng.integers(2, 5, 2)) * 0.5 + 0.2, 0, 1)
    lifted = card + (255 - card) * (sheen * rng.uniform(0.05, 0.5))[..., None]
    return np.asarray(lifted, np.uint8)


def dazzled(card: Image, rng: Generator) -> Image:
    """A lamp's own reflection, which burns out a spot towards the card's rim."""
    ramp = np.linspace(-0.5, 0.5, len(card))
    angle, reach = rng.uniform(0, math.tau), rng.uniform(0.35, 0.6)
    down, across = (
        np.exp(-(((ramp - reach * share) / rng.uniform(0.08, 0.3)) ** 2))
        for share in (math.sin(angle), math.cos(angle))
    )
    spot = np.minimum(np.outer(down, across) * rng.uniform(0.6, 1.8), 1)
    return np.asarray(card + (255 - card) * spot[..., None], np.uint8)


def shadowed(card: Image, rng: Generator) -> Image:
    """The edge of a shadow, sharp or soft, across the card."""
    edge = np.clip(clouds(rng, card.shape[:2], 2, 2) * rng.uniform(1, 8) + 0.5, 0, 1)
    return np.asarray(card * (1 - rng.uniform(0.2, 0.6) * edge)[..., None], np.uint8)


def recoloured(picture: Image, rng: Generator) -> Image:
    """Cheap enough for every showing: other hues, more or less colour, and another exposure."""
    saturation = 0.0 if rng.random() < 0.06 else rng.uniform(0.5, 1.3)
    mix = saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3
    return np.asarray(cv2.transform(picture, mix * rng.uniform(0.7, 1.25)), np.uint8)


def wrapped(card: Image, rng: Generator) -> Image:
    """Taped round a bottle: its sides are squeezed, shaded and partly out of sight."""
    side = len(card)
    reach, middle = rng.uniform(0.6, 0.97), rng.uniform(-0.05, 0.05)
    angle = np.arcsin(np.linspace(-reach, reach, side))
    columns = (0.5 + middle + angle / angle[-1] * rng.uniform(0.42, 0.5)) * side
    rows = np.arange(side)[:, None] + rng.uniform(-0.06, 0.06) * side * np.cos(angle)
    across, down = (np.asarray(axis, np.float32) for axis in np.broadcast_arrays(columns, rows))
    bent = cv2.remap(card, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shade = 1 - rng.uniform(0, 0.6) * (1 - np.cos(angle + rng.uniform(-0.5, 0.5)))
    return np.asarray(bent * shade[:, None], np.uint8)


def _developed(picture: Image, rng: Generator) -> Image:
    """Each make of camera has its own tone curve and strength of colour."""
    curve = 255 * np.linspace(0, 1, 256) ** rng.uniform(0.7, 1.3)
    saturation = rng.uniform(0.4, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return np.asarray(
        cv2.transform(cv2.LUT(picture, curve.round().astype(np.uint8)), mix), np.uint8
    )


def any_smear_px(width_px: float, rng: Generator) -> int:
    """Mostly 1, which is none; else up to well past where so wide a card is legible. It is odd."""
    if rng.random() < 0.78:
        return 1
    return 1 + 2 * round(width_px * rng.triangular(0, 0.1, 0.8) / 2)


def photographed(scene: Image, rng: Generator, max_blur_px: float, smear_px: int = 1) -> Image:
    shape = scene.shape[:2]
    light = np.exp(rng.uniform(0, 0.25) * clouds(rng, shape, 3, 3))
    gain = tint(rng, 0.45 * rng.random()) * math.exp(rng.triangular(-1.2, 0.1, 0.7))
    picture = cv2.multiply(scene, cv2.merge([light * float(g) for g in gain]), dtype=cv2.CV_32F)
    if rng.random() < 0.6:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, max_blur_px))
    jolt_px = 1 + 2 * round(rng.uniform(0, 1.5 * max_blur_px)) if rng.random() < 0.08 else 1
    picture = cv2.blur(picture, (smear_px, jolt_px))
    if rng.random() < 0.2:
        picture = cv2.addWeighted(picture, 1.8, cv2.blur(picture, (5, 5)), -0.8, 0)
    grain = cv2.merge([clouds(rng, shape, *[int(rng.integers(40, 160))] * 2) for _ in range(3)])
    haze = rng.uniform(-6, 6) if rng.random() < 0.7 else rng.uniform(0, 45)
    picture = cv2.addWeighted(picture, 1, grain, 9 * rng.random() ** 3, haze, dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        picture = _developed(np.asarray(picture, np.uint8), rng)
    if rng.random() < 0.6:
        _, data = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 96))]
        )
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)
    return np.asarray(picture, np.uint8)
