"""Says which card a photograph is of, with no layout or pose to go by."""

import math
from dataclasses import astuple, dataclass, replace
from itertools import product

import cv2
import numpy as np

from paddock_core.arena.cards import BULLSEYE
from paddock_core.vision import Box, Detection, Image
from paddock_perception.detector.coding import resized, scaled
from paddock_perception.detector.loading import AS_NEAR, Detector, detect_within, nearest
from paddock_perception.detector.reading import second_look
from paddock_perception.detector.stages import MIN_IN_FRAME

_MARGINS = (0.1, 0.2)
_MARGIN_LOOK_PX = 640
_AT_EDGE = 0.05
_PLAINLY_NEAR = 0.15
"""A card that takes this share of the picture's height needs no second look."""
_FAR = 0.08
"""Beside a card under this share of the longer side, one as near may be too small to be found."""
_PART = 0.6
_SURE_IN_A_PART = 0.9
"""More looks are more chances to take something for a card, so they must be surer."""
_BESIDE = 0.75
"""A card that is this tall beside the nearest may be the one that the camera was aimed at."""


@dataclass(frozen=True, slots=True)
class Reading:
    cards: list[Detection]
    answer: Detection | None


@dataclass(frozen=True, slots=True)
class Aim:
    """Where a card's middle should be and how tall it should be, in widths of the picture."""

    across: float
    height: float | None = None


def read_photograph(detector: Detector, image: Image, confidence: float) -> Reading:
    """There is no answer if a nearer card, which the edge cuts, cannot be read."""
    cards, frame = detector.detect(image), Box(-0.5, -0.5, *(n - 0.5 for n in image.shape[1::-1]))
    answer, cut = nearest(cards, confidence), list[Detection]()
    if not answer or answer.box.height < _FAR * max(frame.width, frame.height):
        cards = _with_small_cards(detector, image, cards)
        answer = nearest(cards, confidence)
    for margin in _MARGINS:
        if answer and answer.box.height >= _PLAINLY_NEAR * frame.height:
            break
        for card in _at_edge(detector, image, frame, margin):
            rivals = [other for other in cards if card.box.overlap(other.box) >= 0.4]
            if any(other.confidence >= confidence for other in rivals):
                continue
            if card.confidence >= confidence and card.box.share_within(frame) >= MIN_IN_FRAME:
                cards = [card, *(other for other in cards if other not in rivals)]
            else:
                cut.append(card)
        answer = nearest(cards, confidence)
    if answer and any(_is_nearer(card.box, answer.box) for card in cut):
        answer = None
    return Reading(sorted(cards, key=lambda card: -card.box.height), answer)


def symbol_at(
    reading: Reading, aim: Aim | None, columns: int, confidence: float
) -> Detection | None:
    """The symbol that best fits `aim`, or else the nearest. A bullseye is none."""
    if (answer := reading.answer) is None:
        return None
    symbols = [c for c in reading.cards if c.confidence >= confidence and c.symbol != BULLSEYE]
    if aim is None:
        return answer if answer in symbols else None
    height_px = aim.height * columns if aim.height else answer.box.height
    least_px = min(AS_NEAR * height_px, answer.box.height) if aim.height else _BESIDE * height_px

    def misfit(card: Detection) -> float:
        in_size = abs(math.log(card.box.height / height_px)) if aim.height else 0.0
        return abs(card.box.centre[0] / columns - aim.across) + in_size

    return min((card for card in symbols if card.box.height >= least_px), key=misfit, default=None)


def _with_small_cards(detector: Detector, image: Image, cards: list[Detection]) -> list[Detection]:
    """A detector shrinks what it is given, so it sees further in four overlapping parts."""
    rows, columns = image.shape[:2]
    for across, down in product((0, 1 - _PART), repeat=2):
        part = Box(across * columns, down * rows, (across + _PART) * columns, (down + _PART) * rows)
        found = detect_within(detector, image, part)
        sure = [card for card in found if card.confidence >= _SURE_IN_A_PART]
        cards = second_look(cards, sure, part)
    return cards


def _at_edge(detector: Detector, image: Image, frame: Box, margin: float) -> list[Detection]:
    """A detector doubts a card with nothing round it, so the picture's rim is drawn outwards."""
    scale = min(_MARGIN_LOOK_PX / max(frame.width, frame.height), 1.0)
    columns, rows = (max(round(side * scale), 1) for side in (frame.width, frame.height))
    rim = round(max(columns, rows) * margin)
    wide = _with_rim(resized(image, columns, rows), rim)
    found = []
    for card in detector.detect(wide):
        inner = Box(*(edge - rim for edge in astuple(card.box)))
        box = scaled(inner, frame.width / columns, frame.height / rows)
        gap = min(box.left, box.top, frame.right - box.right, frame.bottom - box.bottom)
        if gap < _AT_EDGE * box.height:
            found.append(replace(card, box=box))
    return found


def _with_rim(image: Image, rim: int) -> Image:
    """Blocks are dark, so the darkest that is near goes on. Ink must not be drawn out to a bar."""
    rows, columns = image.shape[:2]
    ground = np.asarray(cv2.erode(image, np.ones((rim + 1, rim + 1), np.uint8)), np.uint8)
    wide = np.pad(ground, ((rim, rim), (rim, rim), (0, 0)), "edge")
    wide[rim : rim + rows, rim : rim + columns] = image
    return wide


def _is_nearer(one: Box, other: Box) -> bool:
    return one.height * AS_NEAR > other.height and not one.overlap(other)
