"""What the camera and the ultrasonic sensor show of one block, while the car stands."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import CELL_M, Face
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings
from paddock_core.signals import Velocity
from paddock_core.vision import Detection, Detections
from paddock_missions.estimation import readings
from paddock_missions.estimation.estimator import Match, Reading

FARTHEST_M = 2.6
_LEAST_FRAMES = _LEAST_ECHOES = 3
_SAME_BLOCK_M, _SAME_BLOCK_SHARE = 0.16, 0.12
# From afar, a card's size gives its distance only to a tenth.
_ECHO_AGREES_M, _ECHO_AGREES_SHARE = 0.05, 0.15
_ECHO_SPREAD_M = 0.03
# The cosine of a card's slant: the least at which its symbol counts, and at which it is head-on.
_READABLE, _HEAD_ON = 0.7, 0.85
_DISSENT_WEIGHT = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Seen:
    """A card in a frame. `place` is on the map, and `squareness` is the cosine of its slant."""

    stamp_s: float
    card: Detection
    depth_m: float
    bearing_rad: float
    place: Point
    squareness: float

    def on(self, obstacle: int, face: Face) -> Match:
        reading = Reading(
            detection=self.card,
            depth_m=self.depth_m,
            bearing_rad=self.bearing_rad,
            smear=0.0,
            velocity=Velocity(),
        )
        return Match(
            reading=reading,
            row=0,
            obstacle=obstacle,
            face=face,
            bullseye=False,
            objection="",
            votes=_LEAST_FRAMES,
            dissent=0,
        )


class Look:
    """The block is the one at `expected`, or with no such place the nearest that shows a card."""

    def __init__(self, settings: Settings, car: Pose, expected: Point | None) -> None:
        self._settings, self._car, self._expected = settings, car, expected
        self._eye = CameraMount.of(settings).in_plan(car)
        self._frames: list[list[Seen]] = []
        self._echoes_m: list[float | None] = []

    @property
    def frames(self) -> int:
        return len(self._frames)

    def see(self, frame: Detections) -> None:
        sure, _ = readings.usable(frame, self._settings.perception.confidence, FARTHEST_M)
        clear = (card for card in sure if not readings.is_contested(card, frame))
        self._frames.append([self._locate(card, frame) for card in clear])

    def _locate(self, card: Detection, frame: Detections) -> Seen:
        box, lens = card.box, frame.lens
        depth_m, slope = readings.depth_m(box, lens), readings.slope(box, lens)
        return Seen(
            stamp_s=frame.stamp_s,
            card=card,
            depth_m=depth_m,
            bearing_rad=math.atan(slope),
            place=self._eye.to_parent(depth_m, depth_m * slope),
            squareness=box.width / box.height * lens.fy / lens.fx / math.hypot(1, slope),
        )

    def hear(self, distance_m: float | None) -> None:
        self._echoes_m.append(distance_m)

    @property
    def echo_m(self) -> float | None:
        """From the bumper, if most measurements agree on it."""
        heard_m = [metres for metres in self._echoes_m if metres]
        middle_m = median(heard_m) if heard_m else 0.0
        agreeing = sum(abs(metres - middle_m) <= _ECHO_SPREAD_M for metres in heard_m)
        return middle_m if agreeing >= max(_LEAST_ECHOES, len(self._echoes_m) / 2) else None

    @property
    def shows_card(self) -> bool:
        return bool(self._on_block())

    @property
    def block(self) -> Point | None:
        """Its middle, by its cards or else as expected. An echo that agrees gives the range."""
        if frames := self._on_block():
            x, y = (median(fmean(s.place[axis] for s in f) for f in frames) for axis in (0, 1))
        elif self._expected:
            x, y = self._expected
        else:
            return None
        bumper = self._car.advance(self._settings.vehicle.nose_m)
        sight = Pose(*bumper.point, math.atan2(y - bumper.y, x - bumper.x))
        range_m = math.dist(bumper.point, (x, y)) - (0.0 if frames else CELL_M / 2)
        echo_m = self.echo_m
        if echo_m and abs(echo_m - range_m) <= _ECHO_AGREES_M + _ECHO_AGREES_SHARE * range_m:
            range_m = echo_m
        return sight.to_parent(range_m + CELL_M / 2)

    @property
    def symbol(self) -> Seen | None:
        """The newest sight of a symbol on which enough frames agree, at a slant that is safe."""
        readable = [s for frame in self._on_block() for s in frame if s.squareness >= _READABLE]
        votes = Counter(s.card.symbol for s in readable if s.card.symbol != BULLSEYE)
        for symbol, count in votes.most_common(1):
            newest = next(s for s in reversed(readable) if s.card.symbol == symbol)
            dissent = sum(
                s.card.symbol != symbol and s.card.box.overlap(newest.card.box) > 0.5
                for s in readable
            )
            needed = max(self._settings.perception.votes, _LEAST_FRAMES)
            if count >= needed + _DISSENT_WEIGHT * dissent:
                return newest
        return None

    @property
    def glimpse(self) -> int:
        """1 if a symbol shows to the right of a bullseye, and -1 if to its left. Otherwise 0."""
        sides = Counter(
            1 if one.card.box.left > other.card.box.left else -1
            for frame in self._on_block()
            for one in frame
            for other in frame
            if one.card.symbol != BULLSEYE == other.card.symbol
        )
        return next((side for side, count in sides.most_common(1) if count >= _LEAST_FRAMES), 0)

    @property
    def faces_bullseye(self) -> bool:
        """Whether the face before the car is known to carry no symbol."""
        cards = (s for frame in self._on_block() for s in frame if s.squareness >= _HEAD_ON)
        symbols = Counter(s.card.symbol == BULLSEYE for s in cards)
        return symbols[True] >= _LEAST_FRAMES + _DISSENT_WEIGHT * symbols[False]

    def _on_block(self) -> list[list[Seen]]:
        """Of each frame that has any, the cards on the block."""
        places = [seen.place for frame in self._frames for seen in frame]
        places.sort(key=lambda place: math.dist(place, self._eye.point))
        for middle in [self._expected] if self._expected else places:
            gate_m = _SAME_BLOCK_M + _SAME_BLOCK_SHARE * math.dist(middle, self._eye.point)
            near = ([s for s in f if math.dist(s.place, middle) <= gate_m] for f in self._frames)
            if len(frames := [frame for frame in near if frame]) >= _LEAST_FRAMES:
                return frames
        return []
