"""Levels the frames of a camera that looks up or down, since perception assumes a level one."""

import math

import cv2
import numpy as np

from paddock_core.vision import Image, Intrinsics
from paddock_perception.camera.calibration import camera_matrix


def levelled(image: Image, lens: Intrinsics, up_deg: float) -> Image:
    """What the same lens would see if it looked that much lower. What it did not see is black."""
    if not up_deg:
        return image
    matrix = camera_matrix(lens)
    cos, sin = math.cos(math.radians(up_deg)), math.sin(math.radians(up_deg))
    turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    warp = matrix @ turn @ np.linalg.inv(matrix)
    return np.asarray(cv2.warpPerspective(image, warp, (lens.width, lens.height)), np.uint8)
