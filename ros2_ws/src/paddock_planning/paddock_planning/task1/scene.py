"""The blocks and the camera as the planner takes them: as laid out, or as the car has found."""

import math
from dataclasses import dataclass, replace

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import CELL_M, Arena, Face
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings

_DOUBT_SDS = 2.0
_MOST_DOUBT_M = 0.03
"""A block that is less sure than this will have been seen by the time that the car is near."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Square:
    """The upright square that holds a block. It may be `doubt_m` from there."""

    centre: Point
    half_m: float = CELL_M / 2
    doubt_m: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Scene:
    """It is `live` if it comes from a run, in which a far view that fails is soon made good."""

    arena: Arena
    settings: Settings
    squares: dict[int, Square]
    mount: CameraMount
    live: bool

    @staticmethod
    def of(arena: Arena, settings: Settings, estimate: Estimate | None = None) -> "Scene":
        squares = {obstacle.id: Square(centre=obstacle.centre) for obstacle in arena.obstacles}
        mount = CameraMount.of(settings)
        for block in estimate.blocks if estimate else ():
            if block.obstacle in squares:
                west, _, east, _ = block.bounds(CELL_M)
                squares[block.obstacle] = Square(
                    centre=block.pose.point,
                    half_m=(east - west) / 2,
                    doubt_m=min(_DOUBT_SDS * block.sd_m, _MOST_DOUBT_M),
                )
        if estimate and (tilt := estimate.learnt("camera.tilt_deg")):
            mount = replace(mount, pitch_rad=math.radians(tilt.value))
        if estimate and (yaw := estimate.learnt("camera.yaw_deg")):
            mount = replace(mount, yaw_rad=math.radians(yaw.value))
        live = estimate is not None
        return Scene(arena=arena, settings=settings, squares=squares, mount=mount, live=live)

    def face_pose(self, obstacle: int, face: Face) -> Pose:
        """The middle of a face, looking outwards."""
        return Pose(*self.squares[obstacle].centre, face.normal_rad).advance(CELL_M / 2)
