"""Gradient descent that can be stopped and taken up again with the same result."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

_PEAK_RATE = 3e-3
_WARM_UP = 0.03
_STEPS_PER_CHECKPOINT = 500


def descend(
    network: nn.Module,
    loss_of: Callable[[Generator], Tensor],
    steps: int,
    seed: int,
    checkpoint: Path,
) -> None:
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    losses = []
    for step in range(done + 1, steps + 1):
        rate = _PEAK_RATE * min(step / (steps * _WARM_UP), 1, 1.3 * (1 - (step - 1) / steps))
        optimiser.param_groups[0]["lr"] = rate
        loss = loss_of(np.random.default_rng([seed, steps, step]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if step % _STEPS_PER_CHECKPOINT == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, network.state_dict(), optimiser.state_dict()), partial)
            partial.replace(checkpoint)
            print(
                f"{checkpoint.stem}: step {step} of {steps}, loss {np.mean(losses):.4f}", flush=True
            )
            losses.clear()
