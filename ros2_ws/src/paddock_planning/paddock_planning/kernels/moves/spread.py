"""A best-first search over whole moves, from many poses at once to the views of some cards.

A node holds the exact pose that its whole centimetres and degrees lead to, so nothing is rounded
afterwards. Cells only decide which of two nodes that are much alike goes on.
"""

import math
from typing import NamedTuple

import numpy as np

from paddock_planning.kernels.compiling import Floats, Ints, inner, kernel
from paddock_planning.kernels.hiding import Stance
from paddock_planning.kernels.moves.risk import (
    Camera,
    Drift,
    deviation_m,
    drifted,
    lane_room_m,
    rooms_m,
    touch_cost_s,
    view_cost_s,
)
from paddock_planning.kernels.sweep import SKIN_M, Field, free_length

X, Y, YAW, COST, RISK, DRIFT = range(6)
COLUMNS = DRIFT + 4
PARENT, KIND, AMOUNT, CARD, _CELL, _NEXT = range(6)
LINKS = 6
"""A root has no parent, and only an arrival has a card; -1 stands for none."""
KINDS = 6
"""In the order of `paddock_core.moves.KINDS`."""
BUCKETS = 8192
_BUCKET_S = 0.05
_SPARE_NODES = 4096
_LANE_SPARE_M = 0.03
_ROLL_SLACK_S = 0.02


class Rules(NamedTuple):
    """A move is sampled at each `sample_cm` or `sample_deg`, and may end at each `step_…`."""

    sample_cm: int
    sample_deg: int
    step_cm: int
    step_deg: int
    most_cm: int
    most_deg: int
    cell_m: float
    side: int
    headings: int
    straight_mps: float
    turn_mps: float
    stop_s: float
    window_s: float
    turn_sd_rad: float
    move_sd_m: float
    lane_m: float
    half_lane_m: float


class Pool(NamedTuple):
    """A cell's row of `cells` has the least cost of rolling through it in each kind of move, and
    then of a stop in it. `best_s` has the least cost of an arrival at each card.
    """

    nodes: Floats
    links: Ints
    cells: Floats
    buckets: Ints
    best_s: Floats


@inner
def _cell(field: Field, rules: Rules, x: float, y: float, yaw: float) -> int:
    east = min(max(int((x - field.low_m) / rules.cell_m), 0), rules.side - 1)
    north = min(max(int((y - field.low_m) / rules.cell_m), 0), rules.side - 1)
    turns = yaw / math.tau + 0.501 / rules.headings
    heading = min(int((turns - math.floor(turns)) * rules.headings), rules.headings - 1)
    return (east * rules.side + north) * rules.headings + heading


@inner
def _drift_of(nodes: Floats, node: int) -> Drift:
    return (
        nodes[node, DRIFT],
        nodes[node, DRIFT + 1],
        nodes[node, DRIFT + 2],
        nodes[node, DRIFT + 3],
    )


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
    for column in range(4):
        pool.nodes[node, DRIFT + column] = drift[column]


@inner
def _queue(rules: Rules, camera: Camera, pool: Pool, wanted: int, node: int, now: int) -> None:
    """By its cost, with the least that the nearest card still takes."""
    away = math.inf
    for card in range(len(camera.cards)):
        if wanted >> card & 1:
            x, y = camera.cards[card, 0], camera.cards[card, 1]
            away = min(away, (pool.nodes[node, X] - x) ** 2 + (pool.nodes[node, Y] - y) ** 2)
    away_m = max(math.sqrt(away) - camera.far_m - abs(camera.ahead_m), 0.0)
    least_s = pool.nodes[node, COST] + rules.stop_s + away_m / rules.straight_mps
    bucket = max(int(min(least_s / _BUCKET_S, BUCKETS - 1)), now)
    pool.links[node, _NEXT], pool.buckets[bucket] = pool.buckets[bucket], node


