"""Direct paths, of one Reeds-Shepp word, between many places at once.

`walls_m[place, way, turn]` is how far each turn can go out of a place (way 0) and into it (way 1).
That rules out most blocked words with no sweep of their own.
"""

import math

from paddock_planning.kernels.arcs import place_at
from paddock_planning.kernels.compiling import Floats, Ints, inner, kernel
from paddock_planning.kernels.drive_time import Timing, drive_time
from paddock_planning.kernels.shots import Shots, aim, join, lands, take, turn_of
from paddock_planning.kernels.sweep import Field, free_length

_BOUND_WINDOW_S = 2.0


@kernel
def measure_walls(field: Field, places: Floats, way: int, walls_m: Floats) -> None:
    """Way 1 retraces each turn, so it needs the field of a path that is driven to its root."""
    half_circle_m = math.pi / field.curvature
    for row in range(len(places)):
        for turn in range(4):
            gear, side = (turn & 2) - 1.0, 2.0 * (turn & 1) - 1
            length_m = half_circle_m * (-gear if way else gear)
            free_m = free_length(field, place_at(places, row), length_m, side * field.curvature)
            walls_m[row, way, turn] = free_m


@inner
def _fits(words: Floats, word: int, walls_m: Floats, start: int, goal: int, way: int) -> bool:
    """Whether the word's end arcs are free. Way 1 drives it back, from `goal` to `start`."""
    first_m, last_m, gear = words[word, 0, 0], words[word, -1, 0], 1 - 2 * way
    return bool(
        abs(first_m) <= walls_m[start, way, turn_of(first_m * gear, words[word, 0, 1])]
        and abs(last_m) <= walls_m[goal, 1 - way, turn_of(last_m * gear, words[word, -1, 1])]
    )


@kernel
def bound_times(
    field: Field,
    timing: Timing,
    shots: Shots,
    places: Floats,
    firsts: Ints,
    walls_m: Floats,
    times_s: Floats,
) -> None:
    """Lower bounds between places of different groups: on any path, and on a free direct one.

    They go to `times_s[0]` and `times_s[1]`. Group g ends before place `firsts[g]`.
    """
    group = stem = 0
    for start in range(len(places)):
        group += start == firsts[group]
        for goal in range(firsts[group], len(places)):
            count = aim(field, timing, shots, stem, place_at(places, start), place_at(places, goal))
            word, time_s = take(field, timing, shots, stem, count, math.inf)
            times_s[0, start, goal] = times_s[0, goal, start] = time_s
            there_s = back_s = under_s = time_s + _BOUND_WINDOW_S
            for other in range(count):
                if not (
                    _fits(shots.words, other, walls_m, start, goal, 0)
                    or _fits(shots.words, other, walls_m, start, goal, 1)
                ):
                    shots.times_s[other] = math.inf
            while word >= 0:
                if _fits(shots.words, word, walls_m, start, goal, 0):
                    there_s = min(there_s, time_s)
                if _fits(shots.words, word, walls_m, start, goal, 1):
                    back_s = min(back_s, time_s)
                if max(there_s, back_s) < under_s:
                    break
                word, time_s = take(field, timing, shots, stem, count, under_s)
            times_s[1, start, goal], times_s[1, goal, start] = there_s, back_s


@kernel
def shoot(
    field: Field,
    timing: Timing,
    shots: Shots,
    places: Floats,
    walls_m: Floats,
    pairs: Ints,
    own_walls_m: Floats,
    times_s: Floats,
) -> int:
    """The drive time of the quickest free word for each pair of places; infinite if none is free.

    The last path is left in `shots.trial`, and its count of arcs is returned.
    """
    arcs = stem = 0
    for row in range(len(pairs)):
        start, goal = int(pairs[row, 0]), int(pairs[row, 1])
        place = place_at(places, start)
        count = aim(field, timing, shots, stem, place, place_at(places, goal))
        for word in range(count):
            if not _fits(shots.words, word, walls_m, start, goal, 0):
                shots.times_s[word] = math.inf
        for turn in range(4):
            own_walls_m[0, turn] = own_walls_m[1, turn] = math.inf
        word = take(field, timing, shots, stem, count, math.inf)[0]
        while word >= 0 and not lands(field, place, shots.words[word], own_walls_m):
            word = take(field, timing, shots, stem, count, math.inf)[0]
        times_s[row] = math.inf
        if word >= 0:
            arcs = join(field, shots, stem, word)
            times_s[row] = drive_time(timing, field, place, shots.trial[:arcs])
    return arcs
