"""Which cards the camera can read from a pose, and for how long it has been able to."""

import math
from typing import NamedTuple

from paddock_planning.kernels.compiling import Floats, inner
from paddock_planning.kernels.hiding import Stance, is_hidden

MOST_CARDS = 8
"""A set of cards is a bit for each. Their times in view are a byte for each, in one number."""
_X, _Y, _COS, _SIN, _FAR, _SQUARENESS, _SEEN = range(7)
_TICK_S, _BYTE = 0.01, 127


class Sight(NamedTuple):
    """A card is in the frame from `near_m` deep, and within a slope of `spread`.

    It is sharp while it crosses the line of sight at under `sharp_mps`. Its row holds its middle,
    the cosine and sine of its normal, its greatest depth, the least cosine of its slant, and how
    much of the face must show on each side of the middle.
    """

    cards: Floats
    blocks: Floats
    ahead_m: float
    left_m: float
    pan_cos: float
    pan_sin: float
    near_m: float
    spread: float
    sharp_mps: float
    slow_mps: float


@inner
def readable(sight: Sight, car: Stance, wanted: int, speed_mps: float, curvature: float) -> int:
    """Which of the `wanted` cards."""
    x, y, cos, sin = car
    x += cos * sight.ahead_m - sin * sight.left_m
    y += sin * sight.ahead_m + cos * sight.left_m
    cos, sin = cos * sight.pan_cos - sin * sight.pan_sin, sin * sight.pan_cos + cos * sight.pan_sin
    cards, found = sight.cards, 0
    for card in range(len(cards) if speed_mps <= sight.slow_mps else 0):
        face = cards[card, _X], cards[card, _Y], cards[card, _COS], cards[card, _SIN]
        dx, dy = face[0] - x, face[1] - y
        depth_m, left_m = cos * dx + sin * dy, cos * dy - sin * dx
        if not wanted >> card & 1 or abs(left_m) + cards[card, _SEEN] > depth_m * sight.spread:
            continue
        out_m, slope = -(dx * face[2] + dy * face[3]), left_m / depth_m
        crossing = slope - curvature * (sight.ahead_m + depth_m * (1 + slope * slope))
        if (
            sight.near_m <= depth_m <= cards[card, _FAR]
            and out_m >= cards[card, _SQUARENESS] * math.sqrt(dx * dx + dy * dy)
            and abs(crossing * speed_mps) <= sight.sharp_mps
            and not is_hidden(sight.blocks, face, cards[card, _SEEN], x, y)
        ):
            found |= 1 << card
    return found


@inner
def only(times: int, cards: int) -> int:
    """The times in view of these cards. The others start afresh."""
    kept = 0
    for card in range(MOST_CARDS if cards else 0):
        kept |= times & (_BYTE << 8 * card) if cards >> card & 1 else 0
    return kept


@inner
def watch(unread: int, times: int, cards: int, for_s: float, read_s: float) -> tuple[int, int]:
    """What is unread, and the times in view, once these cards have been watched for longer."""
    for card in range(MOST_CARDS if cards else 0):
        if cards >> card & 1:
            ticks = (times >> 8 * card & _BYTE) + int(for_s / _TICK_S + 0.5)
            times &= ~(_BYTE << 8 * card)
            if ticks * _TICK_S >= read_s:
                unread &= ~(1 << card)
            else:
                times |= ticks << 8 * card
    return unread, times


@inner
def least_watched_s(times: int, cards: int) -> float:
    ticks = _BYTE
    for card in range(MOST_CARDS):
        if cards >> card & 1:
            ticks = min(ticks, times >> 8 * card & _BYTE)
    return ticks * _TICK_S
