"""Card-free pictures of everything else: furniture, cables, wheels, print and patterns."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.vision import Image
from paddock_sim.render.artwork import Colour, printed
from paddock_sim.render.backgrounds import Field, clouds, coloured, ground, tint
from training.inks import FONTS, lettering, pictogram

SHEET_PX = 400
_LETTERS = list(string.ascii_letters + string.ascii_uppercase + string.digits)


def any_colour(rng: Generator) -> Colour:
    """Mostly greys and muted colours, as in a room."""
    level = rng.uniform(5, 50) if rng.random() < 0.25 else rng.uniform(50, 255)
    blue, green, red = tint(rng, rng.random() ** 2) * level
    return blue, green, red


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def sheet(rng: Generator) -> Image:
    """A cluttered square, drawn from large things to small."""
    shape = SHEET_PX, SHEET_PX
    ends = np.array(any_colour(rng)), np.array(any_colour(rng))
    picture = coloured(0.5 + 0.3 * clouds(rng, shape, 4, 4), *ends)
    count = round(log_uniform(rng, 15, 220))
    for size in sorted((log_uniform(rng, 8, 260) for _ in range(count)), reverse=True):
        draw = _THINGS[rng.integers(len(_THINGS))]
        left, top = rng.integers(0, SHEET_PX - 8, 2)
        draw(picture[top : top + round(size), left : left + round(size)], rng)
    if rng.random() < 0.4:
        # Bent, the shapes pass for foliage, cloth and bags.
        knots, reach = int(rng.integers(6, 50)), rng.uniform(1, 6)
        rows, columns = (
            axis + reach * clouds(rng, shape, knots, knots)
            for axis in np.indices(shape, np.float32)
        )
        picture[:] = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    light = rng.uniform(0.1, 0.5) if rng.random() < 0.15 else 1.0
    shade = 1 + rng.uniform(0, 0.2) * clouds(rng, shape, *rng.integers(3, 24, 2))
    return np.asarray(np.clip(light * picture * shade[..., None], 0, 255), np.uint8)


def _strip(part: Image, rng: Generator) -> Image:
    keep = max(2, round(log_uniform(rng, 0.1, 1) * min(part.shape[:2])))
    return part[:keep] if rng.random() < 0.5 else part[:, :keep]


def _panel(part: Image, rng: Generator) -> None:
    part = _strip(part, rng)
    part[:] = any_colour(rng)
    if rng.random() < 0.4:
        rim = rng.integers(1, 6)
        part[rim:-rim, rim:-rim] = any_colour(rng)


def _pattern(part: Image, rng: Generator) -> None:
    part = _strip(part, rng) if rng.random() < 0.6 else part
    part[:] = cv2.resize(ground(rng, 96), part.shape[1::-1], interpolation=cv2.INTER_AREA)


def _shard(part: Image, rng: Generator) -> None:
    corners = rng.integers(0, len(part), (rng.integers(3, 6), 2)).astype(np.int32)
    cv2.fillPoly(part, [corners], any_colour(rng), cv2.LINE_AA)


def _cable(part: Image, rng: Generator) -> None:
    knots = rng.uniform(0, len(part), (rng.integers(2, 5), 2))
    line = cv2.resize(knots, (2, 24), interpolation=cv2.INTER_CUBIC).astype(np.int32)
    cv2.polylines(part, [line], False, any_colour(rng), int(rng.integers(1, 6)), cv2.LINE_AA)


def _wheel(part: Image, rng: Generator) -> None:
    """Round things, which the stop card must be told from: wheels, bolts, holes and icons."""
    radius = min(part.shape[:2]) // 2 - 1
    axes = radius, round(radius * rng.uniform(0.3, 1))
    cv2.ellipse(
        part, (radius, radius), axes, rng.uniform(0, 180), 0, 360, any_colour(rng), -1, cv2.LINE_AA
    )
    if rng.random() < 0.5:
        hub = round(axes[1] * rng.uniform(0.2, 0.85))
        cv2.circle(part, (radius, radius), hub, any_colour(rng), -1, cv2.LINE_AA)
    elif radius > 3:
        _shard(part[radius // 2 : -radius // 2, radius // 2 : -radius // 2], rng)


def _print(part: Image, rng: Generator) -> None:
    """Lines of words. Their letters stand close together, as those of cards never do."""
    colour, font_name = any_colour(rng), str(rng.choice(FONTS))
    if rng.random() < 0.5:
        part[:] = any_colour(rng)
    height = max(4, round(min(part.shape[:2]) * rng.uniform(0.06, 0.3)))
    for top in range(0, len(part) - height, round(height * 1.5))[: rng.integers(1, 6)]:
        left = 0
        for character in rng.choice(_LETTERS, 12):
            letter = lettering(str(character), font_name)
            width = max(1, round(height * letter.shape[1] / letter.shape[0]))
            place = part[top : top + height, left : left + width]
            if place.shape[1] < width:
                break
            mask = cv2.resize(letter, (width, height), interpolation=cv2.INTER_AREA)
            place[:] = printed(place, np.asarray(mask, np.uint8), colour)
            left += width + 1 + height // 10


def _grille(part: Image, rng: Generator) -> None:
    pitch, colour = int(rng.integers(4, 30)), any_colour(rng)
    for view in (part, part.swapaxes(0, 1))[:: rng.choice([1, -1])][: rng.integers(1, 3)]:
        view[np.arange(len(view)) % pitch <= rng.integers(pitch // 3)] = colour


def _leg(part: Image, rng: Generator) -> None:
    """Of a person or a chair: upright, rounded by its shading, creased, and with a foot."""
    rows, columns = part.shape[:2]
    cover = np.zeros((rows, columns), np.uint8)
    width = max(2, round(columns * rng.uniform(0.05, 0.3)))
    hip, knee, ankle, toe = (columns * rng.normal(0.5, (0.1, 0.1, 0.1, 0.25))).tolist()
    line = np.array([(hip, 0), (knee, rows / 2), (ankle, rows - width), (toe, rows - width / 2)])
    cv2.polylines(cover, [line.astype(np.int32)], False, (255,), width, cv2.LINE_AA)
    _lay_shaded(part, cover / 255, rng)


def glint(part: Image, rng: Generator) -> None:
    """Shapeless spots with soft edges: highlights, stains, and gaps between other things."""
    rows, columns = part.shape[:2]
    field = clouds(rng, (rows, columns), *rng.integers(3, 8, 2))
    window = np.outer(np.hanning(rows), np.hanning(columns))
    _lay_shaded(part, np.clip(((field + 1) * window - 0.6) * rng.uniform(2, 12), 0, 1), rng)


def metal(part: Image, rng: Generator) -> None:
    """A screw, a hinge or a catch: a few short highlights, and their glow."""
    side = min(part.shape[:2])
    shine = np.zeros(part.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 4)):
        x, y = (side * rng.normal(0.5, 0.07, 2)).tolist()
        size = side * rng.uniform(0.1, 0.5), side * rng.uniform(0.02, 0.25)
        turn_deg = rng.normal(90 * rng.integers(2), 15)
        cv2.ellipse(shine, ((x, y), size, turn_deg), (rng.uniform(60, 255),), -1, cv2.LINE_AA)
    glow = cv2.GaussianBlur(shine, (0, 0), 0.5 + side * rng.uniform(0.02, 0.12))
    cover = np.minimum(cv2.blur(shine, (2, 2)) / 255 + glow * rng.uniform(0, 1.5) / 255, 1)
    part[:] = part + (np.minimum(255 * tint(rng, 0.2), 255) - part) * cover[..., None]


def _sign(part: Image, rng: Generator) -> None:
    place = part[: min(part.shape[:2]), : min(part.shape[:2])]
    if rng.random() < 0.6:
        place[:] = np.minimum(tint(rng, 0.15) * rng.uniform(150, 255), 255)
    mask = cv2.resize(pictogram(rng), place.shape[:2], interpolation=cv2.INTER_AREA)
    place[:] = printed(place, np.asarray(mask, np.uint8), any_colour(rng))


def _louvre(part: Image, rng: Generator) -> None:
    """A vent or a radiator, seen aslant."""
    side, colour = min(part.shape[:2]), any_colour(rng)
    slats = int(rng.integers(4, 9))
    shear = rng.normal(0, 0.2, (2, 2)) + np.eye(2)[:: rng.choice([1, -1])]
    for level in np.linspace(-0.3, 0.3, slats):
        ends = (np.array([(-0.3, level), (0.3, level)]) @ shear + 0.5) * side
        width = max(round(side * 0.25 / slats), 1)
        cv2.polylines(part, [ends.astype(np.int32)], False, colour, width, cv2.LINE_AA)


def _lay_shaded(part: Image, cover: Field, rng: Generator) -> None:
    folds = 1 + rng.uniform(0.05, 0.3) * clouds(rng, part.shape[:2], *rng.integers(2, 12, 2))
    paint = np.clip(folds[..., None] * any_colour(rng), 0, 255)
    part[:] = part + (paint - part) * cover[..., None]


_THINGS = (
    _panel, _panel, _panel, _pattern, _shard, _shard, _cable, _wheel, _print, _grille, _leg, glint,
    metal, _louvre, _sign,
)  # fmt: skip
