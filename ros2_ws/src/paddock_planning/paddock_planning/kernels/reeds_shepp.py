"""Reeds-Shepp paths, built from the circles on which the car can start and finish.

A path starts on the left or right turning circle and ends on one too. For each of the four pairs,
the distance between the centres fixes the arcs in the middle and the bearing fixes the heading at
which they begin. The first and last arcs then take the short way round, in whichever gear that is.
So 40 constructions cover the 48 words, and also gear patterns that are never the shortest but may
be the only ones free.
"""

import math

from paddock_planning.kernels.arcs import wrap
from paddock_planning.kernels.compiling import Floats, Place, inner

MAX_WORDS = 40
WORD_ARCS = 5
_QUARTER = math.pi / 2

_Middle = tuple[float, float, float, float, float, float]
"""Length and side (1 left, 0 straight, -1 right) of three arcs, at unit radius."""


@inner
def _write(
    word: Floats, ends: tuple[float, float, float, float], heading: float, middle: _Middle
) -> None:
    first, last, turn, radius_m = ends
    curvature = 1 / radius_m
    word[0, 0], word[0, 1] = first * wrap(heading) * radius_m, first * curvature
    word[1, 0], word[1, 1] = middle[0] * radius_m, middle[1] * curvature
    word[2, 0], word[2, 1] = middle[2] * radius_m, middle[3] * curvature
    word[3, 0], word[3, 1] = middle[4] * radius_m, middle[5] * curvature
    heading += middle[0] * middle[1] + middle[2] * middle[3] + middle[4] * middle[5]
    word[4, 0], word[4, 1] = last * wrap(turn - heading) * radius_m, last * curvature


@inner
def solve(start: Place, goal: Place, radius_m: float, words: Floats) -> int:
    """Fill `words` with paths of five arcs, some of no length, and return how many."""
    cos, sin = math.cos(start[2]), math.sin(start[2])
    east, north = (goal[0] - start[0]) / radius_m, (goal[1] - start[1]) / radius_m
    x, y, turn = cos * east + sin * north, cos * north - sin * east, goal[2] - start[2]
    cos, sin = math.cos(turn), math.sin(turn)
    count = 0
    for pair in range(4):
        side, last = 1.0 - 2 * (pair & 1), 1.0 - (pair & 2)
        same = side == last
        ends = (side, last, turn, radius_m)
        dx, dy = x - last * sin, y + last * cos - side
        square = dx * dx + dy * dy
        apart, bearing = math.sqrt(square), math.atan2(dy, dx)
        # The tangent that crosses between two circles; the allowance keeps those that just touch.
        crosses = square > 4 - 1e-12
        cross = math.sqrt(max(square - 4, 0.0))
        slant = math.atan2(2.0, cross)
        bend = lean = 0.0
        if same and apart <= 4:
            bend = 2 * math.asin(apart / 4)
        elif not same and apart <= 2:
            bend = math.acos((2 + apart) / 4)
        elif not same and apart <= 6:
            bend = math.acos((20 - square) / 16)
            lean = math.atan2(math.sin(bend), 2 - math.cos(bend))

        for gear in (1.0, -1.0):
            along = bearing if gear > 0 else bearing + math.pi
            across = bearing + side * _QUARTER
            hand, quarter, arc = side * gear, gear * _QUARTER, gear * bend
            if same or crosses:  # CSC
                run, heading = (apart, along) if same else (cross, along + hand * slant)
                _write(words[count], ends, heading, (gear * run, 0.0, 0.0, 0.0, 0.0, 0.0))
                count += 1
            if same and apart <= 4:  # CCC
                _write(words[count], ends, along + side * arc / 2, (arc, -side, 0.0, 0.0, 0.0, 0.0))
                count += 1
            if not same and apart <= 6:  # CC|CC on near circles, C|CC|C on far ones
                heading, back = (across + side * arc, -arc)
                if apart > 2:
                    heading, back = across - hand * lean, arc
                _write(words[count], ends, heading, (arc, -side, back, side, 0.0, 0.0))
                count += 1
            run, tilt = (cross - 2, hand * slant) if same else (apart - 2, 0.0)
            if run >= 0:  # CCSC and CSCC, with a quarter turn beside the straight
                run *= gear
                _write(words[count], ends, across - tilt, (quarter, -side, run, 0.0, 0.0, 0.0))
                _write(words[count + 1], ends, along + tilt, (run, 0.0, quarter, -last, 0.0, 0.0))
                count += 2
            if not same and cross >= 4:  # CCSCC
                middle = (quarter, -side, gear * (cross - 4), 0.0, quarter, side)
                _write(words[count], ends, across - hand * slant, middle)
                count += 1
    return count
