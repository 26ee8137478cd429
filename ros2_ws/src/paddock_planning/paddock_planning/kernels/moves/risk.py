"""What a pose risks, for a car that nothing corrects: a touch, or a poor photograph."""

import math
from typing import NamedTuple

from paddock_planning.kernels.compiling import Floats, inner
from paddock_planning.kernels.hiding import Stance, is_hidden
from paddock_planning.kernels.sweep import Field, box_gap

Drift = tuple[float, float, float, float, float, float, float]
"""How far the errors so far may have put the car from a place (x, y), as seven sums a to g.

Those of chance give the variance a(x² + y²) − 2bx − 2cy + d. Turns also tend to end all short or
all long, which adds (ex − f)² + (ey − g)², and cancels where they go both ways.
"""

_FAR_ROOM_M = 0.2
# What it costs to have no room at all, and the room that costs nothing: deviations, and metres.
_TOUCH_S, _TOUCH_SDS, _TOUCH_M = 30.0, 2.5, 0.04
_MISS_S, _MISS_SDS, _MISS_M = 12.0, 2.5, 0.03
_SQUINT_S = 1.0
_RIVAL_S, _RIVAL_DEPTH_M = 4.0, 0.04
# The detector still reads a card that is this much more aslant than a planned view may be.
_SPARE_SLANT_RAD = 0.3


class Camera(NamedTuple):
    """A card's row holds its middle, and the cosine and sine of its normal.

    `seen_m` each side of the middle must be from `least_depth_m` to `most_depth_m` deep, and within
    a slope of `spread`. The middle is within a slope of `squint`.
    """

    cards: Floats
    ahead_m: float
    left_m: float
    pan_cos: float
    pan_sin: float
    near_m: float
    far_m: float
    least_depth_m: float
    most_depth_m: float
    slant_rad: float
    squint: float
    spread: float
    seen_m: float


def first_drift(x: float, y: float, turn_rad: float, shift_m: float) -> Drift:
    """Of a car that is put down at (x, y), with these deviations of heading and of place."""
    return *drifted((0, 0, 0, 0, 0, 0, 0), x, y, turn_rad, shift_m)[:4], 0.0, 0.0, 0.0


@inner
def drifted(drift: Drift, x: float, y: float, turn_rad: float, shift_m: float) -> Drift:
    """After a move that ends at (x, y). The deviation of its turn has the sign of that turn."""
    a, b, c, d, e, f, g = drift
    square = turn_rad * turn_rad
    d += square * (x * x + y * y) + shift_m * shift_m
    a, b, c = a + square, b + square * x, c + square * y
    return a, b, c, d, e + turn_rad, f + turn_rad * x, g + turn_rad * y


@inner
def deviation_m(drift: Drift, x: float, y: float) -> float:
    a, b, c, d, e, f, g = drift
    chance = a * (x * x + y * y) - 2 * (b * x + c * y) + d
    return math.sqrt(chance + (e * x - f) ** 2 + (e * y - g) ** 2)


@inner
def _room_m(blocks: Floats, middle: Stance, long_m: float, wide_m: float) -> float:
    x, y, cos, sin = middle
    least_m, corner_m = _FAR_ROOM_M, math.sqrt(long_m * long_m + wide_m * wide_m)
    for block in range(len(blocks)):
        dx, dy, half_m = blocks[block, 0] - x, blocks[block, 1] - y, blocks[block, 2]
        if dx * dx + dy * dy < (corner_m + 1.42 * half_m + least_m) ** 2:
            least_m = min(least_m, box_gap(dx, dy, cos, sin, (long_m, wide_m, half_m), 0.0))
    return least_m


@inner
def rooms_m(field: Field, car: Stance) -> tuple[float, float]:
    """From the body to the nearest block, which is never too large, and to the nearest limit."""
    x, y, cos, sin = car
    long_m, ahead_m = (field.nose_m + field.tail_m) / 2, (field.nose_m - field.tail_m) / 2
    x, y, wide_m = x + ahead_m * cos, y + ahead_m * sin, field.half_width_m
    east_m, north_m = long_m * abs(cos) + wide_m * abs(sin), long_m * abs(sin) + wide_m * abs(cos)
    inside_m = min(
        min(x - east_m, y - north_m) - field.low_m, field.high_m - max(x + east_m, y + north_m)
    )
    return _room_m(field.blocks, (x, y, cos, sin), long_m, wide_m), inside_m


@inner
def lane_room_m(field: Field, car: Stance, lane_m: float, half_lane_m: float) -> float:
    """From the strip ahead of the bumper to the nearest block."""
    x, y, cos, sin = car
    ahead_m = field.nose_m + lane_m / 2
    middle = x + ahead_m * cos, y + ahead_m * sin, cos, sin
    return _room_m(field.blocks, middle, lane_m / 2, half_lane_m)


@inner
def _shortfall(room_m: float, wanted_m: float) -> float:
    """From 0 with all the room that is wanted, to 1 with none, much as a normal tail grows."""
    share = max(1 - room_m / wanted_m, 0.0)
    return share * share * share * share


