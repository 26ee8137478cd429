"""A stand-in for the detector that needs no pixels, for large sweeps."""

import math
from collections.abc import Sequence

from paddock_core.arena.cards import CARD_SIDE_M, NAMES
from paddock_core.blocks import Block
from paddock_core.geometry import Point, Pose
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.vision import Box, Detection, Frame
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.vehicle.camera import lens_of

_NEAREST_M = 0.03
_LEAST_SIDE_PX = 20
_LEAST_SQUARENESS = math.cos(math.radians(60))
_EDGE_NOISE_PX = 1.0


def describe_detector(settings: Settings) -> str:
    """For each figure of cards read, which means little without it."""
    if settings.sim.geometric:
        return "the geometric stand-in, which sees no pixels"
    model = settings.perception.model
    return f"{f'the model {model}' if model else 'the shipped model'}, on rendered frames"


class GeometricDetector:
    """Reports the cards that were wholly in view at a frame's stamp, with misses and misreads."""

    def __init__(self, settings: Settings, blocks: Sequence[Block]) -> None:
        self.truth = PoseHistory()
        self._settings, self._blocks, self._lens = settings, blocks, lens_of(settings)
        self._cards = [(b, card.symbol, b.card_pose(card)) for b in blocks for card in b.cards]
        self._rng = random_stream(settings.sim.seed, Purpose.DETECTOR)

    def detect(self, frame: Frame, crop: Box | None) -> list[Detection]:
        if (pose := self.truth.at(frame.stamp_s)) is None:
            return []
        camera = self._settings.vehicle.camera_pose(pose)
        x, y, cos, sin = camera.x, camera.y, math.cos(camera.yaw), math.sin(camera.yaw)
        spread = self._lens.width / self._lens.fx / 2
        return [
            self._read(symbol, box)
            for block, symbol, card in self._cards
            if abs(cos * (dy := card.y - y) - sin * (dx := card.x - x))
            <= spread * (cos * dx + sin * dy)
            and (box := self._box(block, card, camera))
            and (crop is None or crop.overlap(box))
            and self._rng.random() >= self._settings.sim.miss_rate
        ]

    def _box(self, block: Block, card: Pose, camera: Pose) -> Box | None:
        out_m, aside_m = card.to_local(camera.x, camera.y)
        if out_m < _LEAST_SQUARENESS * math.hypot(out_m, aside_m):
            return None
        edges = [card.to_parent(0, side * CARD_SIDE_M / 2) for side in (-1, 1)]
        seen = [camera.to_local(*edge) for edge in edges]
        if min(seen)[0] < _NEAREST_M:
            return None
        lens, top_m = self._lens, block.height_m - self._settings.vehicle.camera_height_m
        corners = (lens.project(*at, up_m) for at in seen for up_m in (top_m, top_m - CARD_SIDE_M))
        columns, rows = zip(*corners, strict=True)
        box = Box(min(columns), min(rows), max(columns), max(rows))
        framed = min(box.left, box.top, lens.width - box.right, lens.height - box.bottom) >= 0
        if not framed or box.height < _LEAST_SIDE_PX:
            return None
        eye, others = camera.point, (other for other in self._blocks if other is not block)
        return None if any(_hides(o, eye, edge) for o in others for edge in edges) else box

    def _read(self, symbol: int, box: Box) -> Detection:
        rng = self._rng
        if rng.random() < self._settings.sim.misread_rate:
            symbol = int(rng.choice([other for other in NAMES if other != symbol]))
        left, top, right, bottom = (rng.standard_normal(4) * _EDGE_NOISE_PX).tolist()
        noisy = Box(box.left + left, box.top + top, box.right + right, box.bottom + bottom)
        return Detection(symbol, 0.6 + 0.4 * rng.random(), noisy)


def _hides(block: Block, eye: Point, spot: Point) -> bool:
    """In plan, since the camera is lower than any block."""
    west, south, east, north = block.bounds
    (x0, y0), (x1, y1) = eye, spot
    if x0 <= west >= x1 or x0 >= east <= x1 or y0 <= south >= y1 or y0 >= north <= y1:
        return False
    sides = [
        (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x in (west, east) for y in (south, north)
    ]
    return min(sides) < 0 < max(sides)
