"""What a camera sees when one card after another is brought near it and taken away."""

import math
import random

from paddock_core.arena.cards import NAMES
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_core.vision import Image, Intrinsics
from paddock_sim.render.renderer import Renderer

NEAR_M, FAR_M = 0.2, 0.5
CARD_S = 4.0
_BLOCK = Block((1.0, 1.0, 1.0 + CELL_M, 1.0 + CELL_M), OBSTACLE_HEIGHT_M)
_SLANT_RAD, _GLANCE_RAD = math.radians(15), math.radians(8)


class CardShow:
    def __init__(self, lens: Intrinsics, camera_height_m: float, seed: int) -> None:
        self._lens, self._height_m, self._seed = lens, camera_height_m, seed
        self._order = random.Random(seed).sample(sorted(NAMES), len(NAMES))
        self._shown: tuple[int, Renderer] | None = None

    def symbol(self, time_s: float) -> int:
        return self._order[int(time_s / CARD_S) % len(self._order)]

    def image(self, time_s: float) -> Image:
        symbol, phase_rad = self.symbol(time_s), math.tau * time_s / CARD_S
        if self._shown is None or self._shown[0] != symbol:
            block = Block(_BLOCK.bounds, _BLOCK.height_m, (Card(symbol, Face.S),))
            self._shown = symbol, Renderer([block], self._lens, self._height_m, self._seed)
        away_m = NEAR_M + (FAR_M - NEAR_M) * (1 + math.cos(phase_rad)) / 2
        outwards = _BLOCK.face_pose(Face.S).compose(Pose(0, 0, _SLANT_RAD * math.sin(phase_rad)))
        camera = outwards.compose(Pose(away_m, 0, math.pi + _GLANCE_RAD * math.sin(phase_rad)))
        return self._shown[1].render(camera)
