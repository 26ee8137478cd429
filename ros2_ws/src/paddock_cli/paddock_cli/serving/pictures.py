"""Reads the card in a picture that a team's Pi has sent."""

import re
import reprlib
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from paddock_cli.serving.run_cards import Shot
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.vision import rotated
from paddock_perception.detector.loading import load_configured
from paddock_perception.detector.nearest_card import Aim, read_photograph, symbol_at
from paddock_perception.image_file import decode_image
from paddock_perception.photographs import annotated, fitted

MOST_MEGAPIXELS = 50
NOT_SURE = "NA"
_KEPT_PX = 640, 480
_ENOUGH_PX = 960
_LONGEST_NAME = 16
ACROSS = {"L": 1 / 6, "C": 1 / 2, "R": 5 / 6}
_HALF_SIDE = 0.17
_TIME = re.compile(r"[0-9]{9,}(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Subject:
    """`across` is the share of the picture's width at which its card should be, if that is said."""

    obstacle: str
    across: float | None


def subject_of(file_name: str, stated: str | None = None) -> Subject:
    """From TIME_OBSTACLE_SIDE.jpg. `stated` is the form's own `obstacle_id`, which overrules it."""
    parts = re.sub(r"\.[A-Za-z]\w*\Z", "", re.split(r"[/\\]", file_name)[-1]).split("_")
    if len(parts) > 1 and _TIME.fullmatch(parts[1]) and not _TIME.fullmatch(parts[0]):
        parts[:2] = parts[1], parts[0]
    obstacle = (stated or "".join(parts[1:2])).strip()
    if not obstacle:
        raise InputError(
            f"the file's name {reprlib.repr(file_name)} gives no obstacle; "
            "name it TIME_OBSTACLE_SIDE.jpg, such as 1700000000_3_C.jpg"
        )
    if len(obstacle) > _LONGEST_NAME or not obstacle.isprintable():
        raise InputError(
            f"the obstacle is {reprlib.repr(obstacle)}; "
            f"use at most {_LONGEST_NAME} printable characters"
        )
    return Subject(obstacle, ACROSS.get(parts[-1].upper()) if len(parts) > 2 else None)


def _aim(subject: Subject, planned: Aim | None) -> Aim | None:
    """A name that gives another side than the plan's is not of that plan."""
    if subject.across is None or (planned and abs(planned.across - subject.across) <= _HALF_SIDE):
        return planned
    return Aim(subject.across)


class PictureReader:
    """For one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self._rotate_deg = settings.camera.rotate_deg
        self._confidence = settings.perception.confidence
        self._model = load_configured(settings.perception)
        read_photograph(self._model, np.zeros((*_KEPT_PX[::-1], 3), np.uint8), self._confidence)

    def read(
        self, file: IO[bytes], subject: Subject, planned: Aim | None
    ) -> tuple[dict[str, Any], Shot | None]:
        """A bullseye is no answer: teams' programs take any id for the obstacle's symbol."""
        image = rotated(decode_image(file, MOST_MEGAPIXELS, _ENOUGH_PX), self._rotate_deg)
        reading = read_photograph(self._model, image, self._confidence)
        card = symbol_at(reading, _aim(subject, planned), image.shape[1], self._confidence)
        answer = {
            "obstacle_id": subject.obstacle,
            "image_id": str(card.symbol) if card else NOT_SURE,
            "cards": [
                {"id": c.symbol, "confidence": round(c.confidence, 3)} for c in reading.cards
            ],
        }
        if card is None:
            return answer, None
        picture = annotated(*fitted(image, card, *_KEPT_PX), subject.obstacle)
        return answer, Shot(subject.obstacle, card.symbol, picture)
