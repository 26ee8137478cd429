"""Tiles far more varied than the simulator's: any ink on any ground, hung on anything."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from paddock_core.arena.cards import BULLSEYE, NAMES
from paddock_core.vision import Box, Image
from paddock_perception.detector.coding import box_about, crop, resized
from paddock_sim.render.artwork import OLD_COLOURS, WHITE, Colour, printed
from paddock_sim.render.backgrounds import clouds, ground, tint
from paddock_sim.render.decal import Decal, Matrix, Points
from paddock_sim.render.shapes import Mask
from paddock_sim.render.solids import fill
from training.clutter import SHEET_PX, any_colour, glint, log_uniform, metal, sheet
from training.flaws import any_smear_px, dazzled, glared, photographed, shadowed, wrapped
from training.inks import INK_PX, foreign_ink, varied_ink
from training.tiles import TILE_PX, Label, Tile

_UNIT_SQUARE = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])
_LEAST_CONTRAST = 2.5
_SAMPLES = np.stack(np.meshgrid(*[(np.arange(12) + 0.5) / 12] * 2), axis=-1).reshape(-1, 2)


class Collage:
    """Draws its parts once, which is the costly step, and then combines them freely."""

    def __init__(self, rng: Generator, variety: int) -> None:
        self._rng = rng
        self._sheets = [sheet(rng) for _ in range(variety)]
        self._grounds = [_varied_ground(rng) for _ in range(4 * variety)]
        self._foreign = [foreign_ink(rng) for _ in range(variety)]
        self._inks = {
            symbol: [varied_ink(symbol, rng) for _ in range(1 + variety // 2)] for symbol in NAMES
        }

    def tile(self) -> Tile:
        rng = self._rng
        scene = self._backdrop(TILE_PX)
        # Which card shows at each pixel, so that hidden ones are known.
        owners = np.zeros((TILE_PX, TILE_PX), np.uint8)
        hung: list[tuple[int, Box, Points]] = []
        roll = _turn(math.radians(rng.triangular(-18, 0, 18)) if rng.random() < 0.25 else 0.0)
        for x, y, side_px in _layout(rng):
            to_pixels, box = _placement(rng, x, y, side_px)
            if rng.random() < 0.14:
                to_pixels, box = _moved_to_edge(to_pixels, box, rng)
            to_pixels = to_pixels @ roll
            symbol = int(rng.choice(list(NAMES)))
            is_foreign = rng.random() < 0.08
            inks = self._foreign if is_foreign else self._inks[symbol]
            card = self._card(inks[rng.integers(len(inks))], symbol == BULLSEYE)
            is_block = rng.random() < 0.62
            if not is_block and rng.random() < 0.45:
                card = wrapped(card, rng)
            _claim(owners, self._draw_carrier(scene, to_pixels, card, is_block), 0)
            askew = to_pixels @ _turn(math.radians(rng.triangular(-13, 0, 13)))
            outline = _mapped(askew, _UNIT_SQUARE)
            Decal(card).lay(scene, askew, outline)
            if not is_foreign:
                hung.append((symbol, box, _mapped(askew, _SAMPLES)))
                _claim(owners, outline, len(hung))
            if rng.random() < 0.1:
                _draw_strand(scene, askew, side_px, rng)
            if rng.random() < 0.1:
                _claim(owners, _draw_occluder(scene, to_pixels, rng), 0)
        if rng.random() < 0.09:
            owners[_draw_deck(scene, rng) :] = 0
        smear_px = any_smear_px(min((box.width for _, box, _ in hung), default=30), rng)
        smallest_px = min((box.height for _, box, _ in hung), default=40)
        picture = photographed(scene, rng, min(0.5 + smallest_px / 25, 3.5), smear_px)
        labels = tuple(
            Label(
                symbol,
                box,
                _share_owned(owners, samples, number),
                (smear_px - 1) / box.width,
                _is_faint(picture, box),
            )
            for number, (symbol, box, samples) in enumerate(hung, 1)
        )
        return Tile(picture, labels, False)

    def _backdrop(self, side_px: int) -> Image:
        rng = self._rng
        rows, columns = rng.integers(90, SHEET_PX * 3 // 4, 2)
        top, left = rng.integers(SHEET_PX - rows), rng.integers(SHEET_PX - columns)
        part = self._sheets[rng.integers(len(self._sheets))][
            top : top + rows, left : left + columns
        ]
        return np.take(cv2.resize(part, (side_px, side_px)), rng.permutation(3), axis=2).astype(
            np.uint8
        )

    def _draw_carrier(self, scene: Image, to_pixels: Matrix, card: Image, is_block: bool) -> Points:
        """A black block, or else a bottle or a printed box. Returns its outline."""
        rng = self._rng
        left, right = rng.uniform(0.25, 0.45, 2) if is_block else rng.uniform(-0.1, 0.5, 2)
        above = rng.uniform(0, 0.05) if rng.random() < 0.5 else rng.uniform(0.1, 0.9)
        face = np.array(
            [[1 + left + right, 0, -left], [0, rng.uniform(1.3, 2.5) + above, -above], [0, 0, 1]]
        )
        outline = _mapped(to_pixels @ face, _UNIT_SQUARE)
        kind = rng.random()
        if is_block or kind < 0.25:
            fill(scene, outline, _black(rng) if is_block else any_colour(rng))
        elif kind < 0.55:
            # So like the card's ground that its edge hardly shows.
            blue, green, red = card[:6].mean((0, 1)) * tint(rng, 0.2) * rng.uniform(0.75, 1.2)
            fill(scene, outline, (blue, green, red))
        else:
            Decal(self._backdrop(INK_PX)).lay(scene, to_pixels @ face, outline, rng.uniform(0.3, 1))
        return outline

    def _card(self, mask: Mask, is_bullseye: bool) -> Image:
        rng = self._rng
        if is_bullseye or rng.random() < 0.42:
            dark = np.array(_black(rng))
            paper = np.full((INK_PX, INK_PX, 3), dark, np.uint8)
            if rng.random() < 0.2:
                cv2.rectangle(paper, (0, 0), (INK_PX - 1,) * 2, (rng.uniform(50, 160),) * 3)
            colour = WHITE if is_bullseye else OLD_COLOURS[rng.integers(len(OLD_COLOURS))]
            ink = np.array(colour) * tint(rng, 0.3) * rng.uniform(0.65, 1.08)
            # With a lit room behind it, the camera leaves the ink hardly lighter than the paper.
            strength = rng.uniform(0.25, 0.8) if rng.random() < 0.4 else 1.0
            blue, green, red = dark + (ink - dark) * strength
            card = printed(paper, mask, (blue, green, red))
        else:
            paper = self._grounds[rng.integers(len(self._grounds))]
            contrast = rng.uniform(0.6, 2.0)
            level = log_uniform(rng, 22, 90) if rng.random() < 0.35 else rng.uniform(90, 240)
            mean = float(paper[::4, ::4].mean())
            gain = level / mean
            toned = cv2.addWeighted(paper, gain * contrast, paper, 0, level * (1 - contrast))
            black = min(level * rng.uniform(0.05, 0.6), rng.uniform(25, 60))
            if level > 120 and rng.random() < 0.15:
                black = level * rng.uniform(0.3, 0.55)  # Faded, or under glossy tape.
            card = printed(np.maximum(toned, round(black)).astype(np.uint8), mask, (black,) * 3)
        if rng.random() < 0.1:
            card = shadowed(card, rng)
        if rng.random() < 0.08:
            card = dazzled(card, rng)
        return glared(card, rng) if rng.random() < 0.15 else card


def _varied_ground(rng: Generator) -> Image:
    """One of the simulator's grounds, often coarser, turned, or in patches with a second."""
    side_px = 2 * INK_PX
    paper = ground(rng, side_px)
    if rng.random() < 0.1:
        paper[:] = tint(rng, rng.random() ** 2) * 220
    elif rng.random() < 0.25:
        patches = clouds(rng, (side_px, side_px), *rng.integers(4, 30, 2)) * rng.uniform(0.3, 4)
        cover = np.clip(patches + 0.5, 0, 1)[..., None]
        paper = (paper * cover + ground(rng, side_px) * (1 - cover)).astype(np.uint8)
    if rng.random() < 0.4:
        angle_deg = rng.uniform(0, 180) if rng.random() < 0.5 else 0
        zoom = cv2.getRotationMatrix2D((INK_PX, INK_PX), angle_deg, log_uniform(rng, 0.8, 2.2))
        turned = cv2.warpAffine(paper, zoom, (side_px, side_px), borderMode=cv2.BORDER_REFLECT)
        paper = np.asarray(turned, np.uint8)
    return resized(paper, INK_PX, INK_PX)


