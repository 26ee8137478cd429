"""Paths as arrays: one row for each arc, holding its signed length and its curvature."""

import math

from paddock_planning.kernels.compiling import Floats, Place, inner

MAX_ARCS = 64
NEGLIGIBLE_M = 1e-6


@inner
def wrap(angle_rad: float) -> float:
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@inner
def place_at(places: Floats, row: int) -> Place:
    return places[row, 0], places[row, 1], places[row, 2]


@inner
def advance(place: Place, length_m: float, curvature: float) -> Place:
    x, y, yaw = place
    half_turn = length_m * curvature / 2
    chord_m = length_m * math.sin(half_turn) / half_turn if half_turn else length_m
    bearing = yaw + half_turn
    return x + chord_m * math.cos(bearing), y + chord_m * math.sin(bearing), bearing + half_turn


@inner
def append(path: Floats, count: int, length_m: float, curvature: float) -> int:
    """Add an arc, or lengthen the last if it is the same move. Returns the new count."""
    if abs(length_m) < NEGLIGIBLE_M:
        return count
    if count and path[count - 1, 1] == curvature and path[count - 1, 0] * length_m > 0:
        path[count - 1, 0] += length_m
        return count
    path[count, 0], path[count, 1] = length_m, curvature
    return count + 1


@inner
def retrace(path: Floats) -> None:
    """Turn a path, in place, into the one that drives it from its end to its start."""
    for near in range((len(path) + 1) // 2):
        far = len(path) - 1 - near
        path[near, 0], path[far, 0] = -path[far, 0], -path[near, 0]
        path[near, 1], path[far, 1] = path[far, 1], path[near, 1]


@inner
def has_stub(path: Floats, least_m: float) -> bool:
    """Whether a piece that begins or ends at a cusp is shorter than `least_m`."""
    piece_m, cusps = 0.0, False
    for arc in range(len(path)):
        if piece_m * path[arc, 0] < 0:
            if abs(piece_m) < least_m:
                return True
            piece_m, cusps = 0.0, True
        piece_m += path[arc, 0]
    return cusps and abs(piece_m) < least_m
