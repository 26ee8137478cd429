"""The interface of a card detector, how one is loaded, and how it is run on frames or crops."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from paddock_core.arena.cards import BULLSEYE
from paddock_core.errors import InputError
from paddock_core.settings.mission import PerceptionSettings
from paddock_core.settings.paths import optional_path
from paddock_core.vision import Box, Detection, Frame, Image
from paddock_perception.detector.model_folder import DESCRIPTION, RUNTIMES, load_two_stage
from paddock_perception.detector.reading import Detect
from paddock_perception.detector.yolo import UltralyticsYolo, load_ncnn, load_onnx

DEFAULT_MODEL = Path(__file__).parents[1] / "models"
AS_NEAR = 0.5
"""Cards are all one size. One that is this tall beside another may be on its block or its wall."""


class Detector(Protocol):
    def detect(self, image: Image) -> list[Detection]:
        """The cards in a picture of any size, surest first, down to a confidence of 0.25."""


def load_detector(
    model: Path | None = None, threads: int = 1, runtime: str = "onnx", renames: str = ""
) -> Detector:
    """`runtime` is for Paddock's own models, and `renames` for the classes of a YOLO."""
    if threads < 1:
        raise InputError(f"the detector needs at least 1 thread, not {threads}")
    if runtime.lower() not in RUNTIMES:
        raise InputError(f"perception.runtime is {runtime!r}; use {' or '.join(RUNTIMES)}")
    path = DEFAULT_MODEL if model is None else model
    if not path.exists():
        raise InputError(f"{path}: no such model")
    if (path / DESCRIPTION).exists():
        return load_two_stage(path, threads, runtime.lower())
    if path.name.split(".")[0] in ("finder", "reader") and path.with_name(DESCRIPTION).exists():
        raise InputError(f"{path}: this is half of a model; give its folder, {path.parent}")
    if path.is_dir() and len(params := list(path.glob("*.param"))) == 1:
        return load_ncnn(params[0], threads, renames)
    match path.suffix.lower():
        case ".onnx":
            return load_onnx(path, threads, renames)
        case ".param":
            return load_ncnn(path, threads, renames)
        case ".pt":
            return UltralyticsYolo(path, threads, renames)
    raise InputError(
        f"{path}: not a model; expected a folder with {DESCRIPTION}, or YOLOv8 weights as "
        "a .pt file, an .onnx file or an NCNN export's folder"
    )


def nearest(cards: Iterable[Detection], confidence: float) -> Detection | None:
    """The tallest sure card, as turning only narrows one. A symbol goes before a bullseye."""
    sure = [card for card in cards if card.confidence >= confidence]
    least_px = AS_NEAR * max((card.box.height for card in sure), default=0.0)
    near = (card for card in sure if card.box.height >= least_px)
    return max(near, key=lambda card: (card.symbol != BULLSEYE, card.box.height), default=None)


def load_configured(settings: PerceptionSettings) -> Detector:
    model = optional_path("perception.model", settings.model)
    return load_detector(model, settings.threads, settings.runtime, settings.class_names)


def load_reader(settings: PerceptionSettings) -> Detect:
    return reader(load_configured(settings))


def reader(detector: Detector) -> Detect:
    def detect(frame: Frame, crop: Box | None) -> list[Detection]:
        if crop is None:
            return detector.detect(frame.image)
        return detect_within(detector, frame.image, crop)

    return detect


def detect_within(detector: Detector, image: Image, crop: Box) -> list[Detection]:
    """Boxes are in the whole picture's pixels."""
    left, top = max(math.ceil(crop.left), 0), max(math.ceil(crop.top), 0)
    right, bottom = max(math.ceil(crop.right), 0), max(math.ceil(crop.bottom), 0)
    part = image[top:bottom, left:right]
    found = detector.detect(part) if part.size else []
    return [replace(card, box=_shifted(card.box, left, top)) for card in found]


def _shifted(box: Box, across: int, down: int) -> Box:
    return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)
