"""Times the card detector beside a stock YOLOv8n, and checks that its runtimes agree.

Run it as `training/run python -m benchmarks.detector_speed`. The YOLO is untrained, which does
not change its time. Set PADDOCK_REFERENCE_DATA to compare the runtimes on photographs too.
"""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from benchmarks.detector import BANDS, THRESHOLD, views
from numpy.typing import NDArray
from training.export import load_model
from training.networks import answer
from training.yolo import export_yolo

from paddock_core.arena.cards import NAMES
from paddock_core.vision import Image
from paddock_perception.detector.coding import Planes
from paddock_perception.detector.loading import DEFAULT_MODEL, Detector, load_detector, nearest
from paddock_perception.detector.stages import TwoStageDetector
from paddock_perception.detector.yolo import import_ultralytics
from paddock_perception.image_file import images_in, read_image

BASELINE = "YOLOv8n at 640 px, ONNX Runtime"
TIMED_FRAMES = 31


def in_torch(network: torch.nn.Module, planes: Planes) -> NDArray[np.float32]:
    with torch.no_grad():
        return np.asarray(answer(network, planes).contiguous())


def stock_yolos(folder: Path) -> dict[str, Detector]:
    ultralytics = import_ultralytics()
    model = ultralytics.YOLO("yolov8n.yaml")
    model.model = ultralytics.nn.tasks.DetectionModel("yolov8n.yaml", nc=len(NAMES), verbose=False)
    model.model.names = dict(enumerate(NAMES.values()))
    model.save(weights := folder / "stock.pt")
    onnx, ncnn = export_yolo(weights, 640)
    return {BASELINE: load_detector(onnx), "YOLOv8n at 640 px, NCNN": load_detector(ncnn)}


def measure_time(detectors: dict[str, Detector], frames: Sequence[Image]) -> None:
    """They take turns at each frame, so that a busy machine slows all alike."""
    spent_ms: dict[str, list[float]] = {name: [] for name in detectors}
    for frame in frames:
        for name, detector in detectors.items():
            began_s = time.process_time()
            detector.detect(frame)
            spent_ms[name].append(1000 * (time.process_time() - began_s))
    print("| 640 × 480 frame, one thread | median CPU ms | share of the baseline |")
    print("| --- | --- | --- |")
    for name, times_ms in spent_ms.items():
        share = np.median(times_ms) / np.median(spent_ms[BASELINE])
        print(f"| {name} | {np.median(times_ms):.1f} | {share:.2f} |")


def main() -> None:
    networks = (partial(in_torch, network) for network in load_model(DEFAULT_MODEL))
    ours: dict[str, Detector] = {
        "Paddock, ONNX Runtime": load_detector(),
        "Paddock, NCNN": load_detector(runtime="ncnn"),
        "Paddock, PyTorch": TwoStageDetector(*networks),
    }
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        yolos = stock_yolos(Path(folder))
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    images = [image for image, _ in views(BANDS[0], 3 * TIMED_FRAMES, 0)]
    measure_time(ours | yolos, images[:TIMED_FRAMES])
    if reference := os.environ.get("PADDOCK_REFERENCE_DATA"):
        images += map(read_image, images_in(Path(reference, "photos")))
    agreed = 0
    for image in images:
        cards = [nearest(detector.detect(image), THRESHOLD) for detector in ours.values()]
        agreed += len({card and card.symbol for card in cards}) == 1
    print(f"\nPaddock's three runtimes give the same id for {agreed} of {len(images)} pictures")


if __name__ == "__main__":
    main()
