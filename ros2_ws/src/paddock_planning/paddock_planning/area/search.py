"""Hybrid A* among the walls of an area and the returns of a scan, with Reeds-Shepp shots.

numba's cache watches only a kernel's own file and `kernels/`, so all of these stay in this one.
"""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import NEGLIGIBLE_M, advance, append, has_stub, place_at, wrap
from paddock_planning.kernels.compiling import Floats, Place, inner, kernel
from paddock_planning.kernels.reeds_shepp import WORD_ARCS, solve
from paddock_planning.kernels.shots import Shots
from paddock_planning.kernels.tree import (
    CELLS,
    CURVATURE,
    LENGTH,
    RANK,
    Tree,
    holder,
    plant,
    pop,
    push,
    trace,
)

SPENT = RANK + 1
"""The column of a node that holds the time taken to reach it."""
_HEADINGS = 24
_GREED = 1.5
_WORDS_TRIED = 3
_POLISH = 20
"""Expansions after the first path is found."""
_GOOD_ENOUGH_S = 0.5
_EXCUSE_FADE = 0.3


class Scene(NamedTuple):
    """The area and the body. A row of `points` is x, y and its room to the body at `start`.

    Near `start`, as little room as the body has there is enough: it may drive clear of anything.
    Less room than `comfort_m` costs time, since the obstacle stop then slows the vehicle.
    """

    rooms_m: Floats
    origin: tuple[float, float]
    cell_m: float
    outline: Floats
    middle_m: float
    half_length_m: float
    half_width_m: float
    margin_m: float
    comfort_m: float
    points: Floats
    start: Place
    start_room_m: float


class Costs(NamedTuple):
    curvature: float
    straight_s_per_m: float
    arc_s_per_m: float
    reverse_share: float
    swing_s_m: float
    cusp_s: float


@inner
def _wall_m(scene: Scene, x: float, y: float) -> float:
    rooms_m = scene.rooms_m
    u = min(max((x - scene.origin[0]) / scene.cell_m, 0.0), rooms_m.shape[0] - 1.001)
    v = min(max((y - scene.origin[1]) / scene.cell_m, 0.0), rooms_m.shape[1] - 1.001)
    i, j = int(u), int(v)
    south = rooms_m[i, j] + (rooms_m[i + 1, j] - rooms_m[i, j]) * (u - i)
    north = rooms_m[i, j + 1] + (rooms_m[i + 1, j + 1] - rooms_m[i, j + 1]) * (u - i)
    return float(south + (north - south) * (v - j))


@inner
def _rooms(scene: Scene, place: Place) -> tuple[float, float, float]:
    """The room to the walls, the room to anything, and what is left of that after the margin."""
    cos, sin = math.cos(place[2]), math.sin(place[2])
    x, y = place[0] + scene.middle_m * cos, place[1] + scene.middle_m * sin
    away_m = math.sqrt((place[0] - scene.start[0]) ** 2 + (place[1] - scene.start[1]) ** 2)
    faded_m = max(away_m - scene.half_length_m, 0.0) * _EXCUSE_FADE
    wall_m = _wall_m(scene, x, y) - math.sqrt(scene.half_length_m**2 + scene.half_width_m**2)
    if wall_m < scene.comfort_m:
        wall_m = math.inf
        for row in range(len(scene.outline)):
            ahead, left = scene.outline[row, 0], scene.outline[row, 1]
            rim_m = _wall_m(scene, x + cos * ahead - sin * left, y + sin * ahead + cos * left)
            wall_m = min(wall_m, rim_m)
    room_m = wall_m
    slack_m = wall_m - min(scene.margin_m, scene.start_room_m - scene.cell_m / 5 + faded_m)
    for row in range(len(scene.points)):
        dx, dy = scene.points[row, 0] - x, scene.points[row, 1] - y
        ahead = max(abs(cos * dx + sin * dy) - scene.half_length_m, 0.0)
        left = max(abs(cos * dy - sin * dx) - scene.half_width_m, 0.0)
        if ahead * ahead + left * left < max(room_m, scene.margin_m) ** 2:
            gap_m = math.sqrt(ahead * ahead + left * left)
            need_m = min(scene.margin_m, max(scene.points[row, 2] + faded_m, 1e-3) - NEGLIGIBLE_M)
            room_m, slack_m = min(room_m, gap_m), min(slack_m, gap_m - need_m)
    return wall_m, room_m, slack_m


