"""`paddock.Detector`."""

import time
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddock.settings import or_shipped
from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_core.vision import Detection, Image


class Detector:
    """Loads the model that `perception.model` names, once for any number of pictures."""

    def __init__(self, *, settings: Settings | None = None) -> None:
        from paddock_perception.detector.loading import load_configured

        self._settings = or_shipped(settings)
        self._model = load_configured(self._settings.perception)

    def read(
        self, picture: "str | Path | Image", *, annotate: str | Path | None = None
    ) -> dict[str, Any]:
        """The nearest card in a file or a BGR array. `annotate` names a JPEG to mark it in."""
        from paddock_core.vision import rotated
        from paddock_perception.detector.nearest_card import read_photograph
        from paddock_perception.photographs import jpeg, marked

        image = rotated(_pixels(picture), self._settings.camera.rotate_deg)
        began_s = time.perf_counter()
        reading = read_photograph(self._model, image, self._settings.perception.confidence)
        spent_ms = round(1000 * (time.perf_counter() - began_s), 1)
        if annotate:
            copy = Path(annotate)
            if isinstance(picture, str | Path) and copy.exists() and copy.samefile(picture):
                raise InputError(f"{annotate}: the marked copy would replace the picture itself")
            with os_errors_as(f"{annotate}: cannot be written"):
                copy.write_bytes(jpeg(marked(image, reading.cards, reading.answer)))
        return {**fields(reading.answer), "cards": [*map(fields, reading.cards)], "ms": spent_ms}


def fields(card: "Detection | None") -> dict[str, object]:
    return {
        "id": card and card.symbol,
        "name": card and NAMES[card.symbol],
        "confidence": card and round(card.confidence, 3),
        "box": card and [round(edge, 1) for edge in astuple(card.box)],
    }


def _pixels(picture: "str | Path | Image") -> "Image":
    import numpy as np

    from paddock_perception.detector.coding import check_picture
    from paddock_perception.image_file import read_image

    if isinstance(picture, str | Path):
        return read_image(Path(picture))
    if not isinstance(picture, np.ndarray):
        raise InputError(f"a picture must be a file or an array, not {type(picture).__name__}")
    check_picture(picture)
    return np.ascontiguousarray(picture)
