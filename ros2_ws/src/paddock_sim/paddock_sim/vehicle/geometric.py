"""A stand-in for the detector that needs no pixels, for large sweeps."""

import math
from collections.abc import Sequence

from paddock_core.arena.cards import BULLSEYE, CARD_SIDE_M, NAMES
from paddock_core.blocks import Block
from paddock_core.geometry import Point, Pose, clamp
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.vision import Box, Detection, Frame
from paddock_sim.render.motion import Motion
from paddock_sim.render.pinhole import Pinhole
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.vehicle.camera import lens_of
from paddock_sim.vehicle.shutter import Shutter
from paddock_sim.vehicle.true_car import true_mount

_NEAREST_M = 0.03
_LEAST_SIDE_PX = 20
_LEAST_SQUARENESS = math.cos(math.radians(60))
_EDGE_NOISE_PX = 1.0
# What blur does to the shipped detector on rendered frames. Smears are shares of a card's side.
_HARMLESS_SMEAR, _FATAL_SMEAR = 0.23, 0.43
_BLURRED_MISREADS = 0.05
"""Of the symbols that are still found at the worst."""
_SMEAR_NOISE, _SMEAR_GROWTH = 0.1, 0.3
"""An edge's deviation for each pixel of smear, and how far it moves out for the smear's square."""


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
        self._sim, self._lens = settings.sim, lens_of(settings)
        self._mount, self._shutter = true_mount(settings), Shutter.of(settings)
        self._pinhole = Pinhole(self._lens, self._mount.pitch_rad, self._mount.roll_rad)
        self._outlines = [_Outline(block) for block in blocks]
        self._cards = [
            _Card(card.symbol, block.card_pose(card), block.height_m - self._mount.height_m, own)
            for block, own in zip(blocks, self._outlines, strict=True)
            for card in block.cards
        ]
        self._rng = random_stream(settings.sim.seed, Purpose.DETECTOR)

    def detect(self, frame: Frame, crop: Box | None = None) -> list[Detection]:
        if (pose := self.truth.at(frame.stamp_s)) is None:
            return []
        camera = self._mount.in_plan(pose)
        x, y, cos, sin = camera.x, camera.y, math.cos(camera.yaw), math.sin(camera.yaw)
        # A first sieve, in plan. It is wider than the frame, which a tilt and the shutter widen.
        spread = 1.5 * self._lens.width / self._lens.fx / 2
        near = [
            card
            for card in self._cards
            if abs(cos * (dy := card.y - y) - sin * (dx := card.x - x))
            <= spread * (cos * dx + sin * dy)
            and -(dx * card.cos + dy * card.sin) >= _LEAST_SQUARENESS * math.hypot(dx, dy)
        ]
        motion = self._shutter.motion(self.truth, frame.stamp_s, self._mount) if near else None
        found = []
        for card in near:
            if seen := self._see(card, camera, motion):
                box, smear_px = seen
                if (crop is None or crop.overlap(box)) and (
                    read := self._read(card.symbol, box, smear_px)
                ):
                    found.append(read)
        return found

    def _see(self, card: "_Card", camera: Pose, motion: Motion | None) -> tuple[Box, float] | None:
        """The box round its four corners, and the length of its smear in pixels."""
        lens, pinhole, corners = self._lens, self._pinhole, []
        for edge in card.edges:
            ahead_m, left_m = camera.to_local(*edge)
            for up_m in (card.top_m, card.top_m - CARD_SIDE_M):
                if pinhole.depth_m(ahead_m, up_m) < _NEAREST_M:
                    return None
                corner = pinhole.sight(ahead_m, left_m, up_m, motion)
                if not (0 <= corner[0] <= lens.width and 0 <= corner[1] <= lens.height):
                    return None
                corners.append(corner)
        columns, rows, across_px_s, down_px_s = zip(*corners, strict=True)
        box = Box(min(columns), min(rows), max(columns), max(rows))
        if box.height < _LEAST_SIDE_PX:
            return None
        eye, others = camera.point, (other for other in self._outlines if other is not card.on)
        if any(other.hides(eye, edge) for other in others for edge in card.edges):
            return None
        return box, math.hypot(sum(across_px_s), sum(down_px_s)) / 4 * self._shutter.exposure_s

    def _read(self, symbol: int, box: Box, smear_px: float) -> Detection | None:
        rng, sim, smear = self._rng, self._sim, smear_px / min(box.width, box.height)
        harm = clamp((smear - _HARMLESS_SMEAR) / (_FATAL_SMEAR - _HARMLESS_SMEAR), 0, 1)
        if rng.random() < sim.miss_rate + (1 - sim.miss_rate) * harm:
            return None
        if rng.random() < sim.misread_rate + _BLURRED_MISREADS * harm * (symbol != BULLSEYE):
            symbol = int(rng.choice([other for other in NAMES if other != symbol]))
        noise_px = math.hypot(_EDGE_NOISE_PX, _SMEAR_NOISE * smear_px)
        left, top, right, bottom = (rng.standard_normal(4) * noise_px).tolist()
        # The car moves in the plane, so the smear is nearly all across.
        left -= _SMEAR_GROWTH * smear * smear_px
        right += _SMEAR_GROWTH * smear * smear_px
        noisy = Box(box.left + left, box.top + top, box.right + right, box.bottom + bottom)
        return Detection(symbol, 0.6 + 0.4 * rng.random(), noisy)


class _Outline:
    """Of a block in plan, since the camera is lower than any block."""

    def __init__(self, block: Block) -> None:
        self._corners, self._middle, self._size_m = block.corners, block.middle, block.size_m
        xs, ys = zip(*self._corners, strict=True)
        self._extent = min(xs), min(ys), max(xs), max(ys)

    def hides(self, eye: Point, spot: Point) -> bool:
        west, south, east, north = self._extent
        (x0, y0), (x1, y1) = eye, spot
        if x0 <= west >= x1 or x0 >= east <= x1 or y0 <= south >= y1 or y0 >= north <= y1:
            return False
        sides = [(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in self._corners]
        if not min(sides) < 0 < max(sides):
            return False
        ends = zip(self._middle.to_local(*eye), self._middle.to_local(*spot), strict=True)
        return all(
            min(both) < size_m / 2 and max(both) > -size_m / 2
            for both, size_m in zip(ends, self._size_m, strict=True)
        )


class _Card:
    """`top_m` is the height of its upper edge above the camera."""

    __slots__ = ("cos", "edges", "on", "sin", "symbol", "top_m", "x", "y")

    def __init__(self, symbol: int, pose: Pose, top_m: float, on: _Outline) -> None:
        self.symbol, self.top_m, self.on = symbol, top_m, on
        self.x, self.y, self.cos, self.sin = pose.x, pose.y, math.cos(pose.yaw), math.sin(pose.yaw)
        self.edges = [pose.to_parent(0, side * CARD_SIDE_M / 2) for side in (-1, 1)]