@inner
def _sweep(scene: Scene, place: Place, length_m: float, curvature: float) -> tuple[float, float]:
    """How much of an arc is free, without sign, and how many of those metres are cramped."""
    whole_m, at_m, cramped_m = abs(length_m), 0.0, 0.0
    pace = 1 + abs(curvature) * (scene.half_length_m + scene.middle_m + scene.half_width_m)
    step_m = scene.margin_m / (6 if place == scene.start else 2)
    while at_m < whole_m:
        next_m = min(at_m + step_m, whole_m)
        there = advance(place, math.copysign(next_m, length_m), curvature)
        _, room_m, slack_m = _rooms(scene, there)
        if slack_m < 0:
            break
        cramped_m += (next_m - at_m) * max(1 - room_m / scene.comfort_m, 0.0) ** 2
        at_m, step_m = next_m, max(min(slack_m / pace, scene.comfort_m), scene.margin_m / 2)
    return at_m, cramped_m


@kernel
def measure(scene: Scene, places: Floats, rooms_m: Floats) -> None:
    """For each place, write the room to the walls and what is left of all room after the margin."""
    for row in range(len(places)):
        rooms_m[row, 0], _, rooms_m[row, 1] = _rooms(scene, place_at(places, row))


@kernel
def free_along(scene: Scene, place: Place, path: Floats) -> float:
    """How far a path can be driven. It is infinite if all of it can."""
    driven_m = 0.0
    for arc in range(len(path)):
        free_m = _sweep(scene, place, path[arc, 0], path[arc, 1])[0]
        driven_m += free_m
        if free_m < abs(path[arc, 0]):
            return driven_m
        place = advance(place, path[arc, 0], path[arc, 1])
    return math.inf


@inner
def _arc_s(costs: Costs, last: tuple[float, float], length_m: float, curvature: float) -> float:
    time_s = abs(length_m) * (costs.arc_s_per_m if curvature else costs.straight_s_per_m)
    time_s *= costs.reverse_share if length_m < 0 else 1.0
    time_s += abs(curvature - last[1]) * costs.swing_s_m
    return time_s + (costs.cusp_s if length_m * last[0] < 0 else 0.0)


@inner
def _shoot(
    scene: Scene, costs: Costs, shots: Shots, tree: Tree, node: int, goal: Place, under_s: float
) -> tuple[int, float]:
    """Finish a node's stem in `shots.trial`. The count of arcs (-1 for none), and the time."""
    place, words, times_s = place_at(tree.nodes, node), shots.words, shots.times_s
    count = solve(place, goal, 1 / costs.curvature, words)
    for word in range(count):
        times_s[word] = tree.nodes[node, SPENT]
        last = tree.nodes[node, LENGTH], tree.nodes[node, CURVATURE]
        for arc in range(WORD_ARCS):
            if abs(words[word, arc, 0]) >= NEGLIGIBLE_M:
                times_s[word] += _arc_s(costs, last, words[word, arc, 0], words[word, arc, 1])
                last = words[word, arc, 0], words[word, arc, 1]
    for _ in range(_WORDS_TRIED):
        best = 0
        for word in range(count):
            best = word if times_s[word] < times_s[best] else best
        time_s, times_s[best] = times_s[best], math.inf
        if time_s >= under_s:
            break
        here = place
        for arc in range(WORD_ARCS):
            length_m, curvature = words[best, arc, 0], words[best, arc, 1]
            free_m, cramped_m = _sweep(scene, here, length_m, curvature)
            time_s += 2 * cramped_m * costs.arc_s_per_m if free_m == abs(length_m) else math.inf
            if time_s >= under_s:
                break
            here = advance(here, length_m, curvature)
        if time_s < under_s:
            arcs = trace(tree, node, shots.trial)
            for arc in range(WORD_ARCS):
                arcs = append(shots.trial, arcs, words[best, arc, 0], words[best, arc, 1])
            if not has_stub(shots.trial[:arcs], scene.margin_m / 3):
                return arcs, time_s
    return -1, math.inf


@inner
def _cell(place: Place, cell_m: float) -> int:
    column, row = math.floor(place[0] / cell_m), math.floor(place[1] / cell_m)
    heading = math.floor(place[2] / math.tau * _HEADINGS + 0.5) % _HEADINGS
    return ((column * 4099 + row) * _HEADINGS + heading) % (CELLS - 3)


@inner
def _walk_cell(scene: Scene, walk_m: Floats, cell_m: float, place: Place) -> tuple[int, int]:
    column = round((place[0] - scene.origin[0]) / cell_m)
    row = round((place[1] - scene.origin[1]) / cell_m)
    return min(max(column, 1), walk_m.shape[0] - 2), min(max(row, 1), walk_m.shape[1] - 2)


