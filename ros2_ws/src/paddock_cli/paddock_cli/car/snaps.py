"""Reads the cards in the pictures that `paddock drive` takes at each `SNAP`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from paddock_cli.car.move_words import Snap
from paddock_cli.serving.pictures import ACROSS
from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings import Settings
from paddock_missions.move_drive import MoveDrive
from paddock_perception.detector.loading import load_configured
from paddock_perception.detector.nearest_card import Aim, read_photograph, symbol_at
from paddock_perception.photographs import annotated, jpeg


class SnapReader:
    """Make it before the car moves, so that a bad model or folder is refused first."""

    def __init__(self, settings: Settings, folder: Path | None) -> None:
        self._confidence, self._folder = settings.perception.confidence, folder
        self._model = load_configured(settings.perception)
        if folder:
            with os_errors_as(f"{folder}: cannot be written"):
                folder.mkdir(parents=True, exist_ok=True)
                if any(folder.iterdir()):
                    raise InputError(f"{folder} is in use; name a new folder with --photos")

    def read(
        self, snaps: Sequence[Snap], drive: MoveDrive, symbols: Mapping[int, int]
    ) -> Iterator[dict[str, Any]]:
        """`symbols` are the true ones, in a simulation."""
        for number, snap in enumerate(snaps, 1):
            row = {"snap": snap.word, "obstacle": snap.obstacle, "after_moves": snap.after}
            row |= {"id": None, "name": None, "true_id": symbols.get(snap.obstacle), "photo": None}
            if (image := drive.pictures.get(snap.after)) is None:
                yield row | {"reason": drive.no_picture.get(snap.after, "not reached")}
                continue
            reading = read_photograph(self._model, image, self._confidence)
            aim = Aim(ACROSS[snap.side]) if snap.side else None
            reason = "no symbol is sure"
            if card := symbol_at(reading, aim, image.shape[1], self._confidence):
                row |= {"id": card.symbol, "name": NAMES[card.symbol]}
                is_wrong = row["true_id"] not in (None, card.symbol)
                reason = f"the true id is {row['true_id']}" if is_wrong else ""
            if self._folder:
                file = self._folder / f"{number}-obstacle-{snap.obstacle}.jpg"
                file.write_bytes(jpeg(annotated(image, card, snap.obstacle) if card else image))
                row["photo"] = str(file)
            yield row | {"reason": reason}
