"""Loads the detector that the settings name, and runs it on frames or on crops of them."""

import math
from dataclasses import replace

from paddock_core.settings.mission import PerceptionSettings
from paddock_core.settings.paths import optional_path
from paddock_core.vision import Box, Detection, Frame
from paddock_perception.detector.interface import Detector, load_detector
from paddock_perception.detector.reading import Detect


def load_configured(settings: PerceptionSettings) -> Detector:
    model = optional_path("perception.model", settings.model)
    return load_detector(model, settings.threads, settings.runtime, settings.class_names)


def load_reader(settings: PerceptionSettings) -> Detect:
    return reader(load_configured(settings))


def reader(detector: Detector) -> Detect:
    def detect(frame: Frame, crop: Box | None) -> list[Detection]:
        if crop is None:
            return detector.detect(frame.image)
        left, top = max(math.ceil(crop.left), 0), max(math.ceil(crop.top), 0)
        right, bottom = max(math.ceil(crop.right), 0), max(math.ceil(crop.bottom), 0)
        part = frame.image[top:bottom, left:right]
        found = detector.detect(part) if part.size else []
        return [replace(card, box=_shifted(card.box, left, top)) for card in found]

    return detect


def _shifted(box: Box, across: int, down: int) -> Box:
    return Box(box.left + across, box.top + down, box.right + across, box.bottom + down)
