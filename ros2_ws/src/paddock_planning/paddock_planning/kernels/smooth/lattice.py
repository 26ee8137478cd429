"""Roughly how long it takes to read each set of cards, from each pose of a coarse lattice.

It is value iteration. Each pose holds one byte for every set, so one step serves all the sets.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddock_planning.kernels.compiling import Floats, Ints, Place, inner, kernel
from paddock_planning.kernels.smooth.reading import Sight, readable
from paddock_planning.kernels.sweep import Field, slack

CELL_M, CELLS, HEADINGS = 0.1, 21, 16
POSES = HEADINGS * CELLS * CELLS
NEVER, DEAREST = 220, 35
"""In ticks. With the dearest step it still fits a byte."""
_BLOCKED = -1
_ROUNDS = 8
_LEAST_WEIGHT = 1e-4


class Lattice(NamedTuple):
    """`ticks` is by pose and the gear on arrival, forwards first, and then by the set to read.

    `moves` holds, by gear, heading and move: the cells east and north, the new heading, the ticks.
    `reads` is the set that each pose shows, and `changed` the pass that last lowered its ticks.
    """

    ticks: NDArray[np.uint8]
    trial: NDArray[np.uint8]
    reads: Ints
    changed: Ints
    moves: Ints
    cusp_ticks: int
    read_ticks: int
    tick_s: float


@inner
def _row(heading: int, east: int, north: int) -> int:
    return (heading * CELLS + east) * CELLS + north


@kernel
def fill(lattice: Lattice, field: Field, snug_m: float, sight: Sight) -> None:
    """A pose within `snug_m` of being free is passable: a gap seldom lines up with the lattice."""
    ticks, wanted = lattice.ticks, len(lattice.trial) - 1
    for heading in range(HEADINGS):
        yaw = heading * math.tau / HEADINGS
        cos, sin = math.cos(yaw), math.sin(yaw)
        for cell in range(CELLS * CELLS):
            row, x, y = _row(heading, 0, cell), cell // CELLS * CELL_M, cell % CELLS * CELL_M
            room_m = slack(field, (x, y, yaw), False)
            shown = readable(sight, (x, y, cos, sin), wanted, 0.0, 0.0) if room_m >= 0 else 0
            lattice.reads[row] = shown if room_m >= -snug_m else _BLOCKED
            lattice.changed[row] = 0
            if room_m >= -snug_m:
                for gear in range(2):
                    own = ticks[2 * row + gear]
                    for cards in range(wanted + 1):
                        own[cards] = NEVER
                    own[0] = 0
    for turn in range(2 * _ROUNDS):
        lowered = False
        for step in range(HEADINGS):
            heading = step if turn & 2 else HEADINGS - 1 - step
            lowered |= _relax_heading(lattice, turn & 1, heading, turn + 1)
        if not lowered and turn:
            return


@inner
def _relax_heading(lattice: Lattice, gear: int, heading: int, turn: int) -> bool:
    """Against the way of travel, so that a straight of any length takes one pass."""
    moves, lowered = lattice.moves[gear, heading], False
    for across in range(CELLS):
        east = across if moves[0, 0] < 0 else CELLS - 1 - across
        for along in range(CELLS):
            north = along if moves[0, 1] < 0 else CELLS - 1 - along
            row = _row(heading, east, north)
            if lattice.reads[row] != _BLOCKED and _relax(lattice, gear, moves, row, turn):
                lattice.changed[row], lowered = turn, True
    return lowered


@inner
def _relax(lattice: Lattice, gear: int, moves: Ints, row: int, turn: int) -> bool:
    trial, sets = lattice.trial, len(lattice.trial)
    first, begun = lattice.reads[row] > 0 and turn <= 2, False
    for move in range(len(moves)):
        east, north = row // CELLS % CELLS + moves[move, 0], row % CELLS + moves[move, 1]
        if not (0 <= east < CELLS and 0 <= north < CELLS):
            continue
        to = _row(moves[move, 2], east, north)
        if lattice.reads[to] == _BLOCKED or not (first or lattice.changed[to] >= max(turn - 2, 1)):
            continue
        onward, cost = lattice.ticks[2 * to + gear], np.uint8(moves[move, 3])
        if begun:
            for cards in range(sets):
                trial[cards] = min(trial[cards], np.uint8(onward[cards] + cost))
        else:
            for cards in range(sets):
                trial[cards] = np.uint8(onward[cards] + cost)
        begun = True
    if not begun:
        return False
    trial[0], shown = 0, lattice.reads[row]
    for cards in range(1, sets if shown else 0):
        trial[cards] = min(trial[cards], trial[cards & ~shown] + lattice.read_ticks)
    rolling, turning = lattice.ticks[2 * row + gear], lattice.ticks[2 * row + 1 - gear]
    cusp, gained = np.uint8(lattice.cusp_ticks), np.uint8(0)
    for cards in range(sets):
        least = min(rolling[cards], trial[cards])
        gained = np.uint8(gained | (rolling[cards] ^ least))
        rolling[cards] = least
    for cards in range(sets if gained else 0):
        turning[cards] = min(turning[cards], np.uint8(rolling[cards] + cusp))
    return bool(gained)


@inner
def time_to_read(lattice: Lattice, place: Place, gear: int, cards: int) -> float:
    """Between the poses round the place. It is infinite if none of them leads to the cards."""
    if not cards:
        return 0.0
    x, y = place[0] / CELL_M, place[1] / CELL_M
    turned = place[2] * (HEADINGS / math.tau)
    east, north = min(max(math.floor(x), 0), CELLS - 2), min(max(math.floor(y), 0), CELLS - 2)
    heading = math.floor(turned)
    x, y, turned = min(max(x - east, 0.0), 1.0), min(max(y - north, 0.0), 1.0), turned - heading
    total = weights = 0.0
    for corner in range(8):
        near = (heading + (corner >> 2)) % HEADINGS
        row = _row(near, east + (corner >> 1 & 1), north + (corner & 1))
        if lattice.reads[row] != _BLOCKED and lattice.ticks[2 * row + gear, cards] < NEVER:
            weight = turned if corner & 4 else 1 - turned
            weight *= (x if corner & 2 else 1 - x) * (y if corner & 1 else 1 - y)
            total += (weight + _LEAST_WEIGHT) * lattice.ticks[2 * row + gear, cards]
            weights += weight + _LEAST_WEIGHT
    return total / weights * lattice.tick_s if weights else math.inf


@kernel
def time_each(lattice: Lattice, place: Place, times_s: Floats) -> None:
    """The time for each card alone."""
    for card in range(len(times_s)):
        times_s[card] = time_to_read(lattice, place, 0, 1 << card)
