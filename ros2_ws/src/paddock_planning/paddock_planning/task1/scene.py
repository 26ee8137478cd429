"""The blocks and the camera as the planner takes them: as laid out, or as the car has found."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import CELL_M, Arena, Face
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings
from paddock_planning.kernels.compiling import Floats

_DOUBT_SDS = 2.0
_MOST_DOUBT_M = 0.03
"""A block that is less sure than this will have been seen by the time that the car is near."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Square:
    """The upright square that holds a block. It may be `doubt_m` from there."""

    centre: Point
    half_m: float = CELL_M / 2
    doubt_m: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Scene:
    """It is `live` if it comes from a run, in which a far view that fails is soon made good."""

    arena: Arena
    settings: Settings
    squares: dict[int, Square]
    mount: CameraMount
    tilt_sd_rad: float
    live: bool

    @staticmethod
    def of(arena: Arena, settings: Settings, estimate: Estimate | None = None) -> "Scene":
        squares = {obstacle.id: Square(centre=obstacle.centre) for obstacle in arena.obstacles}
        mount, tilt_sd_deg = CameraMount.of(settings), 0.0
        for block in estimate.blocks if estimate else ():
            if block.obstacle in squares:
                west, _, east, _ = block.bounds(CELL_M)
                squares[block.obstacle] = Square(
                    centre=block.pose.point,
                    half_m=(east - west) / 2,
                    doubt_m=min(_DOUBT_SDS * block.sd_m, _MOST_DOUBT_M),
                )
        if estimate and (tilt := estimate.learnt("camera.tilt_deg")):
            mount, tilt_sd_deg = replace(mount, pitch_rad=math.radians(tilt.value)), tilt.sd
        if estimate and (yaw := estimate.learnt("camera.yaw_deg")):
            mount = replace(mount, yaw_rad=math.radians(yaw.value))
        return Scene(
            arena=arena,
            settings=settings,
            squares=squares,
            mount=mount,
            tilt_sd_rad=math.radians(tilt_sd_deg),
            live=estimate is not None,
        )

    @cached_property
    def blocks(self) -> Floats:
        """The squares as the kernels take them: x, y, half the side, and the doubt."""
        rows = [(*each.centre, each.half_m, each.doubt_m) for each in self.squares.values()]
        return np.array(rows, np.float64).reshape(-1, 4)

    def face_pose(self, obstacle: int, face: Face) -> Pose:
        """The middle of a face, looking outwards."""
        return Pose(*self.squares[obstacle].centre, face.normal_rad).advance(CELL_M / 2)
