"""Decides which face each detected card is on, and says so only where no other face would do.

A pairing costs the squares of its errors in place, size and shape, each over its deviation. Place
depends on the pose, which may be wrong. Shape tells the faces of one block apart without it, and so
do the other cards in the frame, as all must be displaced alike.
"""

import math
from dataclasses import dataclass, replace

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.geometry import Pose
from paddock_core.vision import Box, Detection
from paddock_perception.task1.projection import Expected, Projection

_PLACE_SD_M = 0.03
_HEADING_SD_RAD = math.radians(2.5)
_SIZE_SD = 0.06
_SHAPE_SD = 0.1
_BLOCK_SD_M = 0.015
"""How well two blocks stand in their cells, one against the other."""
_GATE_SDS = 2.5
_FAR_FETCHED = 30.0
_STRAY = 9.0
"""The cost of a card that no face explains."""
_MARGIN = 4.0
"""The least lead in cost over any other reading: odds of 7 to 1."""


@dataclass(frozen=True, slots=True)
class Match:
    """`seen` is where the box puts the card. A match with a `doubt` must not be relied on."""

    detection: Detection
    card: Expected
    seen: Pose
    shape_error: float
    doubt: str = ""

    @property
    def shift_m(self) -> tuple[float, float]:
        """How much farther, and how much more to the left, the card is than expected."""
        distance_m = math.hypot(*self.card.pose.point)
        farther_m = math.hypot(*self.seen.point) - distance_m
        aside_rad = math.atan2(self.seen.y, self.seen.x) - self.card.bearing_rad
        return farther_m, aside_rad * distance_m

    def cost(self) -> float:
        farther_m, aside_m = self.shift_m
        return (
            (farther_m / math.hypot(_PLACE_SD_M, _SIZE_SD * self.seen.x)) ** 2
            + (aside_m / math.hypot(_PLACE_SD_M, _HEADING_SD_RAD * self.seen.x)) ** 2
            + (self.shape_error / _SHAPE_SD) ** 2
        )

    def cost_given(self, anchor: "Match") -> float:
        """The cost once the pose is corrected so that `anchor` fits."""
        (farther_m, aside_m), (anchor_farther_m, anchor_aside_m) = self.shift_m, anchor.shift_m
        slack_m = math.hypot(_BLOCK_SD_M, 0.1 * self.card.pose.distance_to(anchor.card.pose))
        depth_slack_m = math.hypot(slack_m, _SIZE_SD * self.seen.x, _SIZE_SD * anchor.seen.x)
        return (
            ((farther_m - anchor_farther_m) / depth_slack_m) ** 2
            + ((aside_m - anchor_aside_m) / slack_m) ** 2
            + (self.shape_error / _SHAPE_SD) ** 2
        )

    def fits(self, gate_m: float) -> bool:
        farther_m, aside_m = self.shift_m
        depth_m = self.card.pose.x
        return (
            abs(farther_m) <= math.hypot(gate_m, _GATE_SDS * _SIZE_SD * depth_m)
            and abs(aside_m) <= math.hypot(gate_m, _GATE_SDS * _HEADING_SD_RAD * depth_m)
            and abs(self.shape_error) <= _GATE_SDS * _SHAPE_SD
        )


def associate(
    detections: list[Detection], cards: list[Expected], projection: Projection, gate_m: float
) -> list[Match]:
    """At most one match for each detection and for each card."""
    options = [_pairings(detection, cards, projection) for detection in detections]
    claims = []
    for own in filter(None, options):
        others = [other for other in options if other is not own]
        (cost, best), *rivals = sorted(
            ((_joint_cost(pairing, others), pairing) for pairing in own), key=lambda row: row[0]
        )
        if best.fits(gate_m):
            close = [rival.card for rival_cost, rival in rivals if rival_cost < cost + _MARGIN]
            doubt = "" if projection.shows_whole(best.detection.box) else "the frame's edge cuts it"
            if close and not doubt:
                doubt = f"it could be on face {close[0].face.value} of obstacle {close[0].obstacle}"
            claims.append(replace(best, doubt=doubt))
    matches: dict[Expected, Match] = {}
    for claim in sorted(claims, key=lambda claim: -claim.detection.confidence):
        first = matches.setdefault(claim.card, claim)
        if first is not claim and claim.detection.confidence > first.detection.confidence / 2:
            matches[claim.card] = replace(first, doubt="two cards fit it")
    return list(matches.values())


def _pairings(detection: Detection, cards: list[Expected], projection: Projection) -> list[Match]:
    box = detection.box
    if not (0 < box.width < math.inf and 0 < box.height < math.inf):
        return []
    pairings = []
    for card in cards:
        if _far_aside(box, card, projection):
            continue
        seen = projection.locate(box, card.pose.yaw)
        if seen.x <= CARD_SIDE_M:
            continue
        due = projection.box(seen)
        pairing = Match(detection, card, seen, box.width / box.height - due.width / due.height)
        if pairing.cost() < _FAR_FETCHED and projection.at_card_height(box, seen):
            pairings.append(pairing)
    return pairings


def _far_aside(box: Box, card: Expected, projection: Projection) -> bool:
    """A quick test that spares most pairings: it is true only of those that cost far too much."""
    lens = projection.lens
    bearing_rad = math.atan2(lens.cx - box.centre[0], lens.fx)
    deviation_m = math.hypot(_PLACE_SD_M, _HEADING_SD_RAD * lens.fy * CARD_SIDE_M / box.height)
    aside_m = (bearing_rad - card.bearing_rad) * math.hypot(card.pose.x, card.pose.y)
    return (aside_m / deviation_m) ** 2 > 1.5 * _FAR_FETCHED


def _joint_cost(anchor: Match, others: list[list[Match]]) -> float:
    return anchor.cost() + sum(
        min([_STRAY, *(p.cost_given(anchor) for p in other if p.card is not anchor.card)])
        for other in others
    )
