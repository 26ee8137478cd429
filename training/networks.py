"""The two networks."""

import torch
from torch import Tensor, nn

from paddock_perception.detector.coding import BACKGROUND, Planes


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def new_finder() -> nn.Module:
    """For every cell: a score, and a box's offset and size."""
    head = nn.Conv2d(48, 5, 1)
    nn.init.constant_(head.bias[:1], -3.0)
    return nn.Sequential(
        _layer(3, 16, 2), _layer(16, 32, 2), _layer(32, 48, 2), _layer(48, 48), _layer(48, 48), head
    )


def new_reader() -> nn.Module:
    """For every crop: a score for each card and for the background, and four moves of its edges."""
    return nn.Sequential(
        _layer(3, 32, 3, size=5),
        _layer(32, 64, 2),
        _layer(64, 64),
        _layer(64, 96, 2),
        _layer(96, 96),
        nn.Flatten(),
        nn.Linear(96 * 4 * 4, 192, bias=False),
        nn.BatchNorm1d(192),
        nn.ReLU(inplace=True),
        nn.Linear(192, BACKGROUND + 1 + 4),
    )


def answer(network: nn.Module, planes: Planes) -> Tensor:
    """Only the network is on the GPU, if there is one."""
    return network(torch.from_numpy(planes).to(next(network.parameters()).device)).cpu()
