"""The folder that holds one of Paddock's own models: a description, a finder and a reader."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError, naming
from paddock_core.text_file import parse_json, read_text
from paddock_perception.detector.coding import BACKGROUND, CELL_PX, CROP_PX
from paddock_perception.detector.runtimes import NcnnNetwork, Network, OnnxNetwork
from paddock_perception.detector.stages import TwoStageDetector

DESCRIPTION = "model.json"
REQUIRED = {"format": 2, "names": [*NAMES.values(), "background"]}
RUNTIMES: dict[str, tuple[Callable[[Path, int], Network], str]] = {
    "onnx": (OnnxNetwork, ".onnx"),
    "ncnn": (NcnnNetwork, ".ncnn.param"),
}
_OUTPUTS = {"finder": (1, 5, *[CROP_PX // CELL_PX] * 2), "reader": (1, BACKGROUND + 1 + 4)}


def check_description(folder: Path) -> None:
    path = folder / DESCRIPTION
    with naming(path):
        description = parse_json(read_text(path))
    for key, wanted in REQUIRED.items():
        found = description.get(key) if isinstance(description, dict) else None
        if found != wanted:
            raise InputError(f"{path}: its {key} is {found}, but must be {wanted}")


def load_two_stage(folder: Path, threads: int, runtime: str) -> TwoStageDetector:
    check_description(folder)
    load, suffix = RUNTIMES[runtime]
    networks: list[Network] = []
    for stage, wanted in _OUTPUTS.items():
        path = folder / f"{stage}{suffix}"
        networks.append(load(path, threads))
        trial = networks[-1](np.zeros((1, 3, CROP_PX, CROP_PX), np.float32))
        if trial.shape != wanted or not np.isfinite(trial).all():
            raise InputError(f"{path}: not a {stage}, which gives {wanted} finite numbers")
    return TwoStageDetector(*networks)
