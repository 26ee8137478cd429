"""Loads the detector that the settings name."""

from paddock_core.settings.mission import PerceptionSettings
from paddock_core.settings.paths import optional_path
from paddock_perception.detector.interface import Detector, load_detector
from paddock_perception.detector.reading import Detect, reader


def load_configured(settings: PerceptionSettings) -> Detector:
    model = optional_path("perception.model", settings.model)
    return load_detector(model, settings.threads, settings.runtime, settings.class_names)


def load_reader(settings: PerceptionSettings) -> Detect:
    return reader(load_configured(settings))
