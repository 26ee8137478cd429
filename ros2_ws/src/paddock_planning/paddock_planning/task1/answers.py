"""Refuses a plug-in's plan that the car cannot drive, or that would touch a block."""

import math

from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest, Unreachable
from paddock_core.errors import InputError
from paddock_core.geometry import Pose, wrap_angle
from paddock_planning.task1.free_space import FreeSpace, place_of, rows_of
from paddock_planning.task1.requests import check_numbers
from paddock_planning.workspace import Workspace

_ROUNDING = 1e-6


def check_plan(plan: Plan, request: PlanRequest, workspace: Workspace) -> Plan:
    space, start = FreeSpace(workspace, request.arena, request.start), request.start
    faces = {visit.obstacle: visit.faces for visit in request.visits}
    unreachable = tuple(Unreachable(lost.obstacle, str(lost.reason)) for lost in plan.unreachable)
    answered = [leg.view.obstacle for leg in plan.legs] + [lost.obstacle for lost in unreachable]
    if sorted(answered) != sorted(faces):
        raise InputError(f"it answers for the obstacles {sorted(answered)}, not {sorted(faces)}")
    for leg in plan.legs:
        if leg.view.face not in faces[leg.view.obstacle]:
            raise InputError(f"it views a face of obstacle {leg.view.obstacle} that is not wanted")
        _check_drive(leg, start, space)
        start = leg.path.end
    return Plan(tuple(plan.legs), unreachable)


def check_new_leg(leg: Leg | None, request: LegRequest, workspace: Workspace) -> Leg | None:
    if leg is not None:
        view = request.leg.view
        if (leg.view.obstacle, leg.view.face) != (view.obstacle, view.face):
            raise InputError(f"its leg does not lead to the face of obstacle {view.obstacle}")
        _check_drive(leg, request.start, FreeSpace(workspace, request.arena, request.start))
    return leg


def _check_drive(leg: Leg, start: Pose, space: FreeSpace) -> None:
    check_numbers(leg)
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
