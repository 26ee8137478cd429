"""The interface of a card detector, and the way to load one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from paddock_core.arena.cards import BULLSEYE
from paddock_core.errors import InputError
from paddock_core.vision import Detection, Image
from paddock_perception.detector.model_folder import DESCRIPTION, RUNTIMES, load_two_stage
from paddock_perception.detector.yolo import UltralyticsYolo, load_ncnn, load_onnx

DEFAULT_MODEL = Path(__file__).parents[1] / "models"
AS_NEAR = 0.6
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
