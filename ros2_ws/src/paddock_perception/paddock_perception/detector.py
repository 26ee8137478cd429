"""The interface of a card detector, and the way to load one."""

from pathlib import Path
from typing import Protocol

from paddock_core.vision import Detection, Image
from paddock_perception.detector_onnx import Network
from paddock_perception.detector_stages import TwoStageDetector

DEFAULT_MODEL = Path(__file__).parent / "models"


class Detector(Protocol):
    def detect(self, image: Image) -> list[Detection]:
        """The cards in a picture of any size, surest first, down to a confidence of 0.25."""
        ...


def load_detector(model: Path | None = None, threads: int = 1) -> Detector:
    """Load the shipped model, or another folder that holds `finder.onnx` and `reader.onnx`."""
    folder = DEFAULT_MODEL if model is None else model
    return TwoStageDetector(Network(folder, "finder", threads), Network(folder, "reader", threads))
