"""Lays a frame on the layout in each way that odometry allows, and weighs what speaks against it.

Supposing that one card is on one face fixes the camera, and with it where every other card must
show. The cards of one frame share one pose, so this holds however the car was pushed before.

Weights are powers of ten of odds. A test either fails by a wide margin or counts for nothing:
small errors repeat from frame to frame, and would add up to a false certainty.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Detection
from paddock_perception.task1.dead_reckoning import DeadReckoning
from paddock_perception.task1.projection import Expected, Projection, faces_of, in_plain_sight

STRAY = 3.0
"""A card where there is no face, or on another block than the one that it is known to be on."""
_MISLAID = 2.0
"""A symbol where the layout has a bullseye, or the reverse."""
_ABSENT = 1.0
"""No card on a face in plain sight."""

_RANGE_M = 1.3
# Three deviations of a card's place on its block, of its box, and of a frame's stamp.
_PLACING_M, _SIZE_SHARE, _HEIGHT_PX, _BEARING_RAD, _STAMP_S = 0.02, 0.04, 4.0, 0.02, 0.025
_SCREEN_M = 0.25
"""Whether a block further from a card hides it depends too finely on where the camera is."""
_CONTEXT_M = 0.6
_PLACE_GATE_M = 0.03
_APART_SHARE = 0.1
_WIDER, _NARROWER = 0.25, 0.35
_PLAIN_RANGE_M = 1.0
_PLAIN_OFF_NORMAL_RAD = math.radians(50)


class BlockFace(NamedTuple):
    obstacle: int
    face: Face


class Weight(NamedTuple):
    """`seen` counts only cards that were seen, so a covered card or a wrong face cannot sway it."""

    seen: float
    total: float


@dataclass(frozen=True, slots=True)
class LocatedCard:
    """A whole card. `seen` is in the camera's frame, and may be off by the two slacks."""

    detection: Detection
    seen: Pose
    aside_slack_m: float
    depth_slack_m: float

    @property
    def slack_m(self) -> float:
        return max(self.aside_slack_m, self.depth_slack_m)


@dataclass(frozen=True, slots=True)
class Picture:
    """`eye` is reckoned. `boxes` holds all that was detected, however cut or doubtful."""

    arena: Arena
    projection: Projection
    eye: Pose
    readings: Sequence[LocatedCard]
    boxes: Sequence[Box]


def located(found: Detection, projection: Projection, turning_rps: float) -> LocatedCard | None:
    """None for a card that is cut, far away, or not at a card's height."""
    box, lens = found.box, projection.lens
    seen = projection.locate_whole(box, math.atan2(lens.cx - box.centre[0], lens.fx) + math.pi)
    if seen is None or seen.x > _RANGE_M:
        return None
    aside_m = _PLACING_M + seen.x * (_BEARING_RAD + abs(turning_rps) * _STAMP_S)
    depth_m = _PLACING_M + seen.x * (_SIZE_SHARE + _HEIGHT_PX / box.height)
    return LocatedCard(found, seen, aside_m, depth_m)


def weigh(
    anchor: LocatedCard, picture: Picture, reckoning: DeadReckoning, known: dict[LocatedCard, int]
) -> dict[BlockFace, Weight]:
    """The faces that a card can be on. `known` gives the obstacles of the other cards."""
    placings = list(_placings(anchor, picture, reckoning))
    if len({spot.obstacle for spot, _ in placings}) == 1:
        return {spot: Weight(0.0, 0.0) for spot, _ in placings}
    others = [
        other
        for other in picture.readings
        if other is not anchor and other.seen.distance_to(anchor.seen) <= _CONTEXT_M
    ]
    weights: dict[BlockFace, Weight] = {}
    for spot, camera in placings:
        if weights.get(spot) == (0, 0):
            continue
        cards = picture.projection.expected(picture.arena, camera, _SCREEN_M)
        own = next((card for card in cards if (card.obstacle, card.face) == spot), None)
        if own and _has_shape(anchor.detection.box, own):
            absent = sum(_is_absent(card, own, camera, picture) for card in cards)
            seen, mislaid = _misfits(others, cards, own, picture, known)
            new = Weight(seen, seen + mislaid + _ABSENT * absent)
            old = weights.get(spot, new)
            weights[spot] = Weight(min(old.seen, new.seen), min(old.total, new.total))
    # Where even the best leaves most of the cards astray, the truth is none of them.
    return weights if any(w.seen <= STRAY * (len(others) + 1) / 2 for w in weights.values()) else {}