@inner
def _roll(
    field: Field,
    rules: Rules,
    camera: Camera,
    pool: Pool,
    wanted: int,
    parent: int,
    kind: int,
    size: int,
    now: int,
) -> int:
    """Plant the stops of one kind of move, until it is blocked or beaten. Returns the new size."""
    nodes, cells = pool.nodes, pool.cells
    x, y, yaw = nodes[parent, X], nodes[parent, Y], nodes[parent, YAW]
    car: Stance = x, y, math.cos(yaw), math.sin(yaw)
    if kind < 2:
        sample, step, most = rules.sample_cm, rules.step_cm, rules.most_cm
        length_m, curvature, turn_sd_rad = (1 - 2 * kind) * sample / 100, 0.0, 0.0
        sample_s, chord_m = abs(length_m) / rules.straight_mps, length_m
        # Two bodies in line that overlap cover all that lies between them.
        swept_m = 2 * max(abs(length_m) - field.nose_m - field.tail_m, 0.0)
    else:
        sample, step, most = rules.sample_deg, rules.step_deg, rules.most_deg
        length_m = (1.0 if kind < 4 else -1.0) * math.radians(sample) / field.curvature
        curvature, turn_sd_rad = (1 - 2 * (kind & 1)) * field.curvature, rules.turn_sd_rad
        sample_s = abs(length_m) / rules.turn_mps
        chord_m = 2 * math.sin(length_m * curvature / 2) / curvature
        corner_m = math.hypot(
            1 / field.curvature + field.half_width_m, max(field.nose_m, field.tail_m)
        )
        swept_m = corner_m * math.radians(sample)
    turn_rad = length_m * curvature
    half_cos, half_sin = math.cos(turn_rad / 2), math.sin(turn_rad / 2)
    bulge_m = swept_m * abs(turn_rad) / 8 + SKIN_M

    drift, spent_s = _drift_of(nodes, parent), nodes[parent, COST] + rules.stop_s
    room_m, inside_m = rooms_m(field, car)
    cell, risk_s, amount = _cell(field, rules, x, y, yaw), 0.0, 0
    while amount + sample <= most:
        before, last_room_m, last_inside_m, last_cell = (x, y, yaw), room_m, inside_m, cell
        cos, sin = car[2] * half_cos - car[3] * half_sin, car[3] * half_cos + car[2] * half_sin
        x, y, yaw = x + chord_m * cos, y + chord_m * sin, yaw + turn_rad
        car = x, y, cos * half_cos - sin * half_sin, sin * half_cos + cos * half_sin
        amount, spent_s = amount + sample, spent_s + sample_s
        may_stop = amount % step == 0
        if may_stop:
            cell = _cell(field, rules, x, y, yaw)
            if cell != last_cell and cells[cell, kind] <= spent_s + risk_s + _ROLL_SLACK_S:
                break
        room_m, inside_m = rooms_m(field, car)
        if room_m < field.margin_m + SKIN_M or inside_m < SKIN_M:
            break
        sure = last_room_m + room_m >= 2 * field.margin_m + swept_m
        if not (sure and min(last_inside_m, inside_m) >= bulge_m) and (
            free_length(field, before, length_m, curvature) < abs(length_m)
        ):
            break
        sd_m = deviation_m(drift, x + field.nose_m * car[2], y + field.nose_m * car[3])
        risk_s = max(risk_s, touch_cost_s(room_m, sd_m))
        if not may_stop:
            continue
        cells[cell, kind] = min(cells[cell, kind], spent_s + risk_s)

        # The longest move is always kept, since it has barred its cells to the others.
        is_longest = amount + step > most
        goes_on, seen = is_longest or spent_s + risk_s < cells[cell, KINDS], 0
        for card in range(len(camera.cards)):
            dx, dy = camera.cards[card, 0] - x, camera.cards[card, 1] - y
            if wanted >> card & 1 and spent_s + risk_s < pool.best_s[card] + rules.window_s:
                seen |= (dx * camera.cards[card, 2] + dy * camera.cards[card, 3] < 0) << card
        if not (goes_on or seen):
            continue
        stop_risk_s = risk_s
        if length_m > 0 and room_m < rules.lane_m + 2 * _LANE_SPARE_M:
            lane_m = lane_room_m(field, car, rules.lane_m, rules.half_lane_m)
            if lane_m < 0:
                continue
            stop_risk_s = max(risk_s, touch_cost_s(lane_m + _LANE_SPARE_M, sd_m))
        after = drifted(drift, x, y, turn_sd_rad, rules.move_sd_m)
        cost_s, risked_s = spent_s + stop_risk_s, nodes[parent, RISK] + stop_risk_s
        if is_longest or cost_s < cells[cell, KINDS]:
            cells[cell, KINDS] = min(cells[cell, KINDS], cost_s)
            links = parent, kind, amount, -1, -1 if is_longest else cell
            _plant(pool, size, (x, y, yaw, cost_s, risked_s), after, links)
            _queue(rules, camera, pool, wanted, size, now)
            size += 1
        for card in range(len(camera.cards) if seen else 0):
            view_s = (
                view_cost_s(camera, field.blocks, card, car, sd_m) if seen >> card & 1 else math.inf
            )
            if cost_s + view_s < pool.best_s[card] + rules.window_s and size < len(nodes) - 1:
                pool.best_s[card] = min(pool.best_s[card], cost_s + view_s)
                numbers = x, y, yaw, cost_s + view_s, risked_s + view_s
                _plant(pool, size, numbers, after, (parent, kind, amount, card, cell))
                size += 1
        if size >= len(nodes) - 1:
            break
    return size