def _black(rng: Generator) -> Colour:
    blue, green, red = tint(rng, 0.2) * log_uniform(rng, 8, 65)
    return blue, green, red


def _layout(rng: Generator) -> list[tuple[float, float, float]]:
    """The centre and side of each card, in the order of drawing."""
    kind = rng.random()
    if kind < 0.08:
        return []
    if kind < 0.2:
        # Too large for the finder at this scale, which must then pass over their parts.
        x, y = rng.uniform(40, TILE_PX - 40, 2)
        return [(x, y, log_uniform(rng, 64, 220))]
    corners = [(x, y) for y in (42, 118) for x in (42, 118) if rng.random() < 0.85]
    return [
        (x + rng.normal(0, 8), y + rng.normal(0, 8), rng.triangular(12, 24, 68)) for x, y in corners
    ]


def _placement(rng: Generator, x: float, y: float, side_px: float) -> tuple[Matrix, Box]:
    """From the unit square to a card turned in space, and the box that bounds it."""
    yaw = math.radians(rng.triangular(-75, 0, 75))
    pitch = math.radians(rng.triangular(-32, 0, 32))
    turn, _ = cv2.Rodrigues(np.array([pitch, yaw, 0]))
    nearness = rng.uniform(0.03, 0.35)
    stretch = log_uniform(rng, 0.72, 1.55) if rng.random() < 0.5 else 1.0
    # A card above the lens's axis slopes when it is turned.
    slope = -rng.uniform(-0.1, 0.35) * turn[2, 0]
    view = np.array(
        [
            [turn[0, 0], turn[0, 1], 0],
            [turn[1, 0] - slope, turn[1, 1], 0],
            [turn[2, 0] * nearness, turn[2, 1] * nearness, 1],
        ]
    )
    centred = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    to_pixels = np.array([[side_px * stretch, 0, x], [0, side_px, y], [0, 0, 1]]) @ view @ centred
    corners = _mapped(to_pixels, _UNIT_SQUARE)
    return to_pixels, Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def _moved_to_edge(to_pixels: Matrix, box: Box, rng: Generator) -> tuple[Matrix, Box]:
    """Against the nearest side of the picture, across or down, and perhaps a little beyond it."""
    axis = int(rng.integers(2))
    middle, size = box.centre[axis], (box.width, box.height)[axis]
    inset = size * rng.uniform(0.38, 0.68) - 0.5
    shift = np.eye(3)
    shift[axis, 2] = (inset if middle < TILE_PX / 2 else TILE_PX - 1 - inset) - middle
    x, y = (box.centre + shift[:2, 2]).tolist()
    return shift @ to_pixels, box_about(x, y, box.width, box.height)


