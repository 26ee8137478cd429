"""Loads one of the detector's two networks into ONNX Runtime, and checks that it is ours."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from paddock_core.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.vision import Image

FORMAT_VERSION = 1


def metadata(stage: str) -> dict[str, str]:
    """What a network's file must say of itself."""
    return {
        "paddock_format": str(FORMAT_VERSION),
        "stage": stage,
        "names": json.dumps([*NAMES.values(), "background"]),
    }


class Network:
    def __init__(self, folder: Path, stage: str, threads: int) -> None:
        if threads < 1:
            raise InputError(f"the detector needs at least 1 thread, not {threads}")
        path = folder / f"{stage}.onnx"
        if not path.is_file():
            raise InputError(
                f"{path}: no such file; a model is a folder with finder.onnx and reader.onnx"
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"{path}: not a usable ONNX model: {error}") from error
        found = self._session.get_modelmeta().custom_metadata_map
        for key, wanted in metadata(stage).items():
            if found.get(key) != wanted:
                raise InputError(f"{path}: its {key} is {found.get(key)}, but must be {wanted}")

    def __call__(self, pictures: Image) -> NDArray[np.float32]:
        return np.asarray(self._session.run(None, {"pictures": pictures})[0])
