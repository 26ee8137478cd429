"""Refuses requests that make no sense, with the cause."""

import math

from paddock_core.arena.layout import CELLS, MAX_OBSTACLES, SIDE_M, Arena
from paddock_core.arena.plan import Leg, LegRequest, PlanRequest
from paddock_core.errors import InputError
from paddock_core.geometry import Pose

_OUTSIDE_M = 0.5
_MOST_ARCS = 200
_LONGEST_ARC_M = 10.0


def check_request(request: PlanRequest) -> None:
    _check_arena(request.arena)
    _check_pose(request.start, "the start")
    visited = [visit.obstacle for visit in request.visits]
    for obstacle in visited:
        _check_id(request.arena, obstacle)
        if visited.count(obstacle) > 1:
            raise InputError(f"obstacle {obstacle} is to be visited twice")
    for view in request.spent:
        _check_pose(view.pose, "a spent view")


def check_leg(request: LegRequest) -> None:
    _check_arena(request.arena)
    _check_id(request.arena, request.leg.view.obstacle)
    _check_pose(request.start, "the start")
    check_numbers(request.leg)


def check_numbers(leg: Leg) -> None:
    _check_pose(leg.view.pose, "the view")
    _check_pose(leg.path.start, "the planned start")
    if len(leg.path.arcs) > _MOST_ARCS:
        raise InputError(f"the leg has {len(leg.path.arcs)} arcs; the most is {_MOST_ARCS}")
    for arc in leg.path.arcs:
        if not (abs(arc.length_m) <= _LONGEST_ARC_M and abs(arc.curvature) < 1e3):
            raise InputError(f"the leg holds {arc}, which no car in the arena can drive")


def _check_arena(arena: Arena) -> None:
    ids = [obstacle.id for obstacle in arena.obstacles]
    if len(ids) > MAX_OBSTACLES:
        raise InputError(f"there are {len(ids)} obstacles; the most is {MAX_OBSTACLES}")
    for obstacle in arena.obstacles:
        if ids.count(obstacle.id) > 1:
            raise InputError(f"the id {obstacle.id} is repeated")
        if not (0 <= obstacle.x < CELLS and 0 <= obstacle.y < CELLS):
            raise InputError(f"obstacle {obstacle.id} is outside the arena")


def _check_id(arena: Arena, obstacle: int) -> None:
    if all(obstacle != other.id for other in arena.obstacles):
        raise InputError(f"the arena has no obstacle {obstacle}")


def _check_pose(pose: Pose, name: str) -> None:
    if not all(map(math.isfinite, (pose.x, pose.y, pose.yaw))):
        raise InputError(f"{name} is not a finite pose: {pose}")
    if not all(-_OUTSIDE_M <= value <= SIDE_M + _OUTSIDE_M for value in pose.point):
        raise InputError(f"{name} is more than {_OUTSIDE_M} m outside the arena: {pose}")