def _turn(angle_rad: float) -> Matrix:
    """About the middle of the unit square."""
    return np.vstack([cv2.getRotationMatrix2D((0.5, 0.5), math.degrees(angle_rad), 1), (0, 0, 1)])


def _mapped(matrix: Matrix, points: Points) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def _draw_occluder(scene: Image, to_pixels: Matrix, rng: Generator) -> Points:
    cover = _UNIT_SQUARE * (1.1, 1.8) + (rng.uniform(0.3, 0.95), -0.4)
    quarter_turns = rng.choice([0, 2, 0, 2, 1, 3])
    outline = _mapped(to_pixels @ _turn(quarter_turns * math.pi / 2), cover)
    fill(scene, outline, _black(rng) if rng.random() < 0.6 else any_colour(rng))
    return outline


def _draw_strand(scene: Image, to_pixels: Matrix, side_px: float, rng: Generator) -> None:
    """Tape, a cable or a sleeve's fold, along one margin of the card."""
    knots = np.column_stack([np.linspace(-0.4, 1.4, 4), rng.uniform(-0.15, 0.13, 4)])
    line = np.asarray(cv2.resize(knots, (2, 16), interpolation=cv2.INTER_CUBIC), np.float64)
    pixels = _mapped(to_pixels @ _turn(rng.integers(4) * math.pi / 2), line).round()
    colour = WHITE if rng.random() < 0.4 else any_colour(rng)
    width_px = max(round(side_px * rng.uniform(0.02, 0.09)), 1)
    cv2.polylines(scene, [pixels.astype(np.int32)], False, colour, width_px, cv2.LINE_AA)


def _draw_deck(scene: Image, rng: Generator) -> int:
    """The car's glossy deck, which mirrors what is above it. Returns its first row."""
    edge = int(rng.integers(TILE_PX // 2, TILE_PX - 25))
    mirrored = cv2.blur(scene[edge - 1 :: -1][: TILE_PX - edge], (3, 5))
    scene[edge:] = mirrored * rng.uniform(0.05, 0.3) + rng.uniform(5, 35)
    for top, left in rng.integers((edge, 0), TILE_PX - 8, (3, 2)).tolist():
        draw = glint if rng.random() < 0.4 else metal
        draw(scene[top : top + 40, left : left + 40], rng)
    for column in rng.integers(0, TILE_PX, 4).tolist():
        bolt = column, edge + int(rng.integers(12))
        cv2.circle(scene, bolt, int(rng.integers(2, 7)), any_colour(rng), -1, cv2.LINE_AA)
    return edge


def _is_faint(picture: Image, box: Box) -> bool:
    ink, _ = crop(picture, box_about(*box.centre, box.width * 0.55, box.height * 0.55))
    return bool(cv2.meanStdDev(resized(ink, 12, 12))[1].max() < _LEAST_CONTRAST)


def _claim(owners: Mask, outline: Points, number: int) -> None:
    cv2.fillConvexPoly(owners, np.round(outline).astype(np.int32), number)


def _share_owned(owners: Mask, samples: Points, number: int) -> float:
    pixels = np.round(samples).astype(int)
    columns, rows = pixels[((pixels >= 0) & (pixels < TILE_PX)).all(axis=1)].T
    return float((owners[rows, columns] == number).sum() / len(samples))
