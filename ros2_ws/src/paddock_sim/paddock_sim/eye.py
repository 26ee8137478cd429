"""The simulated camera, and the geometric stand-in for the detector."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.cards import NAMES
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_core.vision import Box, Detection, Frame, Intrinsics
from paddock_sim.blocks import Block
from paddock_sim.chance import Purpose, chance
from paddock_sim.faults import Cue
from paddock_sim.render import Renderer, Sighting, sightings

_GREY = 96
_LEAST_VISIBLE = 0.9
_LEAST_SIDE_PX = 20
_MOST_OFF_NORMAL_RAD = math.radians(60)
_EDGE_NOISE_PX = 1.0


def lens_of(settings: Settings) -> Intrinsics:
    camera = settings.camera
    across_rad = math.radians(camera.across_deg)
    return Intrinsics.from_field_of_view(camera.width, camera.height, across_rad)


class Eye:
    """Turns true poses into frames. With geometric perception the frames are plain grey."""

    def __init__(self, settings: Settings, blocks: Sequence[Block]) -> None:
        lens, sim = lens_of(settings), settings.sim
        self._settings = settings
        self._grey = np.full((lens.height, lens.width, 3), _GREY, np.uint8)
        self._renderer = (
            None
            if sim.geometric
            else Renderer(blocks, lens, settings.vehicle.camera_height_m, sim.seed)
        )
        self._cue = Cue()
        self._slot = -1

    def look(self, truth: StampedPose) -> Frame | None:
        """A frame, if one is due."""
        self._cue.watch(truth.pose, truth.stamp_s)
        slot = math.floor(round(truth.stamp_s * self._settings.sim.frame_rate_hz, 4))
        if slot <= self._slot or self._cue.has_come(self._settings.faults.freeze_camera_at_s):
            return None
        self._slot = slot
        camera = self._settings.vehicle.camera_pose(truth.pose)
        return Frame(truth.stamp_s, self._renderer.render(camera) if self._renderer else self._grey)


class GeometricDetector:
    """Reports the cards that were truly in view at a frame's stamp, with misses and misreads."""

    def __init__(self, settings: Settings, blocks: Sequence[Block]) -> None:
        self.truth = PoseHistory()
        self._settings, self._blocks, self._lens = settings, blocks, lens_of(settings)
        self._rng = chance(settings.sim.seed, Purpose.DETECTOR)

    def detect(self, frame: Frame, crop: Box | None) -> list[Detection]:
        pose, vehicle = self.truth.at(frame.stamp_s), self._settings.vehicle
        if pose is None:
            return []
        camera = vehicle.camera_pose(pose)
        return [
            self._read(card)
            for card in sightings(self._blocks, self._lens, vehicle.camera_height_m, camera)
            if _is_legible(card, crop) and self._rng.random() >= self._settings.sim.miss_rate
        ]

    def _read(self, card: Sighting) -> Detection:
        rng, box, symbol = self._rng, card.box, card.symbol
        if rng.random() < self._settings.sim.misread_rate:
            symbol = int(rng.choice([other for other in NAMES if other != symbol]))
        edges = rng.normal([box.left, box.top, box.right, box.bottom], _EDGE_NOISE_PX)
        return Detection(symbol, rng.uniform(0.6, 1.0), Box(*edges.tolist()))


def _is_legible(card: Sighting, crop: Box | None) -> bool:
    return (
        card.visible >= _LEAST_VISIBLE
        and card.box.height >= _LEAST_SIDE_PX
        and card.off_normal_rad <= _MOST_OFF_NORMAL_RAD
        and (crop is None or crop.overlap(card.box) > 0)
    )
