"""Collisions of the car's oriented body, swept along arcs.

Each step along an arc is no longer than the room measured at its start allows, so nothing can lie
between two samples.
"""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import advance, place_at
from paddock_planning.kernels.compiling import Floats, Place, inner, kernel

SKIN_M = 0.001
"""Samples keep this much more than the margin; between two, the body may use it up."""

_EXCUSED_WITHIN_M = 0.2
_EXCUSE_FADE = 0.15
_LOOK_AROUND_M = 0.2


class Field(NamedTuple):
    """The arena, the car and the rules that a path must keep.

    A block is its middle and half its side.
    The lane is the strip ahead of the bumper. It must be empty in `lane_gear`, or in both gears if
    that is 0. `excused` holds the room that a car starting at `origin` has to each block and then
    to the west, south, east and north limits. Near there, that much is enough.
    """

    blocks: Floats
    low_m: float
    high_m: float
    nose_m: float
    tail_m: float
    half_width_m: float
    margin_m: float
    lane_m: float
    half_lane_m: float
    lane_gear: float
    curvature: float
    least_piece_m: float
    origin: tuple[float, float]
    excused: Floats


@inner
def box_gap(
    dx: float, dy: float, cos: float, sin: float, box: tuple[float, float, float], enough_m: float
) -> float:
    """From a turned rectangle to a block at (dx, dy) from its centre; negative if they overlap.

    Above `enough_m` the answer may be too small.
    """
    long, wide, half = box
    ahead, left = cos * dx + sin * dy, cos * dy - sin * dx
    reach = half * (abs(cos) + abs(sin))
    apart = max(
        max(abs(ahead) - long, abs(left) - wide) - reach,
        max(
            abs(dx) - long * abs(cos) - wide * abs(sin),
            abs(dy) - long * abs(sin) - wide * abs(cos),
        )
        - half,
    )
    if apart <= 0 or apart >= enough_m:
        return apart
    square = math.inf
    for corner in range(4):
        u, v = 1.0 - 2 * (corner & 1), 1.0 - (corner & 2)
        a = max(abs(ahead + half * (u * cos + v * sin)) - long, 0.0)
        b = max(abs(left + half * (v * cos - u * sin)) - wide, 0.0)
        c = max(abs(u * long * cos - v * wide * sin - dx) - half, 0.0)
        d = max(abs(u * long * sin + v * wide * cos - dy) - half, 0.0)
        square = min(square, min(a * a + b * b, c * c + d * d))
    return math.sqrt(square)


@inner
def _body(field: Field, place: Place, cos: float, sin: float) -> tuple[float, float, float, float]:
    """The body's centre, and half its extent east and north."""
    long, ahead = (field.nose_m + field.tail_m) / 2, (field.nose_m - field.tail_m) / 2
    return (
        place[0] + ahead * cos,
        place[1] + ahead * sin,
        long * abs(cos) + field.half_width_m * abs(sin),
        long * abs(sin) + field.half_width_m * abs(cos),
    )


@inner
def slack(field: Field, place: Place, with_lane: bool) -> float:
    """How far any point of the car may move before it breaks a rule. Negative if it does now."""
    cos, sin = math.cos(place[2]), math.sin(place[2])
    x, y, east, north = _body(field, place, cos, sin)
    away_m = math.sqrt((place[0] - field.origin[0]) ** 2 + (place[1] - field.origin[1]) ** 2)
    faded_m = max(away_m - _EXCUSED_WITHIN_M, 0.0) * _EXCUSE_FADE
    blocks, excused = len(field.blocks), field.excused
    least_m = min(
        min(_LOOK_AROUND_M, x - east - field.low_m - min(SKIN_M, excused[blocks] + faded_m)),
        y - north - field.low_m - min(SKIN_M, excused[blocks + 1] + faded_m),
    )
    least_m = min(least_m, field.high_m - x - east - min(SKIN_M, excused[blocks + 2] + faded_m))
    least_m = min(least_m, field.high_m - y - north - min(SKIN_M, excused[blocks + 3] + faded_m))

    long_m = (field.nose_m + field.tail_m) / 2
    to_lane_m = long_m + field.lane_m / 2
    far_m = long_m + field.half_width_m + max(field.margin_m, field.lane_m)
    for block in range(blocks):
        dx, dy = field.blocks[block, 0] - x, field.blocks[block, 1] - y
        half_m = field.blocks[block, 2]
        if dx * dx + dy * dy > (far_m + 1.5 * half_m + least_m) ** 2:
            continue
        body = long_m, field.half_width_m, half_m
        lane = field.lane_m / 2, field.half_lane_m, half_m
        need_m = min(field.margin_m + SKIN_M, excused[block] + faded_m)
        least_m = min(least_m, box_gap(dx, dy, cos, sin, body, need_m + 0.01) - need_m)
        if with_lane:
            gap_m = box_gap(dx - to_lane_m * cos, dy - to_lane_m * sin, cos, sin, lane, 0.0)
            least_m = min(least_m, gap_m - SKIN_M)
    return least_m


@inner
def free_length(field: Field, place: Place, length_m: float, curvature: float) -> float:
    """How much of an arc can be driven, without sign. It is `abs(length_m)` if all of it can."""
    with_lane = field.lane_gear * length_m >= 0
    ahead_m = max(field.tail_m, field.nose_m + (field.lane_m if with_lane else 0.0))
    bend = abs(curvature)
    # The outer front corner moves fastest.
    pace = math.sqrt((1 + bend * field.half_width_m) ** 2 + (bend * ahead_m) ** 2)
    whole_m, free_m, at_m = abs(length_m), 0.0, 0.0
    while True:
        room_m = slack(field, advance(place, math.copysign(at_m, length_m), curvature), with_lane)
        if room_m < 0:
            return free_m
        if at_m + room_m / pace >= whole_m:
            return whole_m
        free_m, at_m = at_m, min(at_m + (room_m + 2 * SKIN_M) / pace, whole_m)


@kernel
def is_free(field: Field, start: Place, path: Floats) -> bool:
    for arc in range(len(path)):
        length_m, curvature = path[arc, 0], path[arc, 1]
        if length_m and free_length(field, start, length_m, curvature) < abs(length_m):
            return False
        start = advance(start, length_m, curvature)
    return True


@kernel
def measure_slack(field: Field, places: Floats, slacks_m: Floats) -> None:
    """The slack of a car that stands at each place, its lane included."""
    for row in range(len(places)):
        slacks_m[row] = slack(field, place_at(places, row), field.lane_gear >= 0)


@kernel
def measure_room(field: Field, place: Place, rooms_m: Floats) -> None:
    """The distance from the body to each block and each limit, in the order of `excused`."""
    cos, sin = math.cos(place[2]), math.sin(place[2])
    x, y, east, north = _body(field, place, cos, sin)
    blocks = len(field.blocks)
    for block in range(blocks):
        dx, dy = field.blocks[block, 0] - x, field.blocks[block, 1] - y
        body = (field.nose_m + field.tail_m) / 2, field.half_width_m, field.blocks[block, 2]
        rooms_m[block] = box_gap(dx, dy, cos, sin, body, math.inf)
    rooms_m[blocks], rooms_m[blocks + 1] = x - east - field.low_m, y - north - field.low_m
    rooms_m[blocks + 2], rooms_m[blocks + 3] = field.high_m - x - east, field.high_m - y - north
