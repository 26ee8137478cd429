"""Shots: the Reeds-Shepp paths that would finish a path, quickest first."""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import NEGLIGIBLE_M, advance, append, has_stub, retrace
from paddock_planning.kernels.compiling import Floats, Place, inner
from paddock_planning.kernels.drive_time import Timing, cusp_time, open_time, speed_limit
from paddock_planning.kernels.reeds_shepp import WORD_ARCS, solve
from paddock_planning.kernels.sweep import Field, free_length


class Shots(NamedTuple):
    """Rows to work in: the words, a time for each, the path so far, and that with a word added."""

    words: Floats
    times_s: Floats
    stem: Floats
    trial: Floats


@inner
def join(field: Field, shots: Shots, stem: int, word: int) -> int:
    """Write the stem and a word to `trial`, in driving order, and return its count of arcs."""
    for arc in range(stem):
        shots.trial[arc, 0], shots.trial[arc, 1] = shots.stem[arc, 0], shots.stem[arc, 1]
    count = stem
    for arc in range(WORD_ARCS):
        count = append(shots.trial, count, shots.words[word, arc, 0], shots.words[word, arc, 1])
    if field.lane_gear < 0:
        retrace(shots.trial[:count])
    return count


@inner
def aim(field: Field, timing: Timing, shots: Shots, stem: int, place: Place, goal: Place) -> int:
    """Solve the words from the stem's end, and put a quick lower bound on the time of each."""
    count = solve(place, goal, 1 / field.curvature, shots.words)
    arc_mps = speed_limit(timing, field.curvature)
    arc_pace, straight_pace = 1 / arc_mps, 1 / timing.top_mps
    # The least that a piece loses by starting and stopping, unless it is too short to lose that.
    ramps_s = arc_mps / timing.ramp_mps2
    stem_s, stem_gear, stem_steering = timing.start_s, 0.0, 0.0
    if stem:
        # The stem need not brake at its end.
        stem_s = open_time(timing, shots.stem[:stem]) - timing.top_mps / (2 * timing.ramp_mps2)
        stem_gear, stem_steering = shots.stem[stem - 1, 0], shots.stem[stem - 1, 1]
    for word in range(count):
        time_s, gear, steering = stem_s, stem_gear, stem_steering
        piece_m = -math.inf if stem else 0.0
        for arc in range(WORD_ARCS):
            length_m, curvature = shots.words[word, arc, 0], shots.words[word, arc, 1]
            if abs(length_m) >= NEGLIGIBLE_M:
                time_s += abs(length_m) * (arc_pace if curvature else straight_pace)
                if gear * length_m < 0:
                    time_s += min(max(piece_m, 0.0) * arc_pace, ramps_s)
                    time_s += cusp_time(timing, curvature - steering)
                    piece_m = 0.0
                gear, steering, piece_m = length_m, curvature, piece_m + abs(length_m)
        time_s += min(max(piece_m, 0.0) * arc_pace, ramps_s)
        # The sign marks a bound, until `take` needs the real time.
        shots.times_s[word] = -max(time_s, 1e-9)
    return count


@inner
def take(
    field: Field, timing: Timing, shots: Shots, stem: int, count: int, under_s: float
) -> tuple[int, float]:
    """The quickest word not yet taken and its whole path's time; -1 if none is under `under_s`."""
    times_s = shots.times_s
    while True:
        best, best_s = -1, under_s
        for word in range(count):
            if abs(times_s[word]) < best_s:
                best, best_s = word, abs(times_s[word])
        if best < 0:
            return best, math.inf
        bound = times_s[best] < 0
        times_s[best] = math.inf
        if not bound:
            return best, best_s
        path = shots.trial[: join(field, shots, stem, best)]
        if not has_stub(path, field.least_piece_m):
            times_s[best] = open_time(timing, path)


@inner
def turn_of(length_m: float, curvature: float) -> int:
    """The number of one of the four turns: either gear, either side."""
    return 2 * (length_m > 0) + (curvature > 0)


@inner
def lands(field: Field, place: Place, word: Floats, walls_m: Floats) -> bool:
    """Whether a word is free.

    Words share their first and last arcs, so `walls_m` remembers how far each of the four turns can
    go: out of `place` in row 0, into the goal in row 1.
    """
    first, last = turn_of(word[0, 0], word[0, 1]), turn_of(word[-1, 0], word[-1, 1])
    if abs(word[0, 0]) > walls_m[0, first] or abs(word[-1, 0]) > walls_m[1, last]:
        return False
    for arc in range(WORD_ARCS):
        length_m, curvature = word[arc, 0], word[arc, 1]
        if abs(length_m) >= NEGLIGIBLE_M:
            free_m = free_length(field, place, length_m, curvature)
            if free_m < abs(length_m):
                if arc == 0:
                    walls_m[0, first] = free_m
                elif arc == WORD_ARCS - 1:
                    walls_m[1, last] = abs(length_m) - free_m
                return False
            place = advance(place, length_m, curvature)
    return True
