"""The built-in planner: the order, the views and the paths that take the least time."""

from dataclasses import replace
from itertools import pairwise

from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest, View
from paddock_core.geometry import wrap_angle
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_planning.task1.edges import EDGE_EXPANSIONS, Edges
from paddock_planning.task1.free_space import BACKWARDS, FORWARDS, FreeSpace
from paddock_planning.task1.ordering import quickest_order
from paddock_planning.task1.rejoin import rejoin
from paddock_planning.task1.roadmap import Roadmap
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.smooth_drive import SmoothDrive
from paddock_planning.task1.vantages import choose_vantages
from paddock_planning.workspace import Workspace

_SPAN_M = 0.05
"""The tracker does not steer fully for a shorter arc."""


class QuickestPlanner:
    """The same request always gets the same answer."""

    def __init__(self, settings: Settings) -> None:
        self._workspace = Workspace(settings)
        on_the_move = settings.planner.vantages > 1 and not settings.perception.near_view_m
        self._smooth = SmoothDrive(self._workspace) if on_the_move else None

    def plan(self, request: PlanRequest) -> Plan:
        """Visit every obstacle that can be reached, in the least time.

        What cannot be read on the move comes last, from views at rest.
        """
        space, begin_s = self._space(request), self._workspace.settings.planner.begin_s
        legs = self._smooth.legs(space, request) if self._smooth else []
        served = {leg.view.obstacle for leg in legs}
        visits = tuple(visit for visit in request.visits if visit.obstacle not in served)
        start = legs[-1].view.pose if legs else request.start
        rest = replace(request, start=start, visits=visits)
        halting = self._from_views(space.starting_at(start), rest) if visits else Plan()
        if legs := [*legs, *halting.legs]:
            legs[0] = replace(legs[0], time_s=legs[0].time_s + begin_s * (not request.speed_mps))
            legs[-1] = replace(legs[-1], passing=False)
        return Plan(tuple(legs), halting.unreachable)

    def _from_views(self, space: FreeSpace, request: PlanRequest) -> Plan:
        roadmap = Roadmap(space)
        groups, unreachable = choose_vantages(space, roadmap, request)
        edges = Edges(space, roadmap.start, groups)
        views = [view for group in groups for view in group]
        legs = list[Leg]()
        for start, goal in pairwise(quickest_order(edges)):
            leg = _widest_leg(space, edges, start, goal, views[goal - 1])
            wait_s = transition_s(legs[-1].path, leg.path, space.settings) if legs else 0.0
            legs.append(replace(leg, time_s=leg.time_s + wait_s))
        return Plan(tuple(legs), tuple(sorted(unreachable, key=lambda entry: entry.obstacle)))

    def leg(self, request: LegRequest) -> Leg | None:
        """The way to the leg's view from the live pose, or None if no way is free."""
        return rejoin(self._space(request), request)

    def _space(self, request: PlanRequest | LegRequest) -> FreeSpace:
        scene = Scene.of(request.arena, self._workspace.settings, request.estimate)
        return FreeSpace(self._workspace, scene, request.start)


def _widest_leg(space: FreeSpace, edges: Edges, start: int, goal: int, view: View) -> Leg:
    """Two nodes behind one narrow gap may have a wider way between them."""
    ends = edges.nodes[start].place, edges.nodes[goal].place
    for level in range(edges.level(start, goal)):
        for way in (FORWARDS, BACKWARDS):
            path = space.search(level, *ends, way, EDGE_EXPANSIONS).path
            if path is not None:
                return space.leg(view, ends[0], path, level)
    return space.leg(view, ends[0], edges.path(start, goal), edges.level(start, goal))


def transition_s(before: DrivePath, after: DrivePath, settings: Settings) -> float:
    """The time lost to steering between two legs, which the cost of neither alone can hold."""
    endings, beginnings = before.pieces(), after.pieces()
    if not endings or not beginnings:
        return 0.0
    ending = endings[-1].after(endings[-1].length_m - _SPAN_M)
    change, vehicle = _bend(beginnings[0]) - _bend(ending), settings.vehicle
    swing_s = abs(change) * vehicle.min_radius_m * vehicle.steer_time_s
    return settings.planner.seam_share * swing_s


def _bend(piece: DrivePath) -> float:
    """The mean curvature at the start of a piece."""
    span_m = min(_SPAN_M, piece.length_m)
    turn_rad = wrap_angle(piece.after(span_m).start.yaw - piece.start.yaw)
    return turn_rad / span_m * piece.arcs[0].gear