@inner
def _turn_to_way(scene: Scene, walk_m: Floats, cell_m: float, place: Place) -> float:
    """From the heading to the bearing of where the way on foot leads in a few body lengths."""
    column, row = _walk_cell(scene, walk_m, cell_m, place)
    for _ in range(round(6 * scene.half_length_m / cell_m)):
        best = column, row
        # Only cells inside the area have a way, and the grid has a rim round those.
        for neighbour in range(9):
            cell = column + neighbour // 3 - 1, row + neighbour % 3 - 1
            best = cell if walk_m[cell] < walk_m[best] else best
        column, row = best
    x, y = scene.origin[0] + column * cell_m, scene.origin[1] + row * cell_m
    return wrap(math.atan2(y - place[1], x - place[0]) - place[2])


@kernel
def search(
    scene: Scene,
    costs: Costs,
    shots: Shots,
    tree: Tree,
    walk_m: Floats,
    walk_cell_m: float,
    goals: Floats,
    most_expansions: int,
    path: Floats,
) -> int:
    """Write a quick path to any of the goals, and return its count of arcs, or -1.

    The goals differ only in heading. The fourth column is the time that each adds later.
    """
    step_m, cell_m = 0.6 / costs.curvature, 0.35 / costs.curvature
    plant(tree, 0, 0, _cell(scene.start, cell_m), scene.start, (0.0, 0.0))
    tree.nodes[0, RANK], tree.nodes[0, SPENT], tree.heap[0] = 0.0, 0.0, 0
    size, queued, expanded, found, found_s = 1, 1, 0, -1, math.inf
    while queued and expanded < most_expansions and size + 7 < len(tree.nodes):
        node = pop(tree, queued)
        queued -= 1
        if tree.nodes[node, RANK] > found_s - _GOOD_ENOUGH_S:
            break
        if tree.cells[tree.links[node, 1]] != node:
            continue
        place, expanded = place_at(tree.nodes, node), expanded + 1
        dx, dy = goals[0, 0] - place[0], goals[0, 1] - place[1]
        bearing = math.atan2(dy, dx) + (math.pi if tree.nodes[node, LENGTH] < 0 else 0.0)
        left_m = (tree.nodes[node, RANK] - tree.nodes[node, SPENT]) / costs.straight_s_per_m
        away_m = math.hypot(dx, dy)
        in_sight = away_m < 6 * step_m or left_m / _GREED < 1.2 * away_m + 3 * step_m
        for goal in range(len(goals) if in_sight else 0):
            in_line = abs(wrap(goals[goal, 2] - bearing)) < math.pi / _HEADINGS * 1.5
            if node == 0 or in_line or goal == expanded * 7919 % len(goals):
                under_s = found_s - goals[goal, 3]
                arcs, time_s = _shoot(
                    scene, costs, shots, tree, node, place_at(goals, goal), under_s
                )
                if arcs >= 0:
                    found, found_s = arcs, time_s + goals[goal, 3]
                    most_expansions = min(most_expansions, expanded + _POLISH)
                    for arc in range(arcs):
                        path[arc, 0], path[arc, 1] = shots.trial[arc, 0], shots.trial[arc, 1]

        last = tree.nodes[node, LENGTH], tree.nodes[node, CURVATURE]
        turn_rad = _turn_to_way(scene, walk_m, walk_cell_m, place)
        for move in range(7 if trace(tree, node, shots.stem) + WORD_ARCS + 1 < len(path) else 0):
            # The seventh move turns just far enough to face along the way, as a doorway needs.
            side = (0.0, 1.0, -1.0, math.copysign(1.0, turn_rad))[move >> 1]
            gear, curvature = 1.0 - 2 * (move & 1), side * costs.curvature
            length_m = step_m if move < 6 else min(abs(turn_rad) / costs.curvature, 2 * step_m)
            if gear * last[0] < 0 and curvature == last[1]:
                continue
            free_m, cramped_m = _sweep(scene, place, gear * length_m, curvature)
            if free_m < scene.margin_m / (2 if move < 6 or last[0] <= 0 else 6):
                continue
            end = advance(place, gear * free_m, curvature)
            spent_s = tree.nodes[node, SPENT] + _arc_s(costs, last, gear * free_m, curvature)
            spent_s += 2 * cramped_m * costs.arc_s_per_m
            cell = _cell(end, cell_m)
            rival = holder(tree, size, cell)
            if rival >= 0 and spent_s > tree.nodes[rival, SPENT] - _GOOD_ENOUGH_S:
                continue
            left_m = walk_m[_walk_cell(scene, walk_m, walk_cell_m, end)]
            if left_m == math.inf:
                continue
            plant(tree, size, node, cell, end, (gear * free_m, curvature))
            tree.nodes[size, SPENT] = spent_s
            tree.nodes[size, RANK] = spent_s + _GREED * left_m * costs.straight_s_per_m
            push(tree, queued, size)
            size, queued = size + 1, queued + 1
    return found
