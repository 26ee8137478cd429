"""Trains and exports YOLO detectors with Ultralytics, offline."""

import shutil
from pathlib import Path
from typing import Any

import torch

from paddock_core.errors import InputError
from paddock_perception.detector.yolo import import_ultralytics, load_ultralytics
from training.inks import PLAIN_FONTS, font

_BATCH = 16


def train_yolo(
    data: Path,
    weights: str,
    epochs: int,
    size: int,
    out: Path,
    seed: int,
    device: str,
    threads: int,
) -> Path:
    """Returns the best weights. A run that was stopped in `out` goes on."""
    if not data.is_file():
        raise InputError(f"{data}: no such file; `training/run scenes` writes a data set")
    ultralytics = import_ultralytics()
    # It would download this font.
    shutil.copyfile(
        str(font(PLAIN_FONTS[0], 160).path), ultralytics.utils.USER_CONFIG_DIR / "Arial.ttf"
    )
    last = out / "weights" / "last.pt"
    resume = last.exists()
    model = load_ultralytics(last) if resume else _start(ultralytics, weights)
    if resume and model.ckpt["epoch"] < 0:
        raise InputError(f"--out {out} holds a finished run; choose another folder")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(threads))
    try:
        model.train(
            data=str(data.absolute()),
            epochs=epochs,
            imgsz=size,
            batch=_BATCH,
            nbs=_BATCH,
            seed=seed,
            device=device,
            project=str(out.absolute().parent),
            name=out.absolute().name,
            exist_ok=True,
            resume=resume,
            # A mirrored left arrow is a right arrow, and a cut card may be another card.
            fliplr=0.0,
            mosaic=0.0,
            translate=0.03,
            scale=0.2,
            amp=False,  # Its check of mixed precision downloads a model.
            plots=False,
        )
    except RuntimeError as error:
        raise InputError(f"Ultralytics could not train on {data}: {error}") from error
    return out / "weights" / "best.pt"


def export_yolo(weights: Path, size: int | None) -> list[Path]:
    options = {} if size is None else {"imgsz": size}
    return [
        Path(load_ultralytics(weights).export(format=kind, device="cpu", **options))
        for kind in ("onnx", "ncnn")
    ]


def _start(ultralytics: Any, weights: str) -> Any:
    if not weights.endswith(".yaml"):
        return load_ultralytics(Path(weights))
    try:
        return ultralytics.YOLO(weights)
    except FileNotFoundError as error:
        raise InputError(f"--weights {weights}: no such architecture; try yolov8n.yaml") from error
