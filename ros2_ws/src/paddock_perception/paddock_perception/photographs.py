"""Makes the photographs that show what was read."""

from dataclasses import replace

import cv2
import numpy as np

from paddock_core.arena.cards import NAMES
from paddock_core.vision import Box, Detection, Image
from paddock_perception.detector.coding import box_about, resized, scaled

_GREEN, _BLACK, _WHITE = (0, 255, 0), (0, 0, 0), (255, 255, 255)
_ORANGE = (0, 165, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_QUALITY = 90
_PLAIN_PX, _CLOSE_UP_PX, _CLOSE_UP_SIDES = 110, 200, 1.3


def jpeg(image: Image, quality: int = _QUALITY) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def annotated(image: Image, card: Detection, obstacle: int | str) -> Image:
    """A copy with the box, a caption, and a close-up if the card is small. None covers the card."""
    picture, box = image.copy(), card.box
    rows, columns = picture.shape[:2]
    scale = min(columns / 640, rows / 480)
    stroke, band = max(round(3 * scale), 1), round(104 * scale)
    below = box.bottom + stroke < rows - band or box.top - stroke < band
    foot = rows if below else band
    cv2.rectangle(picture, (0, foot - band), (columns, foot), _BLACK, cv2.FILLED)
    for text, rise, size, colour in (
        (f"Obstacle {obstacle}, confidence {card.confidence:.2f}", 70, 0.85, _WHITE),
        (f"id {card.symbol}: {NAMES[card.symbol]}", 18, 1.5, _GREEN),
    ):
        origin = round(14 * scale), foot - round(rise * scale)
        weight = max(round(2 * size * scale), 1)
        cv2.putText(picture, text, origin, _FONT, size * scale, colour, weight, cv2.LINE_AA)
    if box.height < _PLAIN_PX * scale:
        side = round(_CLOSE_UP_PX * scale)
        near, far = (rows - side, 0) if below else (0, rows - side)
        corners = (columns - side, near), (columns - side, far), (0, far)
        places = (Box(x, y, x + side, y + side) for x, y in corners)
        place = min(places, key=box.overlap)
        x, y = int(place.left), int(place.top)
        picture[y : y + side, x : x + side] = _close_up(image, box, side, stroke)
    _frame(picture, box, stroke)
    return picture


def fitted(image: Image, card: Detection, columns: int, rows: int) -> tuple[Image, Detection]:
    """The whole picture at this size, undistorted, with black to its right or below."""
    height, width = image.shape[:2]
    scale = min(columns / width, rows / height)
    across, down = max(round(width * scale), 1), max(round(height * scale), 1)
    picture = np.zeros((rows, columns, 3), np.uint8)
    picture[:down, :across] = resized(image, across, down)
    return picture, replace(card, box=scaled(card.box, across / width, down / height))


def _close_up(image: Image, box: Box, side: int, stroke: int) -> Image:
    """So that a far card shows plainly in a small tile too."""
    reach = max(round(_CLOSE_UP_SIDES * max(box.width, box.height)), 2)
    part = cv2.getRectSubPix(image, (reach, reach), box.centre)
    close = np.asarray(cv2.resize(part, (side, side), interpolation=cv2.INTER_CUBIC), np.uint8)
    _frame(
        close,
        box_about(side / 2, side / 2, box.width * side / reach, box.height * side / reach),
        stroke,
    )
    return close


def _frame(picture: Image, box: Box, stroke: int) -> None:
    """Outside the box, or it would hide much of a far card."""
    corner = round(box.left) - stroke, round(box.top) - stroke
    opposite = round(box.right) + stroke, round(box.bottom) + stroke
    cv2.rectangle(picture, corner, opposite, _GREEN, stroke)


def marked(image: Image, cards: list[Detection], chosen: Detection | None) -> Image:
    """A copy with every card boxed and named: the chosen one in green, and the rest in orange."""
    picture = image.copy()
    scale = max(picture.shape[:2]) / 640
    stroke = max(round(2 * scale), 1)
    for card in sorted(cards, key=lambda card: card is chosen):
        colour, box = _GREEN if card is chosen else _ORANGE, card.box
        corners = (round(box.left), round(box.top)), (round(box.right), round(box.bottom))
        cv2.rectangle(picture, *corners, colour, stroke)
        text = f"{NAMES[card.symbol]} (id {card.symbol}) {card.confidence:.2f}"
        (width, height), drop = cv2.getTextSize(text, _FONT, 0.6 * scale, stroke)
        left = max(min(round(box.left), picture.shape[1] - width), 0)
        line = max(round(box.top) - drop - stroke, height)
        cv2.rectangle(picture, (left, line - height), (left + width, line + drop), _BLACK, -1)
        cv2.putText(picture, text, (left, line), _FONT, 0.6 * scale, colour, stroke, cv2.LINE_AA)
    return picture
