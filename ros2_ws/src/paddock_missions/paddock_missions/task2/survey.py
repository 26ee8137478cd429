"""Measures the Task 2 course, and reads its arrows, from echoes and sightings of cards."""

import math
from collections import deque
from dataclasses import replace
from statistics import fmean, median

from paddock_core.arena import task2
from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.task2 import DEPTH_M, GAPS_M, CardSeen, Measured
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.signals import Side

_ECHOES = 7
_KEPT = 60
_LEAST_AGREEING = 3
_AGREE_M = 0.04
# People lay the obstacles out, and put the car down, no better than this.
_SLACK_M = 0.15
_DEPTH_SHARE = 0.12
_BEARING_RAD, _STAMP_S = math.radians(0.3), 0.02
_TRUSTED_DEPTH_M = 0.9
_LEAST_OFFSET_M = 0.06


class Survey:
    """A card's place is where its line of sight meets the face, whose distance the echoes give."""

    def __init__(self, settings: Settings) -> None:
        self.measured = Measured()
        self.arrows: dict[int, tuple[Side, float]] = {}
        """By obstacle: the side, and the mean confidence of its votes."""
        self._vehicle, self._settings = settings.vehicle, settings.task2
        self._first_echoes: deque[float] = deque(maxlen=_ECHOES)
        self._second_echoes: deque[float] = deque(maxlen=_KEPT)
        self._first_cards: deque[CardSeen] = deque(maxlen=_KEPT)
        self._second_cards: deque[CardSeen] = deque(maxlen=3 * _KEPT)
        self._changed = False

    def hear_echo(self, pose: Pose, distance_m: float) -> None:
        """Only while the face's normal lies in the cone is an echo the distance to it."""
        half_cone_rad = math.radians(self._vehicle.ultrasonic_cone_deg / 2)
        if abs(wrap_angle(pose.yaw - math.pi / 2)) > half_cone_rad:
            return
        y = pose.to_parent(self._vehicle.nose_m)[1] + distance_m
        if self.measured.near1_m is None or 1 not in self.arrows:
            self._first_echoes.append(y)
            if len(self._first_echoes) == _ECHOES and _is_gap(near_m := median(self._first_echoes)):
                self.measured = replace(self.measured, near1_m=near_m)
        elif _is_gap(y - self.measured.near1_m - DEPTH_M):
            self._second_echoes.append(y)
            self._changed = True

    def see(self, card: CardSeen) -> None:
        if card.symbol == BULLSEYE or card.symbol in task2.ARROW_SIDES:
            if task2.obstacle_of(card, self.measured.near1_m) == 1:
                self._first_cards.append(card)
            else:
                self._second_cards.append(card)
            self._changed = True

    def set_length(self, end_x: float) -> None:
        """Take one end of obstacle 2 from a sweep."""
        length_m = 2 * abs(end_x - self.measured.x2)
        self.measured = replace(self.measured, length_m=length_m, length_by="sweep")

    def assume(self, obstacle: int, side: Side) -> None:
        self.arrows[obstacle], self._changed = (side, 0.0), True

    def update(self) -> None:
        if not self._changed or (near1_m := self.measured.near1_m) is None:
            return
        self._changed = False
        x1 = self._read_arrow(1, self._first_cards, near1_m, 0.0)
        self.measured = replace(self.measured, x1=x1)
        near2_m, sure = self._second_face()
        if near2_m is None or self.measured.length_by == "sweep":
            return
        # Both obstacles are on one line from the start, however the car was put down.
        inside_m = self._settings.start_inside_m
        in_line_x = x1 * (near2_m + inside_m) / (near1_m + inside_m)
        x2 = self._read_arrow(2, self._second_cards, near2_m, in_line_x)
        self.measured = replace(self.measured, x2=x2, near2_m=near2_m)
        wanted = sure and 2 in self.arrows and self._settings.measure != "sweep"
        if wanted and (length_m := self._by_bullseyes(x2, near2_m)):
            self.measured = replace(self.measured, length_m=length_m, length_by="bullseyes")

    def _read_arrow(self, obstacle: int, cards: deque[CardSeen], near_m: float, x: float) -> float:
        """Count the votes, and return where the arrow is; `x` is where it should be."""
        on_face = (card for card in cards if card.symbol != BULLSEYE and _is_on(card, near_m))
        arrows = [card for card in on_face if abs(_x(card, near_m) - x) < _SLACK_M]
        for symbol, side in task2.ARROW_SIDES.items():
            votes = [card.confidence for card in arrows if card.symbol == symbol]
            if len(votes) >= self._settings.votes + 2 * (len(arrows) - len(votes)):
                self.arrows.setdefault(obstacle, (side, fmean(votes)))
        agreed = _agreed_x(arrows, near_m)
        return x if agreed is None else agreed

    def _second_face(self) -> tuple[float | None, bool]:
        """Its distance, and whether that is good enough to measure lengths with."""
        cards = sorted(self._second_cards, key=lambda card: card.depth_m)[:_ECHOES]
        echoes, by_eye_m = list(self._second_echoes), None
        if len(cards) >= _LEAST_AGREEING:
            by_eye_m = median(card.point[1] for card in cards)
            echoes = [y for y in echoes if abs(y - by_eye_m) < _depth_error_m(cards[-1])]
        middle_m = median(echoes) if echoes else 0.0
        agreeing = [y for y in echoes if abs(y - middle_m) < _AGREE_M / 2]
        if len(agreeing) > _LEAST_AGREEING:
            return median(agreeing), True
        return by_eye_m, by_eye_m is not None and cards[-1].depth_m < _TRUSTED_DEPTH_M

    def _by_bullseyes(self, x2: float, near2_m: float) -> float | None:
        cards = [c for c in self._second_cards if c.symbol == BULLSEYE and _is_on(c, near2_m)]
        offsets_m = []
        for side in (1, -1):
            own = [card for card in cards if side * (_x(card, near2_m) - x2) > _LEAST_OFFSET_M]
            if (x := _agreed_x(own, near2_m)) is not None:
                offsets_m.append(abs(x - x2))
        if not offsets_m:
            return None
        length_m = 2 * (fmean(offsets_m) + task2.BULLSEYE_INSET_M)
        return length_m if length_m < task2.LENGTHS_M[1] + _SLACK_M else None


def _is_gap(gap_m: float) -> bool:
    return GAPS_M[0] - _SLACK_M <= gap_m <= GAPS_M[1] + _SLACK_M


def _depth_error_m(card: CardSeen) -> float:
    return _DEPTH_SHARE * card.depth_m + _AGREE_M


def _is_on(card: CardSeen, near_m: float) -> bool:
    return abs(card.point[1] - near_m) < _depth_error_m(card)


def _x(card: CardSeen, near_m: float) -> float:
    eye = card.eye
    return eye.x + (near_m - eye.y) * math.tan(math.pi / 2 - eye.yaw - card.bearing_rad)


def _agreed_x(cards: list[CardSeen], near_m: float) -> float | None:
    """The mean of the sightings near their median. Those taken in a turn count for less."""
    places = [(_x(card, near_m), card) for card in cards]
    middle = median(x for x, _ in places) if places else 0.0
    agreeing = [(x, card) for x, card in places if abs(x - middle) < _AGREE_M]
    if len(agreeing) < _LEAST_AGREEING:
        return None
    errors_m = [c.depth_m * math.hypot(_BEARING_RAD, c.turning_rps * _STAMP_S) for _, c in agreeing]
    return fmean([x for x, _ in agreeing], [error_m**-2 for error_m in errors_m])
