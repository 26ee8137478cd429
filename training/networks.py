"""The two networks, which take pictures as bytes, and their export to ONNX."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from paddock_perception.detector_coding import BACKGROUND, CROP_PX
from paddock_perception.detector_onnx import metadata

# Module is untyped where torch is not installed, hence the ignores on its subclasses.


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _log_light(pictures: Tensor) -> Tensor:
    """In logarithms, ink at 10 on a ground of 25 has nearly the contrast of 100 on 250."""
    return torch.log(pictures.float().permute(0, 3, 1, 2) + 10) - 4.3


def _fast(pictures: Tensor, training: bool) -> torch.autocast:
    return torch.autocast(pictures.device.type, torch.bfloat16, enabled=training)


class Finder(nn.Module):  # type: ignore[misc]
    """For every cell: a score, and a box's offset and size."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _layer(3, 16, 2), _layer(16, 32, 2), _layer(32, 48, 2), _layer(48, 48), _layer(48, 48)
        )
        self.head = nn.Conv2d(48, 5, 1)
        nn.init.constant_(self.head.bias[:1], -3.0)

    def forward(self, pictures: Tensor) -> Tensor:
        with _fast(pictures, self.training):
            features = self.body(_log_light(pictures))
        return self.head(features.float())


class Reader(nn.Module):  # type: ignore[misc]
    """For every crop: a score for each card and for the background, and four moves of its edges."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _layer(3, 32, 2, size=5),
            _layer(32, 48, 2),
            _layer(48, 48),
            _layer(48, 48),
            _layer(48, 96, 2),
            _layer(96, 96),
            _layer(96, 128, 2),
            nn.Flatten(),
            nn.Linear(128 * (CROP_PX // 16) ** 2, 256, bias=False),
            nn.BatchNorm1d(256),
            nn.ReLU(inplace=True),
        )
        self.head = nn.Linear(256, BACKGROUND + 1 + 4)

    def forward(self, pictures: Tensor) -> Tensor:
        light = _log_light(pictures)
        # Level and contrast come from the middle, so a bright floor does not drown a dark card.
        middle = light[:, :, CROP_PX // 4 : -CROP_PX // 4, CROP_PX // 4 : -CROP_PX // 4]
        level = middle.mean((2, 3), keepdim=True)
        spread = (middle - level).abs().mean((1, 2, 3), keepdim=True)
        with _fast(pictures, self.training):
            features = self.body(((light - level) / (spread + 0.04)).clamp(-4, 4))
        return self.head(features.float())


def export(network: nn.Module, stage: str, folder: Path) -> None:
    path = folder / f"{stage}.onnx"
    free = {0: "count", 1: "rows", 2: "columns"} if stage == "finder" else {0: "count"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros((2, CROP_PX, CROP_PX, 3), dtype=torch.uint8),),
        path,
        input_names=["pictures"],
        output_names=["output"],
        dynamic_axes={"pictures": free},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, metadata(stage))
    onnx.save(model, path)
