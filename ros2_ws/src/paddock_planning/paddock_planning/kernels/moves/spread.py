"""A best-first search over whole moves, from many poses at once to the views of some cards.

A node holds the exact pose that its whole centimetres and degrees lead to, so nothing is rounded
afterwards. Cells only decide which of two nodes that are much alike goes on.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddock_planning.kernels.compiling import Floats, Ints, inner, kernel
from paddock_planning.kernels.moves.risk import (
    Camera,
    Drift,
    deviation_m,
    drifted,
    facing,
    lane_room_m,
    rooms_m,
    touch_cost_s,
    view_cost_s,
)
from paddock_planning.kernels.sweep import SKIN_M, Field, free_length

X, Y, YAW, COST, RISK, DRIFT = range(6)
COLUMNS = DRIFT + 7
PARENT, KIND, AMOUNT, CARD, _CELL, _NEXT = range(6)
LINKS = 6
"""A root has no parent, and only an arrival has a card; -1 stands for none."""
KINDS = 6
BUCKETS = 8192
SPARE_NODES = 4096
"""More than the moves from one node plant. A search ends once fewer are left."""
_BUCKET_S = 0.05
_LANE_SPARE_M = 0.03
_ROLL_SLACK_S = 0.3
_NEARLY = 1.7


class Sample(NamedTuple):
    """The stretch between two samples of one kind of move, which is `amount` cm or degrees.

    The move may end after each `step`, up to `most`. No point of the body comes further than
    `swept_m` in all from the two sampled bodies, or bulges past both by over `bulge_m`.
    """

    amount: int
    step: int
    most: int
    length_m: float
    curvature: float
    chord_m: float
    half_cos: float
    half_sin: float
    time_s: float
    swept_m: float
    bulge_m: float
    turn_sd_rad: float


class Rules(NamedTuple):
    """`samples` are in the order of `paddock_core.moves.KINDS`.

    Between blocks, the views of a card may be far thinner than a cell. If it `is_thorough`, a move
    that nearly faces a card therefore rolls on through cells where it is beaten.
    """

    samples: tuple[Sample, ...]
    cells_a_metre: float
    side: int
    headings: int
    is_thorough: bool
    top_mps: float
    stop_s: float
    window_s: float
    move_sd_m: float
    lane_m: float
    half_lane_m: float


class Pool(NamedTuple):
    """A row of `cells` has the least cost of rolling through a cell in each kind of move, and then
    that of a stop in it. `best_s` has the least cost of an arrival at each card.
    """

    nodes: Floats
    links: Ints
    cells: NDArray[np.float32]
    buckets: Ints
    best_s: Floats


@inner
def _cell(grid: tuple[float, float, int, int], x: float, y: float, yaw: float) -> int:
    low_m, cells_a_metre, side, headings = grid
    east = min(max(int((x - low_m) * cells_a_metre), 0), side - 1)
    north = min(max(int((y - low_m) * cells_a_metre), 0), side - 1)
    turns = yaw * (1 / math.tau) + 0.001
    heading = min(int((turns - math.floor(turns)) * headings), headings - 1)
    return (east * side + north) * headings + heading


@inner
def _drift_of(nodes: Floats, node: int) -> Drift:
    row = nodes[node, DRIFT:]
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6]


@inner
def _plant(
    pool: Pool,
    node: int,
    numbers: tuple[float, float, float, float, float],
    drift: Drift,
    links: tuple[int, int, int, int, int],
) -> None:
    for column in range(5):
        pool.nodes[node, column], pool.links[node, column] = numbers[column], links[column]
    for column in range(len(drift)):
        pool.nodes[node, DRIFT + column] = drift[column]


@inner
def _queue(pool: Pool, node: int, least_s: float, now: int) -> None:
    bucket = max(int(min(least_s * (1 / _BUCKET_S), BUCKETS - 1)), now)
    pool.links[node, _NEXT], pool.buckets[bucket] = pool.buckets[bucket], node


@inner
def _nearest_m(cards: Floats, wanted: int, x: float, y: float) -> float:
    square = math.inf if wanted else 0.0
    for card in range(len(cards)):
        if wanted >> card & 1:
            square = min(square, (x - cards[card, 0]) ** 2 + (y - cards[card, 1]) ** 2)
    return math.sqrt(square)


@inner
def _track(kind: int) -> int:
    return 0 if kind < 2 else 1 + (kind & 1)


@inner
def _expand(
    field: Field,
    rules: Rules,
    camera: Camera,
    pool: Pool,
    wanted: int,
    parent: int,
    size: int,
    now: int,
) -> int:
    """Roll each kind of move until it is blocked or beaten, planting its stops and arrivals."""
    nodes, links, cells = pool.nodes, pool.links, pool.cells
    grid = field.low_m, rules.cells_a_metre, rules.side, rules.headings
    start = nodes[parent, X], nodes[parent, Y], nodes[parent, YAW]
    stance, drift = (*start[:2], math.cos(start[2]), math.sin(start[2])), _drift_of(nodes, parent)
    start_rooms_m, start_cell = rooms_m(field, stance), _cell(grid, *start)
    reach_m = camera.far_m + abs(camera.ahead_m) + abs(camera.left_m)
    for kind in range(KINDS):
        # To go on along the same line or circle would only add a stop.
        came = links[parent, KIND] if links[parent, _CELL] >= 0 else -1
        if came >= 0 and _track(kind) == _track(came):
            continue
        sample, (x, y, yaw), car, cell = rules.samples[kind], start, stance, start_cell
        (room_m, inside_m), spent_s, risk_s = start_rooms_m, nodes[parent, COST] + rules.stop_s, 0.0
        amount, next_stop, beaten = 0, sample.step, False
        while next_stop <= sample.most and size < len(nodes) - len(camera.cards):
            before, last_room_m, last_inside_m, last_cell = (x, y, yaw), room_m, inside_m, cell
            half_cos, half_sin = sample.half_cos, sample.half_sin
            cos, sin = car[2] * half_cos - car[3] * half_sin, car[3] * half_cos + car[2] * half_sin
            x, y = x + sample.chord_m * cos, y + sample.chord_m * sin
            car = x, y, cos * half_cos - sin * half_sin, sin * half_cos + cos * half_sin
            yaw += sample.length_m * sample.curvature
            amount, spent_s = amount + sample.amount, spent_s + sample.time_s
            if amount == next_stop:
                cell = _cell(grid, x, y, yaw)
                beaten = cells[cell, kind] <= spent_s + risk_s + _ROLL_SLACK_S
                goes_on = cell == last_cell or not beaten
                if not (goes_on or (rules.is_thorough and facing(camera, wanted, car, _NEARLY))):
                    break
            room_m, inside_m = rooms_m(field, car)
            if room_m < field.margin_m + SKIN_M or inside_m < SKIN_M:
                break
            if (
                last_room_m + room_m < 2 * field.margin_m + sample.swept_m
                or min(last_inside_m, inside_m) < sample.bulge_m
            ) and free_length(field, before, sample.length_m, sample.curvature) < abs(
                sample.length_m
            ):
                break
            sd_m = deviation_m(drift, x + field.nose_m * car[2], y + field.nose_m * car[3])
            risk_s = max(risk_s, touch_cost_s(room_m, sd_m))
            if amount < next_stop:
                continue
            next_stop += sample.step
            cells[cell, kind] = min(cells[cell, kind], spent_s + risk_s)

            # The longest move is always kept, since it has barred its cells to the others.
            is_longest = next_stop > sample.most and not beaten
            seen = facing(camera, wanted, car, 1.0)
            if not (seen or is_longest or spent_s + risk_s < cells[cell, KINDS]):
                continue
            stop_risk_s = risk_s
            if sample.length_m > 0 and room_m < rules.lane_m + 2 * _LANE_SPARE_M:
                lane_m = lane_room_m(field, car, rules.lane_m, rules.half_lane_m)
                if lane_m < 0:
                    continue
                stop_risk_s = max(risk_s, touch_cost_s(lane_m + _LANE_SPARE_M, sd_m))
            after = drifted(drift, x, y, sample.turn_sd_rad, rules.move_sd_m)
            cost_s, risked_s = spent_s + stop_risk_s, nodes[parent, RISK] + stop_risk_s
            if is_longest or np.float32(cost_s) < cells[cell, KINDS]:
                cells[cell, KINDS] = min(cells[cell, KINDS], cost_s)
                joins = parent, kind, amount, -1, -1 if is_longest else cell
                _plant(pool, size, (x, y, yaw, cost_s, risked_s), after, joins)
                away_m = max(_nearest_m(camera.cards, wanted, x, y) - reach_m, 0.0)
                _queue(pool, size, cost_s + rules.stop_s + away_m / rules.top_mps, now)
                size += 1
            for card in range(len(camera.cards) if seen else 0):
                worst_s = pool.best_s[card] + rules.window_s
                if seen >> card & 1 and cost_s < worst_s:
                    view_s = view_cost_s(camera, field.blocks, card, car, after)
                    if cost_s + view_s < worst_s:
                        pool.best_s[card] = min(pool.best_s[card], cost_s + view_s)
                        numbers = x, y, yaw, cost_s + view_s, risked_s + view_s
                        _plant(pool, size, numbers, after, (parent, kind, amount, card, cell))
                        size += 1
    return size


@kernel
def spread(
    field: Field, rules: Rules, camera: Camera, pool: Pool, roots: int, wanted: int, may_stay: bool
) -> int:
    """Grow from the first `roots` nodes, and return the count of nodes.

    It ends when each `wanted` card has all its arrivals within `window_s` of its best; with none
    wanted, when it can grow no more. With `may_stay`, a root that is a view is an arrival. `cells`
    and `best_s` must come filled with infinity, and `buckets` with -1.
    """
    nodes, links, size = pool.nodes, pool.links, roots
    grid = field.low_m, rules.cells_a_metre, rules.side, rules.headings
    for root in range(roots):
        x, y, yaw, cost_s = nodes[root, X], nodes[root, Y], nodes[root, YAW], nodes[root, COST]
        cell, drift = _cell(grid, x, y, yaw), _drift_of(nodes, root)
        links[root, PARENT], links[root, KIND], links[root, CARD] = -1, -1, -1
        links[root, _CELL], pool.cells[cell, KINDS] = cell, min(pool.cells[cell, KINDS], cost_s)
        _queue(pool, root, cost_s + rules.stop_s, 0)
        for card in range(len(camera.cards) if may_stay else 0):
            car = x, y, math.cos(yaw), math.sin(yaw)
            view_s = view_cost_s(camera, field.blocks, card, car, drift)
            if wanted >> card & 1 and view_s < math.inf:
                pool.best_s[card] = min(pool.best_s[card], cost_s + view_s)
                numbers = x, y, yaw, cost_s + view_s, view_s
                _plant(pool, size, numbers, drift, (root, 0, 0, card, cell))
                size += 1

    for now in range(BUCKETS):
        if pool.buckets[now] < 0:
            continue
        worst_s = 0.0 if wanted else math.inf
        for card in range(len(camera.cards)):
            worst_s = max(worst_s, pool.best_s[card] if wanted >> card & 1 else 0.0)
        if now * _BUCKET_S > worst_s + rules.window_s:
            break
        while pool.buckets[now] >= 0 and size < len(nodes) - SPARE_NODES:
            # The sum widens it to the type of the other links.
            node = pool.buckets[now] + 0
            pool.buckets[now], cell = links[node, _NEXT], links[node, _CELL]
            if cell < 0 or np.float32(nodes[node, COST]) <= pool.cells[cell, KINDS]:
                size = _expand(field, rules, camera, pool, wanted, node, size, now)
    return size