def _placings(
    anchor: LocatedCard, picture: Picture, reckoning: DeadReckoning
) -> Iterator[tuple[BlockFace, Pose]]:
    """Each face within reach that would give the box its shape, and where the camera then is."""
    box, projection, eye = anchor.detection.box, picture.projection, picture.eye
    reckoned = eye.to_parent(*anchor.seen.point)
    for turn_rad in reckoning.turns_rad:
        centre, radius_m = reckoning.reach(reckoned, turn_rad, anchor.slack_m)
        for obstacle in picture.arena.obstacles:
            for face, middle, _ in faces_of(obstacle):
                yaw = middle.yaw - eye.yaw - turn_rad
                near = math.dist(middle.point, centre) <= radius_m
                if near and math.cos(yaw - anchor.seen.yaw) > 0:
                    seen = projection.locate(box, yaw)
                    if _widening(box, projection.box(seen)) <= _WIDER:
                        yield BlockFace(obstacle.id, face), middle.compose(seen.inverse())


def _misfits(
    others: list[LocatedCard],
    cards: list[Expected],
    own: Expected,
    picture: Picture,
    known: dict[LocatedCard, int],
) -> tuple[float, float]:
    """The weights of the cards that are astray, and of those that are on the wrong kind of face."""
    arena, projection = picture.arena, picture.projection
    astray = mislaid = 0.0
    for other in others:
        fitting = [card for card in cards if _fits(other, card, own, projection)]
        if other in known:
            fitting = [card for card in fitting if card.obstacle == known[other]]
        has_symbol = other.detection.symbol != BULLSEYE
        if not fitting:
            astray += STRAY
        elif all((arena.obstacle(c.obstacle).face is c.face) != has_symbol for c in fitting):
            mislaid += _MISLAID
    return astray, mislaid


def _fits(reading: LocatedCard, card: Expected, anchor: Expected, projection: Projection) -> bool:
    box, gate_m = reading.detection.box, _gate_m(card, anchor)
    depth_m = card.pose.x * card.box.height / box.height
    return (
        card is not anchor
        and _aside_m(box, card, projection) <= gate_m
        and abs(depth_m - card.pose.x) <= gate_m + math.sqrt(2) * reading.depth_slack_m
        and _has_shape(box, card)
    )


def _has_shape(box: Box, card: Expected) -> bool:
    """A card that is partly hidden is narrower, but none is wider."""
    return (-_NARROWER if card.unhidden else -1) <= _widening(box, card.box) <= _WIDER


def _is_absent(card: Expected, anchor: Expected, camera: Pose, picture: Picture) -> bool:
    """Only a card that is easy to read, even if the camera is not quite where it is supposed."""
    lens, box, gate_m = picture.projection.lens, card.box, _gate_m(card, anchor)
    margin_px = gate_m / 2 / card.pose.x * lens.fx
    return (
        card.unhidden
        and card.pose.distance_to(anchor.pose) <= _CONTEXT_M
        and math.hypot(*card.pose.point) <= _PLAIN_RANGE_M
        and card.off_normal_rad <= _PLAIN_OFF_NORMAL_RAD
        and min(box.left, box.top, lens.width - box.right, lens.height - box.bottom) >= margin_px
        and all(_aside_m(other, card, picture.projection) > gate_m for other in picture.boxes)
        and in_plain_sight(picture.arena, camera, card, gate_m / 2)
    )


def _gate_m(card: Expected, anchor: Expected) -> float:
    """Blocks stand a little off their cells, and the heading and the anchor's depth are rough."""
    return _PLACE_GATE_M + _APART_SHARE * card.pose.distance_to(anchor.pose)


def _aside_m(box: Box, card: Expected, projection: Projection) -> float:
    """From the line of sight through the box to the card."""
    slope = (projection.lens.cx - box.centre[0]) / projection.lens.fx
    return abs(card.pose.y - slope * card.pose.x) / math.hypot(1, slope)


def _widening(box: Box, expected: Box) -> float:
    return box.width / box.height - expected.width / expected.height
