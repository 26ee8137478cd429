"""Gradient descent that can be stopped and taken up again with the same result."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

_WARM_UP = 0.03
_DECAY = 0.05
_STEPS_PER_CHECKPOINT = 500


def descend(
    network: nn.Module,
    loss_of: Callable[[Generator], Tensor],
    steps: int,
    seed: int,
    checkpoint: Path,
    peak_rate: float = 3e-3,
) -> None:
    network.to(memory_format=torch.channels_last).train()
    kernels = [weights for weights in network.parameters() if weights.shape[2:] == (3, 3)]
    others = [weights for weights in network.parameters() if weights.shape[2:] != (3, 3)]
    optimiser = torch.optim.AdamW(others, weight_decay=_DECAY, fused=True)
    momenta = [torch.zeros_like(kernel) for kernel in kernels]
    done = 0
    if checkpoint.exists():
        done, weights, moments, momenta = torch.load(checkpoint, kernels[0].device)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    losses = []
    for step in range(done + 1, steps + 1):
        rate = peak_rate * min(step / (steps * _WARM_UP), 1, 1.3 * (1 - (step - 1) / steps))
        optimiser.param_groups[0]["lr"] = rate
        loss = loss_of(np.random.default_rng([seed, steps, step]))
        network.zero_grad()
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            for kernel, momentum in zip(kernels, momenta, strict=True):
                momentum.lerp_(kernel.grad, 0.1)
                kernel.mul_(1 - rate * _DECAY).sub_(_evened(momentum), alpha=rate)
        losses.append(loss.item())
        if step % _STEPS_PER_CHECKPOINT == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, network.state_dict(), optimiser.state_dict(), momenta), partial)
            partial.replace(checkpoint)
            print(
                f"{checkpoint.stem}: step {step} of {steps}, loss {np.mean(losses):.4f}", flush=True
            )
            losses.clear()


def _evened(momentum: Tensor) -> Tensor:
    """The Muon rule: push equally in each of the momentum's directions, at Adam's usual size."""
    matrix = momentum.flatten(1)
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, square @ square * 2.0315 - square * 4.775, matrix, beta=3.4445)
    return matrix.view(momentum.shape) * 0.2 * matrix.shape[1] ** 0.5
