"""Makes the photographs that show what was read."""

import cv2

from paddock_core.arena.cards import NAMES
from paddock_core.vision import Box, Detection, Image

_GREEN, _BLACK, _WHITE = (0, 255, 0), (0, 0, 0), (255, 255, 255)
_ORANGE = (0, 165, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_QUALITY = 90
_PLAIN_PX, _CLOSE_UP_PX, _CLOSE_UP_SIDES = 110, 200, 1.3


def jpeg(image: Image, quality: int = _QUALITY) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def annotated(image: Image, card: Detection, obstacle: int) -> Image:
    """A copy with the box, and a caption at the bottom, which is ground: cards are at eye level."""
    picture = image.copy()
    rows, columns = picture.shape[:2]
    scale = min(columns / 640, rows / 480)
    stroke = max(round(3 * scale), 1)
    left, top, right, bottom = card.box.left, card.box.top, card.box.right, card.box.bottom
    cv2.rectangle(picture, (round(left), round(top)), (round(right), round(bottom)), _GREEN, stroke)
    cv2.rectangle(picture, (0, rows - round(104 * scale)), (columns, rows), _BLACK, cv2.FILLED)
    for text, rise, size, colour in (
        (f"Obstacle {obstacle}, confidence {card.confidence:.2f}", 70, 0.85, _WHITE),
        (f"id {card.symbol}: {NAMES[card.symbol]}", 18, 1.5, _GREEN),
    ):
        origin = round(14 * scale), rows - round(rise * scale)
        weight = max(round(2 * size * scale), 1)
        cv2.putText(picture, text, origin, _FONT, size * scale, colour, weight, cv2.LINE_AA)
    if card.box.height < _PLAIN_PX * scale:
        _add_close_up(picture, card.box, round(_CLOSE_UP_PX * scale))
    return picture


def _add_close_up(picture: Image, box: Box, side: int) -> None:
    """In a corner where the card is not, so that a far one shows plainly in a small tile too."""
    reach = max(round(_CLOSE_UP_SIDES * max(box.width, box.height)), 2)
    close = cv2.getRectSubPix(picture, (reach, reach), box.centre)
    rows = slice(side) if box.bottom > len(picture) - side else slice(-side, None)
    picture[rows, -side:] = cv2.resize(close, (side, side), interpolation=cv2.INTER_CUBIC)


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
