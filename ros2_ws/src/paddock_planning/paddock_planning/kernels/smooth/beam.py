"""A beam search for one drive that reads a set of cards, in steps of one length.

The lattice says which drives are promising. Here they are swept, timed and read exactly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddock_planning.kernels.compiling import Floats, Ints, Place, inner, kernel
from paddock_planning.kernels.drive_time import Timing, cusp_time, junction_speed, speed_limit
from paddock_planning.kernels.smooth.lattice import Lattice, time_to_read
from paddock_planning.kernels.smooth.reading import Sight, least_watched_s, only, readable, watch
from paddock_planning.kernels.sweep import Field, free_length, slack

NUMBERS, LINKS = 9, 6
X, Y, YAW, COS, SIN, SPEED, CURVATURE, TIME, RANK = range(NUMBERS)
"""A node's numbers. `SPEED` has the gear's sign, and `RANK` is the time that the whole may take."""
PARENT, STEP, UNREAD_AT_CUSP, UNREAD, WATCHED, TIMES = range(LINKS)
"""A node's links: sets of cards, before its step and after, and their times in view."""
UNREADS = slice(UNREAD_AT_CUSP, UNREAD + 1)
LENGTH, BEND, AHEAD, LEFT, TURN_COS, TURN_SIN = range(6)
"""A step's row: its arc, and where that ends."""

_SLOW_S = 0.3
"""For how long the car is nearly at rest at a cusp."""
_TIGHT_S_PER_M = 5.0
"""The car slows down in a gap, and may still touch a block that it has not seen."""
_STEERING_S_M = 0.005
"""For each change of curvature, or a straight would be no better than a wiggle."""
_SAME_M, _SAME_RAD = 0.05, math.tau / 48
_RANK_S = 0.01


class Beam(NamedTuple):
    """`nodes` holds up to `width` rows for each step in turn. Its last rows are on trial.

    A card is read once it has been readable for `read_s`.
    """

    nodes: Floats
    links: NDArray[np.int64]
    steps: Floats
    order: Ints
    tally: Ints
    taken: Ints
    width: int
    read_s: float


def plant(beam: Beam, start: Place, entry: tuple[float, float], unread: int) -> None:
    """The car comes to the start with the `entry`'s speed and curvature."""
    beam.nodes[0] = *start, math.cos(start[2]), math.sin(start[2]), *entry, 0.0, 0.0
    beam.links[0] = -1, -1, unread, unread, 0, 0


@kernel
def search(
    beam: Beam, lattice: Lattice, field: Field, timing: Timing, sight: Sight, roomy_m: float
) -> int:
    """Returns the row at which the quickest drive ends, or -1.

    It costs time to have less than `roomy_m` to spare beyond the field's margin.
    """
    nodes, links = beam.nodes, beam.links
    trials = len(nodes) - len(beam.order)
    first, count, best, best_s = 0, 1, -1, math.inf
    for slot in range(len(beam.taken)):
        beam.taken[slot] = -1
    while first < count <= trials - beam.width:
        children = 0
        for parent in range(first, count):
            for step in range(len(beam.steps)):
                children += _grow(beam, lattice, timing, sight, parent, step, trials + children)
        first = count
        for index in range(_sort(beam, trials, children)):
            child = beam.order[index]
            if count - first == beam.width or nodes[child, RANK] >= best_s:
                break
            slot = _slot(beam, child)
            if beam.taken[slot] < first and _is_free(beam, field, roomy_m, child):
                beam.taken[slot] = count
                for column in range(NUMBERS):
                    nodes[count, column] = nodes[child, column]
                for column in range(LINKS):
                    links[count, column] = links[child, column]
                if not links[count, UNREAD] and nodes[count, TIME] < best_s:
                    best, best_s = count, nodes[count, TIME]
                count += 1
    return best