@inner
def touch_cost_s(room_m: float, sd_m: float) -> float:
    return _TOUCH_S * _shortfall(room_m, min(_TOUCH_M + _TOUCH_SDS * sd_m, _FAR_ROOM_M))


@inner
def _lens(camera: Camera, car: Stance) -> Stance:
    x, y, cos, sin = car
    return (
        x + cos * camera.ahead_m - sin * camera.left_m,
        y + sin * camera.ahead_m + cos * camera.left_m,
        cos * camera.pan_cos - sin * camera.pan_sin,
        sin * camera.pan_cos + cos * camera.pan_sin,
    )


@inner
def facing(camera: Camera, wanted: int, car: Stance, leeway: float) -> int:
    """Those of the `wanted` cards that are within `leeway` times the range and the squint."""
    (x, y, cos, sin), cards, found = _lens(camera, car), camera.cards, 0
    for card in range(len(cards)):
        if wanted >> card & 1:
            dx, dy = cards[card, 0] - x, cards[card, 1] - y
            depth_m, left_m = cos * dx + sin * dy, cos * dy - sin * dx
            near = depth_m <= leeway * camera.far_m
            found |= (near & (abs(left_m) <= leeway * camera.squint * depth_m)) << card
    return found


@inner
def view_cost_s(camera: Camera, blocks: Floats, card: int, car: Stance, drift: Drift) -> float:
    """Infinite if the pose is no view of the card."""
    x, y, cos, sin = _lens(camera, car)
    dx, dy = camera.cards[card, 0] - x, camera.cards[card, 1] - y
    if not camera.near_m**2 <= dx * dx + dy * dy <= camera.far_m**2:
        return math.inf
    depth_m, left_m = cos * dx + sin * dy, cos * dy - sin * dx
    face = x + dx, y + dy, camera.cards[card, 2], camera.cards[card, 3]
    out_m = -(dx * face[2] + dy * face[3])
    if abs(left_m) > camera.squint * depth_m or out_m <= 0:
        return math.inf
    range_m = math.sqrt(dx * dx + dy * dy)
    slant_rad = math.acos(min(out_m / range_m, 1.0))
    deeper_m = camera.seen_m * abs(sin * face[2] - cos * face[3])
    framed_m = (depth_m - deeper_m) * camera.spread - abs(left_m) - camera.seen_m
    if (
        slant_rad > camera.slant_rad
        or framed_m < 0
        or not camera.least_depth_m + deeper_m <= depth_m <= camera.most_depth_m - deeper_m
        or is_hidden(blocks, face, camera.seen_m, x, y)
    ):
        return math.inf

    # An error of heading moves the card in the frame too, so it is taken at the card.
    sd_m = max(deviation_m(drift, x, y), deviation_m(drift, face[0], face[1]))
    wanted_m, open_m = _MISS_M + _MISS_SDS * sd_m, 0.0
    for _ in range(4):
        aside_m = open_m + wanted_m / 4
        if is_hidden(blocks, face, camera.seen_m, x - aside_m * sin, y + aside_m * cos) or (
            is_hidden(blocks, face, camera.seen_m, x + aside_m * sin, y - aside_m * cos)
        ):
            break
        open_m = aside_m
    cost_s: float = _SQUINT_S * (left_m / depth_m / camera.squint) ** 2 + _MISS_S * (
        _shortfall(min(range_m - camera.near_m, camera.far_m - range_m), wanted_m)
        + _shortfall((camera.slant_rad + _SPARE_SLANT_RAD - slant_rad) * range_m, wanted_m)
        + _shortfall(framed_m, wanted_m)
        + _shortfall(open_m, wanted_m)
    )
    return cost_s + _rivals_cost_s(camera, blocks, face, (x, y, cos, sin), sd_m)


@inner
def _rivals_cost_s(
    camera: Camera, blocks: Floats, face: Stance, lens: Stance, sd_m: float
) -> float:
    """A detector names the nearest card, so no other block in the frame should be as near.

    Of several that are, it names the one nearest the middle, which drift may change.
    """
    x, y, cos, sin = lens
    cost_s = 0.0
    for block in range(len(blocks)):
        dx, dy, half_m = blocks[block, 0] - x, blocks[block, 1] - y, blocks[block, 2]
        own_x, own_y = face[0] - half_m * face[2] - x, face[1] - half_m * face[3] - y
        depth_m, left_m = cos * dx + sin * dy, cos * dy - sin * dx
        is_own = abs(dx - own_x) + abs(dy - own_y) < half_m
        if not is_own and depth_m > 0 and abs(left_m) - half_m - sd_m < depth_m * camera.spread:
            nearer_m = cos * own_x + sin * own_y - depth_m
            cost_s += _RIVAL_S * min(max(0.25 + nearer_m / (2 * _RIVAL_DEPTH_M), 0.0), 1.0)
            if nearer_m > -2 * half_m:
                apart_m = max(abs(left_m) - abs(cos * own_y - sin * own_x), 0.0)
                cost_s += _MISS_S * _shortfall(apart_m / 2, _MISS_M + _MISS_SDS * sd_m)
    return cost_s
