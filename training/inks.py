"""Many variants of each card's ink, from system fonts and from the simulator's own strokes."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_sim.render import shapes
from paddock_sim.render.backgrounds import clouds
from paddock_sim.render.shapes import SIDE_PX, Mask
from paddock_sim.render.strokes import HANDWRITTEN, PLAIN

INK_PX = 96
FONT_FOLDER = Path("/usr/share/fonts")
PLAIN_FONTS = ("LiberationSans-Bold.ttf", "NimbusSans-Bold.otf")
COMIC_FONT = "ComicNeue-Bold.otf"
OTHER_FONTS = ("URWGothic-Demi.otf", "LiberationMono-Bold.ttf", "LiberationSansNarrow-Bold.ttf")
FONTS = (*PLAIN_FONTS, COMIC_FONT, *OTHER_FONTS)


@cache
def font(name: str, size_px: int) -> ImageFont.FreeTypeFont:
    for path in sorted(FONT_FOLDER.rglob(name)):
        return ImageFont.truetype(path, size_px)
    raise InputError(
        f"the font {name} is not under {FONT_FOLDER}; training needs Debian's packages "
        "fonts-liberation, fonts-comic-neue and fonts-urw-base35"
    )


@cache
def lettering(text: str, font_name: str) -> Mask:
    """The text's ink, cut close."""
    typeface = font(font_name, 160)
    left, top, right, bottom = (round(edge) for edge in typeface.getbbox(text))
    page = Pillow.new("L", (right - left, bottom - top))
    ImageDraw.Draw(page).text((-left, -top), text, 255, typeface)
    mask = np.array(page)
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width]


def varied_ink(symbol: int, rng: Generator) -> Mask:
    name = NAMES[symbol]
    if name in shapes.QUARTER_TURNS:
        mask = np.ascontiguousarray(np.rot90(_arrow(rng), shapes.QUARTER_TURNS[name]))
    elif name == "bullseye":
        mask = shapes.bullseye(rng.uniform(0.018, 0.045))
    elif name == "stop":
        mask = shapes.ink(symbol, handwritten=False)
    elif rng.random() < 0.55:
        return _distorted(
            _handwritten(name, rng), rng, shear_deg=12, wobble=rng.uniform(0.005, 0.024)
        )
    else:
        return _distorted(_plain(name, rng), rng, shear_deg=3, wobble=0.004)
    return _distorted(mask, rng, shear_deg=1, wobble=0.001)


def foreign_ink(rng: Generator) -> Mask:
    """A sign or a letter that is on no card, and is not close to one that is."""
    if rng.random() < 0.3:
        mask = pictogram(rng)
    elif rng.random() < 0.5:
        corners = rng.uniform(0.1, 0.9, (rng.integers(3, 9), 2))
        box = 0.5 + rng.uniform(0.08, 0.38, 2) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        mask = shapes.polygon(corners if rng.random() < 0.6 else box)
    else:
        mask = _typeset(str(rng.choice(list("JKLMNRahkmn#%&?@+*"))), str(rng.choice(FONTS)), 0)
    return _distorted(mask, rng, shear_deg=8, wobble=0.01)


def pictogram(rng: Generator) -> Mask:
    """A building's signs and keyholes: a closed ring or triangle, with a bar or a cross in it."""
    mask, middle = np.zeros((SIDE_PX, SIDE_PX), np.uint8), SIDE_PX / 2
    radius, width = middle * rng.uniform(0.6, 0.9), round(SIDE_PX * rng.uniform(0.03, 0.1))
    turns = np.linspace(0, math.tau, 4 if rng.random() < 0.2 else 40)
    rim = middle + radius * np.column_stack([np.sin(turns), -np.cos(turns)])
    cv2.polylines(mask, [rim.astype(np.int32)], True, (255,), width, cv2.LINE_AA)
    angle, reach = rng.integers(4) * math.pi / 4, radius * min(rng.uniform(0.5, 1.5), 1)
    for turn in (0, math.pi / 2)[: rng.choice(3, p=(0.2, 0.65, 0.15))]:
        bar = middle + np.outer((-reach, reach), (math.cos(angle + turn), math.sin(angle + turn)))
        cv2.polylines(mask, [bar.astype(np.int32)], False, (255,), width, cv2.LINE_AA)
    return mask


def _arrow(rng: Generator) -> Mask:
    """Half are the usual arrow, and the rest run from slender to stubby."""
    if rng.random() < 0.5:
        return shapes.polygon(shapes.UP_ARROW)
    head, neck = rng.uniform(0.27, 0.42), rng.uniform(0.42, 0.58)
    shaft = head * rng.uniform(0.36, 0.6)
    side = [(0.5 + head, neck), (0.5 + shaft, neck), (0.5 + shaft, 0.885)]
    return shapes.polygon(np.array([(0.5, 0.115), *side, *((1 - x, y) for x, y in side[::-1])]))


def _handwritten(name: str, rng: Generator) -> Mask:
    if rng.random() < 0.45:
        return shapes.glyph(HANDWRITTEN[name], rng.uniform(0.095, 0.175), round_ends=True)
    text = "y" if name == "Y" and rng.random() < 0.5 else name
    return _typeset(text, COMIC_FONT, int(rng.integers(0, 10)))


def _plain(name: str, rng: Generator) -> Mask:
    if rng.random() < 0.15:
        return shapes.glyph(PLAIN[name], rng.uniform(0.1, 0.165), round_ends=rng.random() < 0.5)
    fonts = PLAIN_FONTS if rng.random() < 0.75 else OTHER_FONTS
    return _typeset(name, str(rng.choice(fonts)), int(rng.integers(0, 3)))


def _typeset(text: str, font_name: str, thicken_px: int) -> Mask:
    letter = lettering(text, font_name)
    rows = round(shapes.GLYPH_HEIGHT * SIDE_PX) - 2 * thicken_px
    columns = min(round(rows * letter.shape[1] / letter.shape[0]), round(0.88 * SIDE_PX))
    mask = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    top, left = (SIDE_PX - rows) // 2, (SIDE_PX - columns) // 2
    mask[top : top + rows, left : left + columns] = cv2.resize(letter, (columns, rows))
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * thicken_px + 1,) * 2)
    return np.asarray(cv2.dilate(mask, pen), np.uint8)


def _distorted(mask: Mask, rng: Generator, shear_deg: float, wobble: float) -> Mask:
    ramp = (np.arange(INK_PX, dtype=np.float32) + 0.5) / INK_PX - 0.5
    x, y = np.meshgrid(ramp, ramp)
    scale = rng.triangular(0.78, 1, 1.16)
    shear = math.tan(math.radians(rng.uniform(-shear_deg, shear_deg)))
    across = (x + shear * y) / (scale * rng.triangular(0.82, 1, 1.18))
    maps = [
        axis + rng.triangular(-0.06, 0, 0.06) + wobble * clouds(rng, (INK_PX, INK_PX), 4, 4) + 0.5
        for axis in (across, y / scale)
    ]
    small = cv2.resize(mask, (INK_PX, INK_PX), interpolation=cv2.INTER_AREA)
    columns, rows = (np.asarray(axis * INK_PX - 0.5, np.float32) for axis in maps)
    return np.asarray(cv2.remap(small, columns, rows, cv2.INTER_LINEAR), np.uint8)
