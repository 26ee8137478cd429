"""A team's YOLOv8 detector: its weights in Ultralytics, or its ONNX or NCNN export."""

import ast
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.errors import InputError, naming
from paddock_core.text_file import parse_yaml, read_text
from paddock_core.vision import Box, Detection, Image
from paddock_perception.detector.class_names import card_ids, listed_names
from paddock_perception.detector.coding import MIN_CONFIDENCE, check_picture, resized, surest_apart
from paddock_perception.detector.runtimes import NcnnNetwork, Network, OnnxNetwork

_SAME_CARD_OVERLAP = 0.5
_PADDING = 114
_MAX_SIDE_PX = 4096


class ExportedYolo:
    def __init__(self, network: Network, cards: Sequence[int], rows: int, columns: int) -> None:
        self._network, self._cards = network, cards
        self._rows, self._columns = rows, columns

    def detect(self, image: Image) -> list[Detection]:
        check_picture(image)
        scale = min(self._rows / image.shape[0], self._columns / image.shape[1])
        rows, columns = (max(round(side * scale), 1) for side in image.shape[:2])
        top, left = (self._rows - rows) // 2, (self._columns - columns) // 2
        canvas = np.full((self._rows, self._columns, 3), _PADDING, np.uint8)
        canvas[top : top + rows, left : left + columns] = resized(image, columns, rows)
        planes = np.asarray(cv2.dnn.blobFromImage(canvas, 1 / 255, swapRB=True), np.float32)
        found = self._candidates(self._network(planes))
        found[:, :4] = (found[:, :4] - (left, top, left, top)) / scale
        return _detections(found, self._cards, image)

    def _candidates(self, output: NDArray[np.float32]) -> NDArray[np.float32]:
        """Rows of left, top, right, bottom, confidence and class."""
        if output.ndim == 3 and output.shape[1] == 4 + len(self._cards):
            middles, sizes, scores = np.split(output[0], [2, 4])
            corners = [*(middles - sizes / 2), *(middles + sizes / 2)]
            return np.stack([*corners, scores.max(0), scores.argmax(0)], 1, dtype=np.float32)
        # An export with `nms=True` gives such rows itself.
        if output.ndim == 3 and output.shape[2] == 6:
            return np.array(output[0])
        raise InputError(
            f"its output has the shape {output.shape}, which is not that of a YOLOv8 detector "
            f"with {len(self._cards)} classes"
        )


class UltralyticsYolo:
    def __init__(self, path: Path, threads: int, renames: str) -> None:
        self._model = load_ultralytics(path)
        with naming(path):
            self._cards = _cards({"task": self._model.task, "names": self._model.names}, renames)
        # Its first prediction sets the number of threads, so ours comes after.
        self.detect(np.zeros((32, 32, 3), np.uint8))
        sys.modules["torch"].set_num_threads(threads)

    def detect(self, image: Image) -> list[Detection]:
        check_picture(image)
        (result,) = self._model.predict(image, conf=MIN_CONFIDENCE, verbose=False, rect=False)
        return _detections(result.boxes.data.cpu().numpy(), self._cards, image)


def import_ultralytics() -> Any:
    """Offline, and with its messages on standard error."""
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
    with redirect_stdout(sys.stderr):
        import ultralytics
    return ultralytics


def load_ultralytics(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        ultralytics = import_ultralytics()
    except ImportError as error:
        raise InputError(
            f"{path}: needs Ultralytics, which is not in this environment. Use "
            "`training/run detect`, or convert it with `training/run export`"
        ) from error
    # Unpickling raises almost anything.
    with naming(f"{path}: not usable Ultralytics weights", Exception):
        return ultralytics.YOLO(path.absolute())


def load_onnx(path: Path, threads: int, renames: str) -> ExportedYolo:
    network = OnnxNetwork(path, threads)
    metadata: dict[str, object] = dict(network.metadata)
    for key in network.metadata.keys() & {"names", "imgsz"}:
        try:
            metadata[key] = ast.literal_eval(network.metadata[key])
        except (ValueError, SyntaxError, RecursionError) as error:
            raise InputError(f"{path}: the {key} in its metadata cannot be read") from error
    return _exported(path, network, metadata, renames)


def load_ncnn(param: Path, threads: int, renames: str) -> ExportedYolo:
    path = param.with_name("metadata.yaml")
    with naming(path):
        metadata = parse_yaml(read_text(path))
    network = NcnnNetwork(param, threads)
    return _exported(path, network, metadata if isinstance(metadata, dict) else {}, renames)


def _exported(
    path: Path, network: Network, metadata: Mapping[str, object], renames: str
) -> ExportedYolo:
    with naming(path):
        if "stride" in metadata and not metadata.keys() & {"task", "imgsz"}:
            raise InputError("YOLOv5 is not supported; export a YOLOv8 detector, or a later one")
        cards = _cards(metadata, renames)
        match metadata.get("imgsz"):
            case [int(rows), int(columns)] if (
                0 < min(rows, columns) <= max(rows, columns) <= _MAX_SIDE_PX
            ):
                detector = ExportedYolo(network, cards, rows, columns)
            case size:
                raise InputError(f"its imgsz is {size}, not two sides of 1 to {_MAX_SIDE_PX} px")
        detector.detect(np.zeros((32, 32, 3), np.uint8))
    return detector


def _cards(metadata: Mapping[str, object], renames: str) -> tuple[int, ...]:
    if (task := metadata.get("task", "detect")) != "detect":
        raise InputError(f"its task is {task}; only a model trained to detect can be used")
    return card_ids(listed_names(metadata.get("names")), renames)


def _detections(found: NDArray[np.float32], cards: Sequence[int], image: Image) -> list[Detection]:
    """One reading of each card, whatever its class."""
    found = found[found[:, 4] >= MIN_CONFIDENCE]
    rows, columns = image.shape[:2]
    # YOLO's origin is the first pixel's corner, and ours is its centre.
    corners = np.clip(found[:, :4], 0, (columns, rows, columns, rows)) - 0.5
    boxes = (Box(*edges) for edges in corners.tolist())
    scored = (
        Detection(cards[int(index)], confidence, box)
        for box, (confidence, index) in zip(boxes, found[:, 4:6].tolist(), strict=True)
        if box.width > 0 and box.height > 0
    )
    return surest_apart(scored, _SAME_CARD_OVERLAP)