@kernel
def spread(
    field: Field,
    rules: Rules,
    camera: Camera,
    pool: Pool,
    roots: int,
    wanted: int,
    may_stay: bool,
) -> int:
    """Grow from the first `roots` nodes, and return the count of nodes.

    It ends when each `wanted` card has all its arrivals within `window_s` of its best. With
    `may_stay`, a root is itself an arrival if it is a view. `cells` and `best_s` must come filled
    with infinity, and `buckets` with -1.
    """
    nodes, links, size = pool.nodes, pool.links, roots
    for root in range(roots):
        x, y, yaw, cost_s = nodes[root, X], nodes[root, Y], nodes[root, YAW], nodes[root, COST]
        cell, drift = _cell(field, rules, x, y, yaw), _drift_of(nodes, root)
        links[root, PARENT], links[root, CARD], links[root, _CELL] = -1, -1, cell
        pool.cells[cell, KINDS] = min(pool.cells[cell, KINDS], cost_s)
        _queue(rules, camera, pool, wanted, root, 0)
        for card in range(len(camera.cards) if may_stay else 0):
            car, sd_m = (x, y, math.cos(yaw), math.sin(yaw)), deviation_m(drift, x, y)
            view_s = view_cost_s(camera, field.blocks, card, car, sd_m)
            if wanted >> card & 1 and view_s < math.inf:
                pool.best_s[card] = min(pool.best_s[card], cost_s + view_s)
                _plant(
                    pool,
                    size,
                    (x, y, yaw, cost_s + view_s, view_s),
                    drift,
                    (root, 0, 0, card, cell),
                )
                size += 1

    for now in range(BUCKETS):
        if pool.buckets[now] < 0:
            continue
        worst_s = 0.0
        for card in range(len(camera.cards)):
            worst_s = max(worst_s, pool.best_s[card] if wanted >> card & 1 else 0.0)
        if now * _BUCKET_S > worst_s + rules.window_s:
            break
        while pool.buckets[now] >= 0 and size < len(nodes) - _SPARE_NODES:
            node = np.int64(pool.buckets[now])
            pool.buckets[now], cell = links[node, _NEXT], links[node, _CELL]
            if cell >= 0 and nodes[node, COST] > pool.cells[cell, KINDS]:
                continue
            # To go on along the same line or circle would only add a stop.
            came = links[node, KIND] if cell >= 0 and links[node, PARENT] >= 0 else -1
            for kind in range(KINDS):
                if came < 0 or _track(kind) != _track(came):
                    size = _roll(field, rules, camera, pool, wanted, node, kind, size, now)
    return size


@inner
def _track(kind: int) -> int:
    return 0 if kind < 2 else 1 + (kind & 1)
