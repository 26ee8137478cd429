"""Puts the room, the blocks and the camera's flaws together into frames."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from paddock_core.arena.cards import BULLSEYE, CARD_SIDE_M, NAMES
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.vision import Image, Intrinsics
from paddock_sim.render.artwork import Design, artwork
from paddock_sim.render.decal import Decal
from paddock_sim.render.motion import Motion, blurred
from paddock_sim.render.optics import Optics
from paddock_sim.render.room import Room
from paddock_sim.render.solids import HungCard, draw_sides, side_of
from paddock_sim.render.viewpoint import Viewpoint, upright

MAX_ASKEW_RAD = math.radians(8)


class Renderer:
    """One world, whose looks are drawn from the seed. The same calls give the same pixels."""

    def __init__(
        self,
        blocks: Sequence[Block],
        intrinsics: Intrinsics,
        camera_height_m: float,
        seed: int,
        *,
        pitch_rad: float = 0.0,
        roll_rad: float = 0.0,
    ) -> None:
        """The angles are those of `CameraMount`."""
        if camera_height_m <= 0:
            raise InputError(f"the camera must be above the ground, not at {camera_height_m} m")
        self._intrinsics = intrinsics
        self._mount = camera_height_m, pitch_rad, roll_rad
        self._last: tuple[tuple[Pose, Motion | None], Image] | None = None
        rng, room_rng, optics_rng = np.random.default_rng(seed).spawn(3)
        lamp_rad = rng.uniform(0, math.tau)
        self.design = Design.NEW if rng.random() < 0.5 else Design.OLD
        self._bullseye = Decal(artwork(BULLSEYE, self.design, rng))
        self._room = Room(blocks, lamp_rad, room_rng)
        self._optics = Optics(intrinsics, optics_rng)
        self._sides = list(self._room.furniture)
        for block in blocks:
            black = rng.uniform(14, 40)
            for face in Face:
                cards = tuple(
                    self._hang(block, card, rng) for card in block.cards if card.face is face
                )
                self._sides.append(side_of(block, face, (black, black, black), lamp_rad, cards))

    def render(self, camera: Pose, motion: Motion | None = None) -> Image:
        """The view from a lens that is at this pose, seen from above, at the frame's stamp."""
        # While the car stands, only the sensor's noise changes.
        if self._last is None or self._last[0] != (camera, motion):
            self._last = (camera, motion), self._scene(camera, motion)
        return self._optics.capture(self._last[1])

    def _scene(self, camera: Pose, motion: Motion | None) -> Image:
        viewpoint = Viewpoint(self._intrinsics, camera, *self._mount, motion)
        scene = self._room.backdrop(self._intrinsics, viewpoint)
        cards = draw_sides(scene, viewpoint, self._sides)
        if motion and motion.exposure_s:
            return blurred(scene, self._intrinsics, motion, cards)
        return scene

    def _hang(self, block: Block, card: Card, rng: Generator) -> HungCard:
        if card.symbol not in NAMES:
            raise InputError(
                f"no card has the id {card.symbol}: ids run from {min(NAMES)} to {max(NAMES)}"
            )
        is_bullseye = card.symbol == BULLSEYE
        decal = self._bullseye if is_bullseye else Decal(artwork(card.symbol, self.design, rng))
        askew_rad = rng.triangular(-MAX_ASKEW_RAD, 0, MAX_ASKEW_RAD)
        pose = block.card_pose(card)
        return HungCard(decal, upright(pose, CARD_SIDE_M, block.height_m, CARD_SIDE_M, askew_rad))