@inner
def _grow(
    beam: Beam, lattice: Lattice, timing: Timing, sight: Sight, parent: int, step: int, row: int
) -> int:
    """Put a child on trial, unless it leads nowhere. Returns how many that makes."""
    nodes, links, steps, read_s = beam.nodes, beam.links, beam.steps, beam.read_s
    unread, watched, times = links[parent, UNREAD], links[parent, WATCHED], links[parent, TIMES]
    if not unread:
        return 0
    x, y, cos, sin = nodes[parent, X], nodes[parent, Y], nodes[parent, COS], nodes[parent, SIN]
    length_m, curvature, speed = steps[step, LENGTH], steps[step, BEND], nodes[parent, SPEED]
    lost_s, step_s, peak = _pace(timing, speed, nodes[parent, CURVATURE], length_m, curvature)
    if speed * length_m < 0:
        watched = readable(sight, (x, y, cos, sin), unread, 0.0, 0.0)
        unread, times = watch(unread, times, watched, lost_s + _SLOW_S, read_s)
    links[row, UNREAD_AT_CUSP] = unread

    x += cos * steps[step, AHEAD] - sin * steps[step, LEFT]
    y += sin * steps[step, AHEAD] + cos * steps[step, LEFT]
    turn_cos, turn_sin = steps[step, TURN_COS], steps[step, TURN_SIN]
    cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin
    place, gear = (x, y, nodes[parent, YAW] + length_m * curvature), int(length_m < 0)
    shown = readable(sight, (x, y, cos, sin), unread, peak, curvature)
    # A card that has come into view has been there for half of the step.
    unread, times = watch(unread, only(times, shown & watched), shown & watched, step_s / 2, read_s)
    unread, times = watch(unread, times, shown & unread, step_s / 2, read_s)
    watched, to_go_s = shown & unread, time_to_read(lattice, place, gear, unread)
    if to_go_s == math.inf:
        return 0
    if watched:
        after_s = time_to_read(lattice, place, gear, unread & ~watched)
        to_go_s += min(after_s - to_go_s, 0.0) * least_watched_s(times, watched) / read_s
    nodes[row, X], nodes[row, Y], nodes[row, YAW] = place
    nodes[row, COS], nodes[row, SIN] = cos, sin
    nodes[row, SPEED], nodes[row, CURVATURE] = math.copysign(peak, length_m), curvature
    nodes[row, TIME] = nodes[parent, TIME] + lost_s + step_s
    nodes[row, RANK] = nodes[row, TIME] + to_go_s
    links[row, PARENT], links[row, STEP] = parent, step
    links[row, UNREAD], links[row, WATCHED], links[row, TIMES] = unread, watched, times
    return 1


@inner
def _pace(
    timing: Timing, speed: float, bend: float, length_m: float, curvature: float
) -> tuple[float, float, float]:
    """The time lost in getting onto a step, the time on it, and the speed at its end."""
    change, limit, ramp = curvature - bend, speed_limit(timing, curvature), timing.ramp_mps2
    if speed * length_m > 0:
        entry = min(abs(speed), min(limit, junction_speed(timing, change)))
        lost_s = _STEERING_S_M * abs(change)
    else:
        entry, lost_s = 0.0, cusp_time(timing, change)
    if speed:
        lost_s += (abs(speed) - entry) ** 2 / (2 * ramp * abs(speed))
    peak = min(limit, math.sqrt(entry**2 + 2 * ramp * abs(length_m)))
    return lost_s, (abs(length_m) + (peak - entry) ** 2 / (2 * ramp)) / peak, peak


@inner
def _sort(beam: Beam, trials: int, children: int) -> int:
    """A counting sort by rank, into `order`. Returns how many are not too far behind."""
    nodes, tally, least_s = beam.nodes, beam.tally, math.inf
    for child in range(trials, trials + children):
        least_s = min(least_s, nodes[child, RANK])
    for bucket in range(len(tally)):
        tally[bucket] = 0
    for child in range(trials, trials + children):
        bucket = int((nodes[child, RANK] - least_s) / _RANK_S) + 1
        if bucket < len(tally):
            tally[bucket] += 1
    for bucket in range(1, len(tally)):
        tally[bucket] += tally[bucket - 1]
    for child in range(trials, trials + children):
        bucket = int((nodes[child, RANK] - least_s) / _RANK_S)
        if bucket + 1 < len(tally):
            beam.order[tally[bucket]] = child
            tally[bucket] += 1
    return int(tally[len(tally) - 1])


@inner
def _slot(beam: Beam, row: int) -> int:
    """Nodes that are much alike share a slot, and only the best of a step is kept."""
    nodes, links = beam.nodes, beam.links
    key = math.floor(nodes[row, X] / _SAME_M) * 73856093
    key ^= math.floor(nodes[row, Y] / _SAME_M) * 19349663
    key ^= math.floor(nodes[row, YAW] / _SAME_RAD) * 83492791
    cards = links[row, UNREAD] << 8 | links[row, WATCHED]
    key ^= (2 * cards + (nodes[row, SPEED] < 0)) * 50331653
    return int((key ^ key >> 17) & (len(beam.taken) - 1))


@inner
def _is_free(beam: Beam, field: Field, roomy_m: float, row: int) -> bool:
    """It also charges for a lack of room."""
    nodes, parent, step = beam.nodes, beam.links[row, PARENT], beam.links[row, STEP]
    length_m, curvature = beam.steps[step, LENGTH], beam.steps[step, BEND]
    place = nodes[parent, X], nodes[parent, Y], nodes[parent, YAW]
    if free_length(field, place, length_m, curvature) < abs(length_m):
        return False
    room_m = slack(field, (nodes[row, X], nodes[row, Y], nodes[row, YAW]), False)
    if max(room_m, 0.0) < roomy_m:
        nodes[row, TIME] += _TIGHT_S_PER_M * abs(length_m) * (1 - max(room_m, 0.0) / roomy_m)
    return True
