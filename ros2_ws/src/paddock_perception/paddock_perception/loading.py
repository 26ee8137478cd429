"""Loads the detector that the settings name."""

from pathlib import Path

from paddock_core.settings.mission import PerceptionSettings
from paddock_perception.detector import load_detector
from paddock_perception.reading import Detect, reader


def load_reader(settings: PerceptionSettings) -> Detect:
    return reader(load_detector(Path(settings.model) if settings.model else None, settings.threads))
