"""Puts blocks down as a person would: each a little off its place, and a little turned."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from shapely import Polygon

from paddock_core.blocks import Block
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings
from paddock_core.settings.declare import set_or
from paddock_missions.stage import Stage
from paddock_sim.rough import drawn
from paddock_sim.seeds import Purpose, random_stream

_OVERLAP_M2 = 1e-9
_CLEAR_OF_CAR_M = 0.01


class DisplacedStage(Stage):
    """One whose blocks stand as `truth.block_offset_m` and `truth.block_turn_deg` say."""


def displacements(settings: Settings, count: int) -> list[Pose]:
    """For each block, its shift east and north, and its turn. All have the sizes of `truth`."""
    truth = drawn(settings).truth
    offset_m = set_or(truth.block_offset_m, 0.0)
    turn_rad = math.radians(set_or(truth.block_turn_deg, 0.0))
    shares = random_stream(settings.sim.seed, Purpose.BLOCKS).random((count, 2)).tolist()
    return [
        Pose(*Pose(yaw=way * math.tau).to_parent(offset_m), turn_rad if side < 0.5 else -turn_rad)
        for way, side in shares
    ]


def placed_on_cells(
    blocks: Sequence[Block], moves: Sequence[Pose], car: Sequence[Point]
) -> list[Block]:
    """Square blocks of one size, each moved from its cell of a grid.

    Blocks that would run into each other all take the move of the first of them. Those that would
    come within 1 cm of the corners of the `car`, as it stands at the start, stay on their cells.
    """
    if all(move == Pose() for move in moves):
        return list(blocks)
    groups, own_moves, body = list(range(len(blocks))), list(moves), Polygon(car)
    while True:
        placed = [
            _moved(
                block,
                own_moves[group],
                [b for b, g in zip(blocks, groups, strict=True) if g == group],
            )
            for block, group in zip(blocks, groups, strict=True)
        ]
        shapes = [Polygon(block.corners) for block in placed]
        in_the_way = {
            group
            for group, shape in zip(groups, shapes, strict=True)
            if own_moves[group] != Pose() and shape.distance(body) < _CLEAR_OF_CAR_M
        }
        clashes = (
            sorted((groups[one], groups[other]))
            for one, other in combinations(range(len(blocks)), 2)
            if groups[one] != groups[other] and _overlap(shapes[one], shapes[other])
        )
        if in_the_way:
            own_moves = [Pose() if n in in_the_way else m for n, m in enumerate(own_moves)]
        elif clash := next(clashes, None):
            groups = [clash[0] if group == clash[1] else group for group in groups]
        else:
            return placed


def _overlap(one: Polygon, other: Polygon) -> bool:
    return bool(one.intersects(other) and one.intersection(other).area > _OVERLAP_M2)


def _moved(block: Block, move: Pose, group: Sequence[Block]) -> Block:
    """Turned neighbours need a little more room, so a group spreads from its middle: 1% at 8°."""
    spread, middle = 1 / math.cos(move.yaw) - 1, block.middle
    east_m = move.x + spread * (middle.x - fmean(other.middle.x for other in group))
    north_m = move.y + spread * (middle.y - fmean(other.middle.y for other in group))
    return block.moved(east_m, north_m, move.yaw)
