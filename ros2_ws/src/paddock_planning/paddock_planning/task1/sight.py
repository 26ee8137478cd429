"""From where, and at what speed, the cards can be read on the move."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M
from paddock_core.arena.plan import Visit
from paddock_planning.kernels.compiling import Floats
from paddock_planning.kernels.smooth.reading import Sight
from paddock_planning.task1.scene import Scene

TRIES = 2
"""On the move. After that a card is read from a view at rest."""

# Each leaves room, within what gets a vote, for the errors of the pose and of the block's turn.
_SLANTS_DEG = 50.0, 42.0
_RANGE_SHARES = 0.94, 0.67
_SPARES_M = 0.01, 0.025
_AIM_DEG, _PITCH_DEG, _TILT_SDS = 3.0, 1.0, 0.5
_SMEAR_SHARE = 0.7
_LEAST_CARD_PX = 26
_NEAREST_M, _DEPTHS = 0.15, 200


def framed_depths_m(scene: Scene, near_m: float, far_m: float) -> Floats:
    """Samples of the depths at which a card's top and bottom are both in the frame."""
    lens, mount = scene.settings.camera, scene.mount
    width_px, height_px = lens.upright_size
    focal_px = width_px / 2 / math.tan(math.radians(lens.upright_across_deg / 2))
    upward_rad = math.atan(height_px / 2 / focal_px) - math.radians(_PITCH_DEG)
    upward_rad -= _TILT_SDS * scene.tilt_sd_rad
    depths_m = np.linspace(near_m, far_m, _DEPTHS)
    edges_m = OBSTACLE_HEIGHT_M - mount.height_m - np.array([[0.0], [CARD_SIDE_M]])
    framed = (abs(np.arctan2(edges_m, depths_m) - mount.pitch_rad) < upward_rad).all(0)
    return np.extract(framed, depths_m)


def sight_of(scene: Scene, visits: Sequence[Visit], misses: Mapping[int, int]) -> Sight:
    """Each visit has one face. `misses` counts the views that each obstacle has spent."""
    lens, perception, mount = scene.settings.camera, scene.settings.perception, scene.mount
    across_rad = math.radians(lens.upright_across_deg / 2)
    focal_px = lens.upright_size[0] / 2 / math.tan(across_rad)
    range_m = min(perception.range_m, focal_px * CARD_SIDE_M / _LEAST_CARD_PX)
    framed_m = framed_depths_m(scene, _NEAREST_M, range_m)
    cards = []
    for visit in visits:
        face, missed = scene.face_pose(visit.obstacle, *visit.faces), misses[visit.obstacle]
        far_m = min(_RANGE_SHARES[missed] * range_m, framed_m.max(initial=0.0))
        seen_m = CARD_SIDE_M / 2 + _SPARES_M[missed] + scene.squares[visit.obstacle].doubt_m / 2
        normal = math.cos(face.yaw), math.sin(face.yaw)
        cards.append(
            (*face.point, *normal, far_m, math.cos(math.radians(_SLANTS_DEG[missed])), seen_m)
        )
    bearing_rad = min(across_rad, math.radians(perception.bearing_deg))
    return Sight(
        cards=np.array(cards, np.float64),
        blocks=scene.blocks,
        ahead_m=float(mount.ahead_m),
        left_m=float(mount.left_m),
        pan_cos=math.cos(mount.yaw_rad),
        pan_sin=math.sin(mount.yaw_rad),
        near_m=float(framed_m.min(initial=math.inf)),
        spread=math.tan(bearing_rad - math.radians(_AIM_DEG)),
        sharp_mps=_SMEAR_SHARE * perception.smear * CARD_SIDE_M / perception.exposure_s,
        slow_mps=float(perception.slow_mps),
    )
