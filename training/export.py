"""Saves the two networks for PyTorch, ONNX Runtime and NCNN, and loads them again."""

import hashlib
import json
import pickle
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import pnnx
import torch
from torch import nn

from paddock_core.errors import InputError
from paddock_perception.detector.coding import CROP_PX
from paddock_perception.detector.model_folder import DESCRIPTION, REQUIRED, check_description
from training.networks import new_finder, new_reader


def save_model(finder: nn.Module, reader: nn.Module, folder: Path, made_by: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _export(finder, "finder", {0: "count", 2: "rows", 3: "columns"}, Path(scratch))
        _export(reader, "reader", {0: "count"}, Path(scratch))
        for stage in ("finder", "reader"):
            for suffix in (".pt", ".onnx", ".ncnn.param", ".ncnn.bin"):
                shutil.copyfile(Path(scratch, stage + suffix), folder / (stage + suffix))
    description = json.dumps({"made_by": made_by, **REQUIRED})
    (folder / DESCRIPTION).write_text(f"{description}\n", encoding="utf-8")


def load_model(folder: Path) -> tuple[nn.Module, nn.Module]:
    check_description(folder)
    finder, reader = new_finder(), new_reader()
    for network, path in ((finder, folder / "finder.pt"), (reader, folder / "reader.pt")):
        try:
            network.load_state_dict(torch.load(path))
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(f"{path}: not the weights of a {path.stem}") from error
    return finder.eval(), reader.eval()


def weights_digest(folder: Path) -> str:
    """The start of the SHA-256 of `finder.pt` and then `reader.pt`."""
    check_description(folder)
    weights = (folder / "finder.pt").read_bytes() + (folder / "reader.pt").read_bytes()
    return hashlib.sha256(weights).hexdigest()[:12]


def _export(network: nn.Module, stage: str, free_axes: dict[int, str], folder: Path) -> None:
    network.to("cpu", memory_format=torch.contiguous_format).eval()
    torch.save(network.state_dict(), folder / f"{stage}.pt")
    example = torch.zeros((1, 3, CROP_PX, CROP_PX))
    with warnings.catch_warnings(action="ignore"):  # Tracing is deprecated, but pnnx needs it.
        torch.onnx.export(
            network,
            (example,),
            folder / f"{stage}.onnx",
            input_names=["planes"],
            output_names=["output"],
            dynamic_axes={"planes": free_axes},
            opset_version=17,
            dynamo=False,
        )
        torch.jit.trace(network, example).save(folder / f"{stage}.traced")
    command = [pnnx.EXEC_PATH, f"{stage}.traced", f"inputshape=[1,3,{CROP_PX},{CROP_PX}]", "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
