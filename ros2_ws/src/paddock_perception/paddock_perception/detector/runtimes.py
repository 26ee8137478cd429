"""Runs one network's file in ONNX Runtime or in NCNN."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from paddock_core.errors import InputError, naming
from paddock_perception.detector.coding import Planes

Network = Callable[[Planes], NDArray[np.float32]]


class OnnxNetwork:
    def __init__(self, path: Path, threads: int) -> None:
        self._path = _existing(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # It raises what it would log.
        # ONNX Runtime's errors share no narrower base.
        with naming(f"{path}: not a usable ONNX model", Exception):
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0]
        self._type = np.float16 if self._input.type == "tensor(float16)" else np.float32
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, planes: Planes) -> NDArray[np.float32]:
        feed = {self._input.name: np.ascontiguousarray(planes, self._type)}
        try:
            return np.asarray(self._session.run(None, feed)[0], np.float32)
        except Exception as error:
            raise InputError(f"{self._path}: the model cannot run: {error}") from error


class NcnnNetwork:
    """`path` is the `.param` file, with the `.bin` beside it."""

    def __init__(self, path: Path, threads: int) -> None:
        self._path, weights = _existing(path), _existing(path.with_suffix(".bin"))
        try:
            import ncnn
        except ImportError as error:
            raise InputError(f"{path}: needs NCNN; run `pip install --no-deps ncnn`") from error
        self._mat = ncnn.Mat
        self._net = ncnn.Net()
        self._net.opt.num_threads = threads
        self._net.opt.use_vulkan_compute = False
        if self._net.load_param(str(path)) or not self._net.output_names():
            raise InputError(f"{path}: not a usable NCNN network")
        if self._net.load_model(str(weights)):
            raise InputError(f"{weights}: not the weights of {path.name}, or cut short")

    def __call__(self, planes: Planes) -> NDArray[np.float32]:
        outputs = []
        for picture in np.ascontiguousarray(planes):
            with self._net.create_extractor() as extractor:
                extractor.input(self._net.input_names()[0], self._mat(picture).clone())
                status, output = extractor.extract(self._net.output_names()[0])
                if status:
                    raise InputError(f"{self._path}: the model cannot run: NCNN's error {status}")
                outputs.append(np.array(output))
        return np.stack(outputs)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return path
