"""A planned leg again, from where the car really is."""

import math
from dataclasses import replace

import numpy as np

from paddock_core.arena.plan import Leg, LegRequest
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_planning.task1.edges import EDGE_EXPANSIONS
from paddock_planning.task1.free_space import (
    BACKWARDS,
    FORWARDS,
    LEVELS,
    FreeSpace,
    place_of,
    rows_of,
)
from paddock_planning.task1.roadmap import Roadmap, way_through_tree
from paddock_planning.task1.views import LEGAL, ROOMY, is_view

_LEAD_IN_M = 0.05
_NEAR_VIEW_M = 0.05
_MOVED_VIEW_S = 0.5
"""What it costs to end beside the planned view: the next leg was planned from there."""


def rejoin(space: FreeSpace, request: LegRequest) -> Leg | None:
    view, planned = request.leg.view, request.leg.path
    wide = (level for level in LEVELS if space.margin_m(level) <= request.leg.clearance_m)
    if (rest := _rest_of(space, planned, request.start)) is not None:
        start, path = place_of(rest.start), rows_of(rest.arcs)
        # The planned path may itself have begun inside the margins.
        own = space.starting_at(rest.start)
        for level in range(next(wide, LEVELS[-1]) + 1):
            if own.is_free(level, start, path, leaving=True):
                return own.leg(view, start, path, level)

    for level in LEVELS:
        options = [(leg.time_s, leg) for leg in _searched(space, request, level)]
        options += [(leg.time_s + _MOVED_VIEW_S, leg) for leg in _shifted(space, request, level)]
        if options:
            return min(options, key=lambda option: option[0])[1]
    return _through_roadmap(space, request)


def _rest_of(space: FreeSpace, path: DrivePath, pose: Pose) -> DrivePath | None:
    """The path from its first point that the tracker can join. It may begin a little early."""
    planner, origin = space.settings.planner, path.start
    for index, arc in enumerate(path.arcs):
        ahead_m, left_m = origin.to_local(*pose.point)
        bend, length_m = arc.curvature, abs(arc.length_m)
        along_m = math.atan2(ahead_m * bend, 1 - left_m * bend) / bend if bend else ahead_m
        done_m = clamp(along_m * arc.gear, 0.0 if index else -_LEAD_IN_M, length_m)
        for skipped_m in (done_m, 0.0):
            foot = origin.advance(skipped_m * arc.gear, bend)
            first = Arc((length_m - skipped_m) * arc.gear, bend)
            rest = DrivePath(foot, (first, *path.arcs[index + 1 :]))
            if (
                foot.distance_to(pose) <= planner.reach_m
                and abs(wrap_angle(foot.yaw - pose.yaw)) <= math.radians(planner.reach_deg)
                and first.length_m
                and rest.pieces()[0].length_m >= planner.least_piece_m
            ):
                return rest
        origin = origin.advance(arc.length_m, bend)
    return None


def _searched(space: FreeSpace, request: LegRequest, level: int) -> list[Leg]:
    view = request.leg.view
    goal = place_of(view.pose)
    start_slack_m, goal_slack_m = space.slacks_m(level, np.array([space.start, goal]))
    ways = (BACKWARDS, FORWARDS) if goal_slack_m < start_slack_m else (FORWARDS, BACKWARDS)
    for way in ways if goal_slack_m >= 0 else ():
        path = space.search(level, space.start, goal, way, EDGE_EXPANSIONS).path
        if path is not None:
            return [space.leg(view, space.start, path, level)]
    return []


def _shifted(space: FreeSpace, request: LegRequest, level: int) -> list[Leg]:
    """No drive at all, or the planned arcs from the live pose, if that ends at a view too."""
    legs, view = [], request.leg.view
    # A car that does not move needs no room for the tracker's error.
    for arcs, limits in (((), LEGAL), (request.leg.path.arcs, ROOMY)):
        moved = replace(view, pose=DrivePath(request.start, arcs).end)
        if (
            moved.pose.distance_to(view.pose) <= _NEAR_VIEW_M
            and is_view(space.scene, moved, limits)
            and space.is_free(level, space.start, rows_of(arcs), leaving=True)
        ):
            legs.append(space.leg(moved, space.start, rows_of(arcs), level))
    return legs


def _through_roadmap(space: FreeSpace, request: LegRequest) -> Leg | None:
    roadmap, view = Roadmap(space), request.leg.view
    goal = place_of(view.pose)
    for level in LEVELS:
        if space.slacks_m(level, np.array([goal]))[0] >= 0 and (
            node := roadmap.link(goal, level, thorough=True)
        ):
            path = way_through_tree(roadmap.start, node)
            return space.leg(view, space.start, path, max(level, roadmap.start.level))
    return None
