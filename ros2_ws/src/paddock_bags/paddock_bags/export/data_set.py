"""A recording's frames as YOLO data sets, with the detector's own boxes for labels.

A missed card's frames are a set of their own: as they stand, they would teach a model to miss it.
"""

import json
import math
import re
from collections import Counter
from pathlib import Path

from paddock_bags.explain.frames import MAX_FRAMES, FrameIndex, stamp_key
from paddock_bags.export.signals import Tables
from paddock_core.arena.cards import NAMES
from paddock_core.geometry import clamp
from paddock_core.vision import Detections

FRAMES, MISSED, UNLABELLED = "frames", "missed", "unlabelled"
_CLASSES = {symbol: index for index, symbol in enumerate(NAMES)}
_HEADINGS = "file", "t", "obstacle", "labelled_by", "symbols", "confidences"
_UNCHECKED = "# Model-labelled: these labels are the detector's own, and nobody has checked them.\n"
_ADVICE = {
    FRAMES: "# Correct what it got wrong before you train on them.\n",
    MISSED: "# The car missed a card in these frames. Label it before you train on them.\n",
}
_SPLIT = """\
# One run's frames are too alike to validate each other: point `val` at another run's.
train: images
val: images
"""


class DataSets:
    """`pictures` counts what was written, by folder. `index` lists each picture in `frames.csv`."""

    def __init__(self, folder: Path, run_name: str, frames: FrameIndex, index: Tables) -> None:
        self._folder, self._frames, self._index = folder, frames, index
        # Several runs' pictures can then be put into one folder.
        self._prefix = re.sub(r"[^\w-]", "_", run_name, flags=re.ASCII)[:60]
        self._stamps: set[float] = set()
        self.pictures = Counter(dict.fromkeys((FRAMES, MISSED, UNLABELLED), 0))
        self.omitted = 0

    def lacks(self, stamp_s: float) -> bool:
        return stamp_key(stamp_s) not in self._stamps

    @property
    def full(self) -> bool:
        return self.pictures.total() >= MAX_FRAMES

    def add(
        self, jpeg: bytes, stamp_s: float | None, obstacle: int | None = None, missed: bool = False
    ) -> None:
        """A frame that the detector is not known to have read gets no label, not an empty one."""
        if stamp_s is not None and not self.lacks(stamp_s):
            return
        if self.full:
            self.omitted += 1
            return
        read = None
        if stamp_s is not None:
            self._stamps.add(stamp_key(stamp_s))
            read = self._frames.reading(stamp_s)
        part = UNLABELLED if read is None else MISSED if missed else FRAMES
        stem = f"{self._prefix}_{self.pictures.total():05}"
        stem += "" if obstacle is None else f"_obstacle-{obstacle}"
        name = f"{part}/{'images/' * bool(read)}{stem}.jpg"
        self._write(name, jpeg)
        if read:
            self._write(f"{part}/labels/{stem}.txt", labels(read.found).encode())
        if read and not self.pictures[part]:
            names = f"names: {json.dumps(list(NAMES.values()))}\n"
            self._write(f"{part}/data.yaml", (_UNCHECKED + _ADVICE[part] + _SPLIT + names).encode())
        self.pictures[part] += 1
        cards = read.found.cards if read else ()
        symbols = " ".join(str(card.symbol) for card in cards)
        confidences = " ".join(f"{card.confidence:.2f}" for card in cards)
        row = name, read and read.t, obstacle, read and "detector", symbols, confidences
        self._index.add_row("frames", _HEADINGS, row)

    def _write(self, name: str, data: bytes) -> None:
        (file := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(data)


def labels(found: Detections) -> str:
    """A line for each card: its class, then its middle and size as shares of the picture."""
    lines, width, height = [], max(found.lens.width, 1), max(found.lens.height, 1)
    for card in found.cards:
        box = card.box
        # A box counts from the first pixel's centre, and a label from its corner.
        left, right = (clamp((x + 0.5) / width, 0, 1) for x in (box.left, box.right))
        top, bottom = (clamp((y + 0.5) / height, 0, 1) for y in (box.top, box.bottom))
        shown = math.isfinite(box.width + box.height) and min(right - left, bottom - top) > 1e-4
        if shown and card.symbol in _CLASSES:
            values = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
            lines.append(f"{_CLASSES[card.symbol]} {' '.join(f'{v:.5f}' for v in values)}\n")
    return "".join(lines)
