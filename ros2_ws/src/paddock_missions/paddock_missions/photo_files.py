"""Writes a run's photographs to disk, and tiles them into one picture."""

import logging
import math
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from paddock_core.arena.cards import NAMES
from paddock_core.arena.observation import Target
from paddock_core.disk import sync
from paddock_core.vision import Image
from paddock_missions.photos import Saved, Sheet, Snapshot

SHEET_NAME = "tiled.jpg"
_TILE_PX = (480, 360)
_CAPTION_PX = 48
_MARGIN_PX = 6
_PAPER = (255, 255, 255)

_log = logging.getLogger(__name__)


def save(snapshot: Snapshot) -> Saved:
    if not snapshot.run_folder:
        return Saved("", "the recorder has no folder for this run")
    folder = Path(snapshot.run_folder, "photos")
    annotated = folder / f"obstacle-{snapshot.obstacle}.jpg"
    try:
        _write(folder / f"obstacle-{snapshot.obstacle}-raw.jpg", snapshot.observation.raw_jpeg)
        _write(annotated, snapshot.observation.annotated_jpeg)
    except OSError as error:
        return Saved("", f"{folder}: {error.strerror}")
    return Saved(str(annotated))


def saved_photos(run_folder: Path) -> dict[int, str]:
    """The annotated photographs of a run, by obstacle."""
    files = {f.stem.removeprefix("obstacle-"): f for f in run_folder.glob("photos/obstacle-*.jpg")}
    return {int(name): str(file) for name, file in files.items() if name.isdecimal()}


def tile(sheet: Sheet) -> None:
    targets = sorted((t for t in sheet.targets if t.photo), key=lambda target: target.obstacle)
    if not targets:
        return
    file = Path(sheet.run_folder, "photos", SHEET_NAME)
    try:
        _write(file, tiled_jpeg((t.obstacle, t.symbol, _photo(t)) for t in targets))
    except (OSError, cv2.error) as error:
        _log.error("%s was not written: %s", file, error)


def tiled_jpeg(photos: Iterable[tuple[int | str, int, Image]]) -> bytes:
    """Of one or more photographs, each after its obstacle and its symbol."""
    tiles = [_captioned(*photo) for photo in photos]
    columns = math.ceil(len(tiles) / math.ceil(len(tiles) / 4))
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % columns)
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    return cv2.imencode(".jpg", np.vstack(rows))[1].tobytes()


def _photo(target: Target) -> Image:
    return np.asarray(cv2.imdecode(np.fromfile(target.photo, np.uint8), cv2.IMREAD_COLOR))


def _captioned(obstacle: int | str, symbol: int, photo: Image) -> Image:
    small = cv2.resize(photo, _TILE_PX, interpolation=cv2.INTER_AREA)
    margins = _MARGIN_PX, _CAPTION_PX, _MARGIN_PX, _MARGIN_PX
    framed = cv2.copyMakeBorder(small, *margins, cv2.BORDER_CONSTANT, value=_PAPER)
    caption = f"Obstacle {obstacle}: id {symbol} ({NAMES[symbol]})"
    place = _MARGIN_PX, framed.shape[0] - _CAPTION_PX // 3
    cv2.putText(framed, caption, place, cv2.FONT_HERSHEY_SIMPLEX, 0.85, (0, 0, 0), 2, cv2.LINE_AA)
    return np.asarray(framed)


def _write(file: Path, data: bytes) -> None:
    """A reported photograph must outlast a power cut, and a full disk leave no half of one."""
    try:
        file.write_bytes(data)
        sync(file)
    except OSError:
        file.unlink(missing_ok=True)
        raise
