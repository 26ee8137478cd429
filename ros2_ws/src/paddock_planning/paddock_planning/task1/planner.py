"""Plans tours of an arena's obstacles, and single legs of them again."""

from dataclasses import replace
from itertools import pairwise

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, LegRequest, Plan, TourRequest, View
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_planning.task1.edges import EDGE_EXPANSIONS, Edges
from paddock_planning.task1.free_space import BACKWARDS, FORWARDS, Floor
from paddock_planning.task1.ordering import quickest_tour
from paddock_planning.task1.rejoin import rejoin
from paddock_planning.task1.requests import check_leg, check_tour
from paddock_planning.task1.roadmap import Roadmap
from paddock_planning.task1.transitions import seam_s
from paddock_planning.task1.vantages import choose_vantages
from paddock_planning.workspace import Workspace


class Planner:
    """The same request always gets the same answer. One that makes no sense raises `InputError`."""

    def __init__(self, settings: Settings) -> None:
        self._workspace = Workspace(settings)

    def warm_up(self) -> None:
        """Compile the kernels, or load them from the cache."""
        planner = Planner(Settings())
        # A face with no view takes every tier of views, and a displaced car takes a search.
        arena = Arena((Obstacle(1, 10, 10, Face.S), Obstacle(2, 10, 19, Face.N)))
        (leg,) = planner.tour(TourRequest.of_all(arena, START)).legs
        for start in (START, Pose(1.5, 0.5, 0.0)):
            planner.leg(LegRequest(arena, start, leg))

    def tour(self, request: TourRequest) -> Plan:
        """Visit every obstacle that can be reached, in the least time."""
        check_tour(request)
        floor = Floor(self._workspace, request.arena, request.start)
        roadmap = Roadmap(floor)
        groups, unreachable = choose_vantages(floor, roadmap, request)
        edges = Edges(floor, roadmap.start, [[v.station for v in group] for group in groups])
        views = [vantage.view for group in groups for vantage in group]
        legs = tuple(
            _widest_leg(floor, edges, start, goal, views[goal - 1])
            for start, goal in pairwise(quickest_tour(edges))
        )
        waits_s = [floor.settings.planner.begin_s]
        waits_s += [seam_s(before.path, leg.path, floor.settings) for before, leg in pairwise(legs)]
        legs = tuple(
            replace(leg, time_s=leg.time_s + wait_s)
            for leg, wait_s in zip(legs, waits_s, strict=False)
        )
        return Plan(legs, tuple(sorted(unreachable, key=lambda entry: entry.obstacle)))

    def leg(self, request: LegRequest) -> Leg | None:
        """The way to the leg's view from the live pose, or None if no way is free.

        The path starts within `planner.reach_m` and `reach_deg` of the car, and has no arcs if the
        car is at the view already. The view may move by a few centimetres.
        """
        check_leg(request)
        return rejoin(Floor(self._workspace, request.arena, request.start), request)


def _widest_leg(floor: Floor, edges: Edges, start: int, goal: int, view: View) -> Leg:
    """Two stations behind one narrow gap may have a wider way between them."""
    ends = edges.stations[start].place, edges.stations[goal].place
    for level in range(edges.level(start, goal)):
        for way in (FORWARDS, BACKWARDS):
            path = floor.search(level, *ends, way, EDGE_EXPANSIONS).path
            if path is not None:
                return floor.leg(view, ends[0], path, level)
    return floor.leg(view, ends[0], edges.path(start, goal), edges.level(start, goal))
