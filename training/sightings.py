"""Where the cards truly are in a rendered frame, for training and measuring a detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Intrinsics
from paddock_sim.render.decal import Points
from paddock_sim.render.viewpoint import NEAR_M, Viewpoint, upright

_ACROSS, _DOWN = (axis.reshape(-1, 1) for axis in np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2))


@dataclass(frozen=True, slots=True)
class VisibleCard:
    """`box` bounds the card as if it hung straight; `visible` is the share of it in sight."""

    symbol: int
    box: Box
    visible: float
    distance_m: float
    off_normal_rad: float


def sightings(
    blocks: Sequence[Block],
    intrinsics: Intrinsics,
    camera_height_m: float,
    camera: Pose,
    pitch_rad: float = 0.0,
) -> list[VisibleCard]:
    """Every card that lies wholly ahead of the lens and shows at least in part."""
    viewpoint = Viewpoint(intrinsics, camera, camera_height_m, pitch_rad)
    eye = np.array([camera.x, camera.y, camera_height_m])
    size = np.array([intrinsics.width, intrinsics.height])
    found = []
    for block in blocks:
        for card in block.cards:
            pose = block.card_pose(card)
            out_m, aside_m = pose.to_local(*camera.point)
            corners = upright(pose, CARD_SIDE_M, block.height_m, CARD_SIDE_M)
            if out_m <= 0 or viewpoint.rays(corners)[:, 2].min() < NEAR_M:
                continue
            origin, right, _, down = corners
            samples = origin + _ACROSS * (right - origin) + _DOWN * (down - origin)
            rays = viewpoint.rays(samples)
            pixels = rays[:, :2] / rays[:, 2:] + 0.5
            samples = samples[((pixels >= 0) & (pixels <= size)).all(axis=1)]
            for other in blocks:
                if other is not block and len(samples):
                    samples = _unhidden(samples, eye, other)
            if len(samples):
                outline = viewpoint.outline(corners)
                box = Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
                off_normal_rad = math.atan2(abs(aside_m), out_m)
                visible = len(samples) / len(_ACROSS)
                found.append(
                    VisibleCard(card.symbol, box, visible, pose.distance_to(camera), off_normal_rad)
                )
    return found


def _unhidden(samples: Points, eye: Points, block: Block) -> Points:
    """The points whose line of sight misses the block, by the slab test."""
    middle, (width_m, depth_m) = block.middle, block.size_m
    cos, sin = math.cos(middle.yaw), math.sin(middle.yaw)
    to_block = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    walls = np.array(
        [[(-width_m / 2, -depth_m / 2, 0)], [(width_m / 2, depth_m / 2, block.height_m)]]
    )
    start, rays = (eye - (middle.x, middle.y, 0)) @ to_block, (samples - eye) @ to_block
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (walls - start) / rays
    enters, leaves = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
    return np.asarray(samples[~((enters < leaves) & (enters < 1 - 1e-9) & (leaves > 0))])
