"""Task 1's planner: the plug-in that `planner.plugin` names, between checks of both its ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Protocol

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest
from paddock_core.geometry import Pose
from paddock_core.plugins import load_plugin, plugin_failure
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.task1.checks import check_leg, check_new_leg, check_plan, check_request
from paddock_planning.task1.quickest import QuickestPlanner
from paddock_planning.task1.views import prepare_views
from paddock_planning.workspace import Workspace


class PlannerPlugin(Protocol):
    """A class in the entry points `paddock.planners`. It is made once, from the `Settings`."""

    def plan(self, request: PlanRequest) -> Plan:
        """A leg or a reason for each visit. Each leg starts where the one before it ends."""

    def leg(self, request: LegRequest) -> Leg | None:
        """The way to the leg's view from the live pose, or None if no way is free.

        The path starts within `planner.reach_m` and `reach_deg` of the car, and has no arcs if the
        car is at the view already. The view may move by a few centimetres.
        """


class Planner:
    """Raises `InputError` for a request that makes no sense, and for a plug-in that fails."""

    def __init__(self, settings: Settings) -> None:
        self._name, self._workspace = settings.planner.plugin, Workspace(settings)
        make = load_plugin("planner", self._name)
        with self._naming_the_plugin():
            self._plugin: PlannerPlugin = make(settings)

    def warm_up(self) -> None:
        """Compile the kernels, or load them from the cache."""
        _compile()

    def plan(self, request: PlanRequest) -> Plan:
        check_request(request)
        # The built-in's search has made the same sweep, with more margin.
        if type(self._plugin) is QuickestPlanner:
            return self._plugin.plan(request)
        with self._naming_the_plugin():
            return check_plan(self._plugin.plan(request), request, self._workspace)

    def leg(self, request: LegRequest) -> Leg | None:
        check_leg(request)
        if type(self._plugin) is QuickestPlanner:
            return self._plugin.leg(request)
        with self._naming_the_plugin():
            return check_new_leg(self._plugin.leg(request), request, self._workspace)

    @contextmanager
    def _naming_the_plugin(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise plugin_failure("planner", self._name, error) from error


@cache
def _compile() -> None:
    planner = Planner(changed(Settings(), {"perception.near_view_m": 0.15}))
    # A face with no view takes every tier of views, and a displaced car takes a search.
    arena = Arena((Obstacle(1, 10, 10, Face.S), Obstacle(2, 10, 19, Face.N)))
    (leg,) = planner.plan(PlanRequest.of_all(arena, START)).legs
    for start in (START, Pose(1.5, 0.5, 0.0)):
        planner.leg(LegRequest(arena, start, leg))
    Planner(Settings()).plan(PlanRequest.of_all(arena, START))
    prepare_views()
