"""Finds out, over a whole run, which block each symbol is on.

From close by, one card of a row looks like the next, and a push can put the car squarely before
the wrong one. So no nearness to the expected place is taken as proof. A symbol never changes its
block, and every frame that shows it among its neighbours is evidence, whenever it was taken.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena
from paddock_core.arena.task1 import Sighting
from paddock_core.geometry import Point, Pose
from paddock_core.vision import Detection
from paddock_perception.task1.alignment import STRAY, BlockFace, LocatedCard, Picture, Weight, weigh
from paddock_perception.task1.dead_reckoning import DeadReckoning
from paddock_perception.task1.projection import Projection

_SURE = 6.0
"""A million to one. No frame counts for more than `STRAY`, so it takes two at least."""
_REMEMBERED = 2 * _SURE
_WEIGHED_IN_A_FRAME = 2
_SETTLING_READINGS = 4
"""So many frames do not make the same mistake by chance."""
_STEADY_M, _STEADY_S = 0.06, 1.0
_SAME_CARD_M = 0.4
_SURPRISE_M = 0.015
"""How far beyond its own slack a card must be from its face, to upset the pose."""


@dataclass(slots=True, eq=False)
class _Card:
    """`against` holds the evidence against each face, and `elsewhere` against all the others."""

    symbol: int
    reckoned: Point
    seen_s: float = -math.inf
    weighed_s: float = -math.inf
    readings: int = 0
    against: dict[BlockFace, Weight] = field(default_factory=dict)
    elsewhere: Weight = field(default=Weight(0.0, 0.0))
    spot: BlockFace | None = None

    def add(self, frame: Mapping[BlockFace, Weight]) -> None:
        best = Weight(*map(min, zip(*frame.values(), strict=True)))

        def added(old: Weight, new: Weight | None) -> Weight:
            new = new or Weight(math.inf, math.inf)
            return Weight(*(o + min(n - b, STRAY) for o, n, b in zip(old, new, best, strict=True)))

        spots = {**self.against, **frame}
        sums = {s: added(self.against.get(s, self.elsewhere), frame.get(s)) for s in spots}
        least = Weight(*map(min, zip(*sums.values(), strict=True)))

        def kept(weight: Weight) -> Weight:
            return Weight(*(min(w - b, _REMEMBERED) for w, b in zip(weight, least, strict=True)))

        self.against = {spot: kept(weight) for spot, weight in sums.items()}
        self.elsewhere = kept(added(self.elsewhere, None))


class Identities:
    def __init__(self, reckoning: DeadReckoning) -> None:
        self.reckoning = reckoning
        self._cards: list[_Card] = []
        self._in_frame: dict[Detection, _Card] = {}
        self._arena = Arena()

    def see(
        self,
        stamp_s: float,
        picture: Picture,
        likely: Mapping[Detection, BlockFace],
        voting: BlockFace | None,
    ) -> dict[LocatedCard, BlockFace]:
        """The cards whose faces are certain. `likely` is where the car's own pose puts each."""
        self._arena = picture.arena
        cards = self._recognise(picture)
        self._in_frame = {reading.detection: card for reading, card in cards.items()}
        # What is settled is weighed again when it votes, or when it seems to be somewhere else.
        waiting = [
            (voting is None or spot != voting, card.weighed_s, reading)
            for reading, card in cards.items()
            if (spot := likely.get(reading.detection)) in (None, voting) or spot != card.spot
        ]
        unsure = {reading for *_, reading in waiting}
        for *_, reading in sorted(waiting, key=lambda row: row[:2])[:_WEIGHED_IN_A_FRAME]:
            card = cards[reading]
            known = {r: other.spot.obstacle for r, other in cards.items() if other.spot}
            card.weighed_s = stamp_s
            if weights := weigh(reading, picture, self.reckoning, known):
                card.add(weights)
                card.spot = self._settle(card, likely.get(reading.detection))
                # Its twin on another block must not pass for it.
                if card.spot in weights and weights[card.spot].seen == min(weights.values()).seen:
                    unsure.remove(reading)
        certain = {}
        for reading, card in cards.items():
            reckoned = picture.eye.to_parent(*reading.seen.point)
            # One frame may have misread a neighbour as this card.
            steady = math.dist(reckoned, card.reckoned) <= _STEADY_M
            steady &= stamp_s - card.seen_s <= _STEADY_S
            if card.spot and steady and reading not in unsure:
                certain[reading] = card.spot
            card.reckoned, card.seen_s = reckoned, stamp_s
        if certain:
            nearest = min(certain, key=lambda reading: reading.slack_m)
            obstacle, face = certain[nearest]
            true = picture.arena.obstacle(obstacle).face_pose(face).point
            self.reckoning.fix(cards[nearest].reckoned, true, nearest.slack_m)
        return certain

    def doubt(self, detection: Detection, spot: BlockFace) -> str:
        """Why a symbol of the last frame must not be reported for a face, if there is a reason."""
        if (card := self._in_frame.get(detection)) is None or spot not in card.against:
            return "nothing shows which block it is on"
        return self._objection(card, spot, likely=True)

    def _recognise(self, picture: Picture) -> dict[LocatedCard, _Card]:
        """Two blocks may carry the same symbol, so each card takes its nearest reading."""
        points = {
            reading: picture.eye.to_parent(*reading.seen.point)
            for reading in picture.readings
            if reading.detection.symbol != BULLSEYE
        }
        pairs = [
            (math.dist(point, card.reckoned), reading, card)
            for reading, point in points.items()
            for card in self._cards
            if card.symbol == reading.detection.symbol
        ]
        cards: dict[LocatedCard, _Card] = {}
        for apart_m, reading, card in sorted(pairs, key=lambda pair: pair[0]):
            if apart_m <= _SAME_CARD_M and reading not in cards and card not in cards.values():
                cards[reading] = card
        for reading, point in points.items():
            if reading not in cards:
                cards[reading] = _Card(reading.detection.symbol, point)
                self._cards.append(cards[reading])
            cards[reading].readings += 1
        return cards

    def _settle(self, card: _Card, likely: BlockFace | None) -> BlockFace | None:
        for spot in (likely, card.spot):
            if spot and spot in card.against and not self._objection(card, spot, likely=True):
                return spot
        best = min(card.against, key=lambda s: (card.against[s].seen, not self._is_given(s)))
        return None if self._objection(card, best, likely=False) else best

    def _objection(self, card: _Card, spot: BlockFace, likely: bool) -> str:
        """Only cards that were seen can overrule the car's pose.

        To bear it out, absent cards count too, and so does the layout. A wrong id then takes both a
        pose that is half a block off, and a wrong layout or a card that stays unseen.
        """
        own = card.against[spot]
        others = sorted(self._cards, key=lambda other: other.readings)
        taken = {c.spot.obstacle: c for c in others if c.spot and c.symbol != card.symbol}
        if spot.obstacle in taken and card.readings < _SETTLING_READINGS:
            return f"that block was seen with symbol {taken[spot.obstacle].symbol}"
        for rival, weight in card.against.items():
            if rival.obstacle == spot.obstacle or weight.seen - own.seen >= _SURE:
                continue
            holder = taken.get(rival.obstacle)
            unfit = not self._is_given(rival) or (holder and holder.readings >= _SETTLING_READINGS)
            excused = unfit and weight.seen >= own.seen - STRAY
            if not (likely and (excused or weight.total - own.total >= _SURE)):
                return f"it could be on face {rival.face.value} of obstacle {rival.obstacle}"
        lead = max(card.elsewhere.seen - own.seen, likely * (card.elsewhere.total - own.total))
        return "" if lead >= _SURE else "too few frames show which block it is on"

    def _is_given(self, spot: BlockFace) -> bool:
        return self._arena.obstacle(spot.obstacle).face is spot.face


def surprise_of(
    stamp_s: float,
    certain: Mapping[LocatedCard, BlockFace],
    eye: Pose,
    arena: Arena,
    projection: Projection,
) -> Sighting | None:
    """The nearest card whose face is certain, if a camera at `eye` would see that elsewhere."""
    if not certain:
        return None
    reading = min(certain, key=lambda reading: reading.slack_m)
    obstacle, face = certain[reading]
    expected = arena.obstacle(obstacle).face_pose(face).relative_to(eye)
    seen = projection.locate(reading.detection.box, expected.yaw)
    bearing_rad = math.atan2(seen.y, seen.x)
    along_m, aside_m = Pose(seen.x, seen.y, bearing_rad).to_local(*expected.point)
    beyond_m = max(abs(along_m) - reading.depth_slack_m, abs(aside_m) - reading.aside_slack_m)
    if beyond_m <= _SURPRISE_M:
        return None
    return Sighting(stamp_s, obstacle, face, bearing_rad, seen.x)
