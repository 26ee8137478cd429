"""Finds likely cards at reduced resolution, then reads each one from the full picture."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from paddock_core.arena.cards import NAMES
from paddock_core.vision import Box, Detection, Image
from paddock_perception.detector import coding
from paddock_perception.detector.coding import BACKGROUND, CLASSES, MIN_CONFIDENCE, UNREAD
from paddock_perception.detector.reading import is_whole
from paddock_perception.detector.runtimes import Network

_SEARCH_PX = 320
_MAX_ENLARGEMENT = 1.5
_SMALLEST_LEVEL_PX = 12
_MIN_SCORE = 0.15
_BACKGROUND_ODDS = 12.0
"""The reader learnt from batches that were mostly cards, but most proposals are none. Its odds of
background are raised by this, and by the finder's own doubt, squared."""
_WORTH_REREADING = 0.05
_SETTLED_CONFIDENCE = 0.9
MIN_IN_FRAME = 0.88
"""The ink's margin is 0.12 of the card. With more cut off, an E may have become an F."""
_MIN_ASPECT = 0.3
_WHOLE_ASPECT = 1 - 2 * (1 - MIN_IN_FRAME)
"""The width of the ink. Half a W that shows from behind a block is a V."""


class TwoStageDetector:
    def __init__(self, finder: Network, reader: Network) -> None:
        self._finder = finder
        self._reader = reader

    def detect(self, image: Image) -> list[Detection]:
        coding.check_picture(image)
        proposals = self._propose(image)
        first_readings = self._read(image, proposals)
        # The reader judges a box best when it is nearly right, so each is read again from its own.
        corrected = [
            Detection(UNREAD, proposal.confidence, card.box)
            for proposal, (card, likeness) in zip(proposals, first_readings, strict=True)
            if likeness >= _WORTH_REREADING
        ]
        cards = [card for card, _ in self._read(image, corrected)]
        frame = Box(-0.5, -0.5, image.shape[1] - 0.5, image.shape[0] - 0.5)
        return self._measure(image, _distinct([card for card in cards if _is_legible(card, frame)]))

    def _measure(self, image: Image, cards: list[Detection]) -> list[Detection]:
        """A box gives the card's range. Its errors partly cancel with those of its mirror image."""
        if not cards:
            return []
        crops, windows = zip(*(coding.crop(image, card.box) for card in cards), strict=True)
        both = np.array([*crops, *(cv2.flip(crop, 1) for crop in crops)])
        outputs = self._reader(coding.reader_input(both))[:, BACKGROUND + 1 :]
        plain, mirrored = outputs.reshape(2, -1, 4)
        moves = (plain + mirrored[:, (2, 1, 0, 3)] * (-1, 1, -1, 1)) / 2
        return [
            replace(card, box=coding.decode_edges(move, window))
            for card, move, window in zip(cards, moves.tolist(), windows, strict=True)
        ]

    def _propose(self, image: Image) -> list[Detection]:
        proposals = []
        for level in _pyramid(image):
            across, down = image.shape[1] / level.shape[1], image.shape[0] / level.shape[0]
            cells = self._finder(coding.finder_input(level[None]))[0]
            for found in coding.decode_cells(cells, _MIN_SCORE):
                box = coding.scaled(found.box, across, down)
                proposals.append(Detection(UNREAD, found.confidence, box))
        return coding.surest_apart(proposals, 0.55)

    def _read(self, image: Image, proposals: list[Detection]) -> list[tuple[Detection, float]]:
        """Each reading, and how likely the reader alone takes it to be."""
        if not proposals:
            return []
        crops, windows = zip(*(coding.crop(image, each.box) for each in proposals), strict=True)
        readings = []
        outputs = self._reader(coding.reader_input(np.array(crops)))
        logits, moves = outputs[:, : BACKGROUND + 1], outputs[:, BACKGROUND + 1 :].tolist()
        all_odds = np.exp(logits - logits.max(1, keepdims=True)).tolist()
        for proposal, odds, move, window in zip(proposals, all_odds, moves, windows, strict=True):
            background, best, cards = odds.pop(), max(odds), sum(odds)
            doubt = _BACKGROUND_ODDS * (1 / proposal.confidence - 1) ** 2
            confidence = best / (cards + background * doubt) if best else 0.0
            box = coding.decode_edges(move, window)
            card = Detection(CLASSES[odds.index(best)], confidence, box)
            readings.append((card, best / (cards + background)))
        return readings


def _pyramid(image: Image) -> Iterator[Image]:
    """The finder knows only cards 8 to 25 pixels tall, so each level is half the last."""
    rows, columns = image.shape[:2]
    scale = min(_SEARCH_PX / max(rows, columns), _MAX_ENLARGEMENT)
    rows, columns = round(rows * scale), round(columns * scale)
    while min(rows, columns) >= _SMALLEST_LEVEL_PX:
        image = coding.resized(image, columns, rows)
        yield image
        rows, columns = rows // 2, columns // 2


def _is_legible(card: Detection, frame: Box) -> bool:
    # A card at the edge, or a narrow one, may be only a part, so there the reader must be surer.
    whole = is_whole(card.box, frame) and card.box.width >= _WHOLE_ASPECT * card.box.height
    least = MIN_CONFIDENCE if whole else _SETTLED_CONFIDENCE
    return (
        card.confidence >= least
        and not (NAMES[card.symbol] == "V" and _is_cut_at_a_side(card.box, frame))
        and card.box.width >= _MIN_ASPECT * card.box.height
        and card.box.share_within(frame) >= MIN_IN_FRAME
    )


def _is_cut_at_a_side(box: Box, frame: Box) -> bool:
    """No reader can tell a V there from a W, however sure it is."""
    return box.left < frame.left or box.right > frame.right


def _distinct(cards: list[Detection]) -> list[Detection]:
    """Keep one reading of each card, and none of a mere part of a card."""
    kept = coding.surest_apart(cards, 0.4)
    sure = [card for card in kept if card.confidence >= 0.5]
    return [
        card
        for card in kept
        if not any(other is not card and card.box.share_within(other.box) > 0.8 for other in sure)
    ]
