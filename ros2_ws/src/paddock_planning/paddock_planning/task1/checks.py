"""Refuses, with the cause, a request that makes no sense and a plan that cannot be driven."""

import math
from typing import TypeVar

import msgspec
import numpy as np

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import CELLS, MAX_OBSTACLES, SIDE_M, Arena
from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest
from paddock_core.errors import InputError
from paddock_core.geometry import Pose, wrap_angle
from paddock_planning.task1.free_space import FreeSpace, place_of, rows_of
from paddock_planning.task1.scene import Scene
from paddock_planning.workspace import Workspace

_OUTSIDE_M = 0.5
_MOST_ARCS = 200
_LONGEST_ARC_M = 10.0
_FASTEST_MPS, _SHARPEST = 100.0, 1e3
_ROUNDING = 1e-6
_T = TypeVar("_T")


def check_request(request: PlanRequest) -> None:
    _check_arena(request.arena)
    _check_pose(request.start, "the start")
    _check_estimate(request.estimate)
    if not (abs(request.speed_mps) < _FASTEST_MPS and abs(request.curvature) < _SHARPEST):
        raise InputError("no car can come to the start with that speed and curvature")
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
    _check_estimate(request.estimate)
    _check_numbers(request.leg)


def _check_estimate(estimate: Estimate | None) -> None:
    for block in estimate.blocks if estimate else ():
        _check_pose(block.pose, f"the estimate of obstacle {block.obstacle}")
        if not (0 <= block.sd_m < math.inf and 0 < block.length_m <= SIDE_M):
            raise InputError(f"the estimate of obstacle {block.obstacle} has no sensible size")
    for learnt in estimate.settings if estimate else ():
        if not math.isfinite(learnt.value):
            raise InputError(f"the estimate of {learnt.setting} is not finite")


def _check_numbers(leg: Leg) -> None:
    _check_pose(leg.view.pose, "the view")
    _check_pose(leg.path.start, "the planned start")
    if len(leg.path.arcs) > _MOST_ARCS:
        raise InputError(f"the leg has {len(leg.path.arcs)} arcs; the most is {_MOST_ARCS}")
    for arc in leg.path.arcs:
        if not (abs(arc.length_m) <= _LONGEST_ARC_M and abs(arc.curvature) < _SHARPEST):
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


def check_plan(plan: Plan, request: PlanRequest, workspace: Workspace) -> Plan:
    plan = _plain(plan, Plan)
    space, start = _space(request, workspace), request.start
    faces = {visit.obstacle: visit.faces for visit in request.visits}
    answered = [leg.view.obstacle for leg in plan.legs] + [u.obstacle for u in plan.unreachable]
    if sorted(answered) != sorted(faces):
        raise InputError(f"it answers for the obstacles {sorted(answered)}, not {sorted(faces)}")
    for leg in plan.legs:
        if leg.view.face not in faces[leg.view.obstacle]:
            raise InputError(f"it views a face of obstacle {leg.view.obstacle} that is not wanted")
        _check_drive(leg, start, space)
        start = leg.path.end
    return plan


def check_new_leg(leg: Leg | None, request: LegRequest, workspace: Workspace) -> Leg | None:
    if leg is not None:
        leg, view = _plain(leg, Leg), request.leg.view
        if (leg.view.obstacle, leg.view.face) != (view.obstacle, view.face):
            raise InputError(f"its leg does not lead to the face of obstacle {view.obstacle}")
        _check_drive(leg, request.start, _space(request, workspace))
    return leg


def _space(request: PlanRequest | LegRequest, workspace: Workspace) -> FreeSpace:
    """A plug-in need not use the estimate, so it is held only to the layout."""
    return FreeSpace(workspace, Scene.of(request.arena, workspace.settings), request.start)


def _plain(answer: _T, kind: type[_T]) -> _T:
    """With tuples for lists, and Python's numbers for numpy's. It raises for any other type."""
    parts = msgspec.to_builtins(
        answer, enc_hook=lambda odd: odd.item() if isinstance(odd, np.generic) else list(odd)
    )
    return msgspec.convert(parts, kind)


def _check_drive(leg: Leg, start: Pose, space: FreeSpace) -> None:
    _check_numbers(leg)
    path, vehicle, planner = leg.path, space.settings.vehicle, space.settings.planner
    name = f"the leg to obstacle {leg.view.obstacle}"
    if not (0 <= leg.time_s < math.inf and 0 <= leg.clearance_m < math.inf):
        raise InputError(f"{name} needs a finite time_s and clearance_m, from 0 up")
    if any(abs(arc.curvature) > vehicle.max_curvature + _ROUNDING for arc in path.arcs):
        raise InputError(f"{name} turns tighter than the least radius, {vehicle.min_radius_m:g} m")
    for end, here, due in ("starts", path.start, start), ("ends", path.end, leg.view.pose):
        away_m, askew_deg = here.distance_to(due), abs(math.degrees(wrap_angle(here.yaw - due.yaw)))
        if away_m > planner.reach_m + _ROUNDING or askew_deg > planner.reach_deg + _ROUNDING:
            raise InputError(f"{name} {end} {away_m:.3f} m and {askew_deg:.0f}° from its place")
    if space.touches(place_of(path.start), rows_of(path.arcs)):
        raise InputError(f"{name} touches a block or leaves the arena")
