"""Straightens frames by the `camera_info` file of ROS's camera calibrator."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from paddock_core.arena.layout_rules import parse_number, parse_whole
from paddock_core.errors import InputError, naming
from paddock_core.text_file import parse_yaml, read_text
from paddock_core.vision import Image, Intrinsics

_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8}


@dataclass(frozen=True)
class Calibration:
    lens: Intrinsics
    distortion: tuple[float, ...]

    def straightened(self, image: Image) -> Image:
        """The picture that a pinhole camera with this lens would have taken."""
        if not any(self.distortion):
            return image
        return np.asarray(cv2.remap(image, *self._maps, cv2.INTER_LINEAR), np.uint8)

    @cached_property
    def _maps(self) -> tuple[Any, Any]:
        lens, matrix = self.lens, _matrix(self.lens)
        size, distortion = (lens.width, lens.height), np.array(self.distortion)
        return cv2.initUndistortRectifyMap(
            matrix, distortion, np.eye(3), matrix, size, cv2.CV_16SC2
        )


def _matrix(lens: Intrinsics) -> NDArray[np.float64]:
    return np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])


def load_calibration(path: Path) -> Calibration:
    with naming(path):
        return _calibration(parse_yaml(read_text(path)))


def _calibration(document: object) -> Calibration:
    if not isinstance(document, dict) or "camera_matrix" not in document:
        raise InputError("there is no camera_matrix; expected a camera_info file")
    width, height = (parse_whole(document.get(key), key) for key in ("image_width", "image_height"))
    fx, _, cx, _, fy, cy, *_ = _numbers(document, "camera_matrix", 9)
    if min(fx, fy) <= 0 or not (0 < cx < width and 0 < cy < height):
        raise InputError("camera_matrix needs focal lengths above 0, and a centre in the picture")
    model = str(document.get("distortion_model", "plumb_bob"))
    if model not in _COEFFICIENTS:
        raise InputError(f"distortion_model is {model}; use {' or '.join(_COEFFICIENTS)}")
    distortion = _numbers(document, "distortion_coefficients", _COEFFICIENTS[model])
    return Calibration(Intrinsics(width, height, fx, fy, cx, cy), distortion)


def _numbers(document: dict[str, object], key: str, count: int) -> tuple[float, ...]:
    match document.get(key):
        case {"data": list(values)} if len(values) == count:
            return tuple(parse_number(value, f"a value of {key}") for value in values)
    raise InputError(f"{key} needs `data`, a list of {count} numbers")
