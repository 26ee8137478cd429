"""Whether the car can get out of a spot at all: a breadth-first flood of short moves."""

import math

from paddock_planning.kernels.arcs import advance, place_at, wrap
from paddock_planning.kernels.compiling import Floats, Place, inner, kernel
from paddock_planning.kernels.drive_time import Timing
from paddock_planning.kernels.shots import Shots, aim, join, lands, take
from paddock_planning.kernels.sweep import Field, free_length
from paddock_planning.kernels.tree import (
    MAX_NODES,
    MAX_STEM,
    Tree,
    cell_of,
    holder,
    move_of,
    plant,
    trace,
)

_EAGER_NODES = 150
_SHOT_EVERY = 16
_SHOT_WINDOW_S = 4.0


@inner
def _nearest(field: Field, place: Place, goals: Floats, stride: int, first: int) -> int:
    best, least = first, math.inf
    for goal in range(first, len(goals), stride):
        turn_m = wrap(goals[goal, 2] - place[2]) / field.curvature
        square = (goals[goal, 0] - place[0]) ** 2 + (goals[goal, 1] - place[1]) ** 2 + turn_m**2
        if square < least:
            best, least = goal, square
    return best


@kernel
def flood(
    field: Field,
    timing: Timing,
    shots: Shots,
    tree: Tree,
    root: Place,
    goals: Floats,
    cell_m: float,
    most_nodes: int,
) -> tuple[int, int, int]:
    """Find a path to any of the goals, and leave it in `shots.trial`.

    Returns that goal's row (-1 for none), the count of arcs, and the nodes that it grew. Each
    move rolls on until it is blocked or meets a visited cell, so paths have few arcs.
    """
    step_m = max(1.5 * cell_m, field.least_piece_m)
    headings = min(math.ceil(math.tau / (cell_m * field.curvature)), 128)
    plant(tree, 0, 0, cell_of(root, root, cell_m, headings, 1.0), root, (0.0, 0.0))
    size, node, tries = 1, 0, 0
    while node < size:
        place, stem = place_at(tree.nodes, node), trace(tree, node, shots.stem)
        if node < _EAGER_NODES or node % _SHOT_EVERY == 0:
            # The nearest goal may be behind a block, so each try looks at another share of them.
            stride = min(1 + tries % 7, len(goals))
            goal = _nearest(field, place, goals, stride, tries // 7 % stride)
            tries += 1
            for turn in range(4):
                tree.walls_m[0, turn] = tree.walls_m[1, turn] = math.inf
            count = aim(field, timing, shots, stem, place, place_at(goals, goal))
            word, time_s = take(field, timing, shots, stem, count, math.inf)
            while word >= 0:
                if lands(field, place, shots.words[word], tree.walls_m):
                    return goal, join(field, shots, stem, word), size
                word = take(field, timing, shots, stem, count, time_s + _SHOT_WINDOW_S)[0]

        for move in range(6 if stem < MAX_STEM else 0):
            gear, curvature = move_of(field, move)
            rolled_m, here = 0.0, place
            while size < min(most_nodes, MAX_NODES):
                end = advance(here, gear * step_m, curvature)
                if holder(tree, size, cell_of(end, root, cell_m, headings, 1.0)) >= 0:
                    break
                free_m = free_length(field, here, gear * step_m, curvature)
                rolled_m, here = rolled_m + free_m, advance(here, gear * free_m, curvature)
                cell = cell_of(here, root, cell_m, headings, 1.0)
                if rolled_m >= field.least_piece_m and holder(tree, size, cell) < 0:
                    plant(tree, size, node, cell, here, (gear * rolled_m, curvature))
                    size += 1
                if free_m < step_m:
                    break
        node += 1
    return -1, 0, size
