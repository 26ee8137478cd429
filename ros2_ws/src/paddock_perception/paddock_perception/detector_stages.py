"""Finds likely cards at reduced resolution, then reads each one from the full picture."""

from collections.abc import Iterator

import numpy as np

from paddock_core.vision import Box, Detection, Image
from paddock_perception.detector_coding import (
    BACKGROUND,
    CLASSES,
    MAX_CARDS,
    MIN_CONFIDENCE,
    Proposal,
    check_picture,
    crop,
    decode_cells,
    decode_edges,
    finder_input,
    reader_input,
    resized,
    scaled,
)
from paddock_perception.runtimes import Network

_SEARCH_PX = 320
_MAX_ENLARGEMENT = 1.5
_SMALLEST_LEVEL_PX = 12
_MIN_SCORE = 0.15
_WORTH_REREADING = 0.05
_SETTLED_OVERLAP = 0.85
_SETTLED_CONFIDENCE = 0.9
_MIN_IN_FRAME = 0.88
"""The ink's margin is 0.12 of the card. With more cut off, an E may have become an F."""
_MIN_ASPECT = 0.3


class TwoStageDetector:
    def __init__(self, finder: Network, reader: Network) -> None:
        self._finder = finder
        self._reader = reader

    def detect(self, image: Image) -> list[Detection]:
        check_picture(image)
        boxes = self._propose(image)
        cards, doubtful = [], []
        for box, card in zip(boxes, self._read(image, boxes), strict=True):
            is_framed = card.box.overlap(box) >= _SETTLED_OVERLAP
            if is_framed and card.confidence >= _SETTLED_CONFIDENCE:
                cards.append(card)
            elif card.confidence >= _WORTH_REREADING:
                doubtful.append(card.box)
        cards += self._read(image, doubtful)
        frame = Box(-0.5, -0.5, image.shape[1] - 0.5, image.shape[0] - 0.5)
        return _distinct([card for card in cards if _is_legible(card, frame)])

    def _propose(self, image: Image) -> list[Box]:
        proposals = []
        for level in _pyramid(image):
            across, down = image.shape[1] / level.shape[1], image.shape[0] / level.shape[0]
            for found in decode_cells(self._finder(finder_input(level[None]))[0], _MIN_SCORE):
                proposals.append(Proposal(found.score, scaled(found.box, across, down)))
        boxes: list[Box] = []
        for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
            if all(proposal.box.overlap(box) < 0.55 for box in boxes):
                boxes.append(proposal.box)
                if len(boxes) == MAX_CARDS:
                    break
        return boxes

    def _read(self, image: Image, boxes: list[Box]) -> list[Detection]:
        if not boxes:
            return []
        crops, windows = zip(*(crop(image, box) for box in boxes), strict=True)
        cards = []
        outputs = self._reader(reader_input(np.stack(crops)))
        for output, window in zip(outputs, windows, strict=True):
            logits, moves = np.split(output, [BACKGROUND + 1])
            odds = np.exp(logits - logits.max())
            best = int(odds[:BACKGROUND].argmax())
            confidence = float(odds[best] / odds.sum())
            cards.append(Detection(CLASSES[best], confidence, decode_edges(moves, window)))
        return cards


def _pyramid(image: Image) -> Iterator[Image]:
    """The finder knows only cards 8 to 25 pixels tall, so each level is half the last."""
    rows, columns = image.shape[:2]
    scale = min(_SEARCH_PX / max(rows, columns), _MAX_ENLARGEMENT)
    rows, columns = round(rows * scale), round(columns * scale)
    while min(rows, columns) >= _SMALLEST_LEVEL_PX:
        image = resized(image, columns, rows)
        yield image
        rows, columns = rows // 2, columns // 2


def _is_legible(card: Detection, frame: Box) -> bool:
    return (
        card.confidence >= MIN_CONFIDENCE
        and card.box.width >= _MIN_ASPECT * card.box.height
        and _share_within(card.box, frame) >= _MIN_IN_FRAME
    )


def _distinct(cards: list[Detection]) -> list[Detection]:
    """Keep one reading of each card, and none of a mere part of a card."""
    kept: list[Detection] = []
    for card in sorted(cards, key=lambda card: -card.confidence):
        if all(card.box.overlap(other.box) < 0.4 for other in kept):
            kept.append(card)
    sure = [card for card in kept if card.confidence >= 0.5]
    return [
        card
        for card in kept
        if not any(other is not card and _share_within(card.box, other.box) > 0.8 for other in sure)
    ]


def _share_within(box: Box, outer: Box) -> float:
    across = min(box.right, outer.right) - max(box.left, outer.left)
    down = min(box.bottom, outer.bottom) - max(box.top, outer.top)
    return max(across, 0) * max(down, 0) / (box.width * box.height)
