"""Hybrid A* on drive time, which begins with the plain Reeds-Shepp paths."""

import math

from paddock_planning.kernels.arcs import advance, append, place_at
from paddock_planning.kernels.compiling import Floats, Place, kernel
from paddock_planning.kernels.drive_time import Timing
from paddock_planning.kernels.shots import Shots, aim, join, lands, take
from paddock_planning.kernels.sweep import Field, free_length
from paddock_planning.kernels.tree import (
    LENGTH,
    MAX_NODES,
    MAX_STEM,
    RANK,
    Tree,
    cell_of,
    holder,
    move_of,
    plant,
    pop,
    push,
    trace,
)

_STEP_M = 0.12
_CELL_M = 0.08
_HEADINGS = 24
_GOOD_ENOUGH_S = 0.3
_SHOT_WINDOW_S = 1.5


@kernel
def search(
    field: Field,
    timing: Timing,
    shots: Shots,
    tree: Tree,
    root: Place,
    goal: Place,
    pause_above_s: float,
    most_expansions: int,
    path: Floats,
) -> tuple[int, float, bool, int]:
    """Write the quickest path found to `path`.

    A node's rank is the time of its stem with the quickest word to the goal, blocks ignored. With
    `field.lane_gear` at -1 the path is driven from `goal` to `root`, and is written that way.

    Returns the count of arcs (-1 for no path), the highest rank reached, whether the search ran to
    its end, and the nodes expanded. It stops early once the rank passes `pause_above_s`; run again
    with a higher limit, it repeats the same steps and goes on.
    """
    size, queued, expanded = 1, 1, 0
    plant(tree, 0, 0, cell_of(root, root, _CELL_M, _HEADINGS, 1.0), root, (0.0, 0.0))
    tree.nodes[0, RANK], tree.heap[0] = 0.0, 0
    for turn in range(4):
        tree.walls_m[1, turn] = math.inf
    found, found_s, reached_s = -1, math.inf, 0.0

    while queued and size + 6 < MAX_NODES:
        node = pop(tree, queued)
        queued -= 1
        if tree.cells[tree.links[node, 1]] != node:
            continue
        place, stem = place_at(tree.nodes, node), trace(tree, node, shots.stem)
        count = aim(field, timing, shots, stem, place, goal)
        word, time_s = take(field, timing, shots, stem, count, math.inf)
        if time_s >= found_s - _GOOD_ENOUGH_S and node:
            break
        rank_s = time_s if word >= 0 else 0.0
        reached_s = max(reached_s, rank_s)
        if reached_s > pause_above_s and node:
            return found, reached_s, False, expanded

        for turn in range(4):
            tree.walls_m[0, turn] = math.inf
        under_s = min(found_s, time_s + _SHOT_WINDOW_S) if node else math.inf
        while word >= 0 and not lands(field, place, shots.words[word], tree.walls_m):
            word, time_s = take(field, timing, shots, stem, count, under_s)
        if word >= 0:
            found, found_s = join(field, shots, stem, word), time_s
            for arc in range(found):
                path[arc, 0], path[arc, 1] = shots.trial[arc, 0], shots.trial[arc, 1]
        if rank_s >= found_s - _GOOD_ENOUGH_S or expanded >= most_expansions:
            break

        expanded += 1
        for move in range(6 if stem < MAX_STEM else 0):
            gear, curvature = move_of(field, move)
            if gear * tree.nodes[node, LENGTH] < 0 and curvature == shots.stem[stem - 1, 1]:
                continue
            length_m = gear * free_length(field, place, gear * _STEP_M, curvature)
            if abs(length_m) < field.least_piece_m:
                continue
            end = advance(place, length_m, curvature)
            kept_m = shots.stem[stem - 1, 0]
            longer = append(shots.stem, stem, length_m, curvature)
            count = aim(field, timing, shots, longer, end, goal)
            time_s = take(field, timing, shots, longer, count, found_s - _GOOD_ENOUGH_S)[1]
            shots.stem[stem - 1, 0] = kept_m
            cell = cell_of(end, root, _CELL_M, _HEADINGS, gear)
            rival = holder(tree, size, cell)
            if time_s < (math.inf if rival < 0 else tree.nodes[rival, RANK] - _GOOD_ENOUGH_S):
                plant(tree, size, node, cell, end, (length_m, curvature))
                tree.nodes[size, RANK] = time_s
                push(tree, queued, size)
                size, queued = size + 1, queued + 1
    return found, reached_s, True, expanded
