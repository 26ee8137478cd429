"""Nearest obstacle first, as a planner: `paddock plan ARENA --set planner.plugin=nearest`.

It chooses only the order, and leaves views and paths to the built-in planner. Paddock checks each
answer against the blocks before the car drives it.
"""

from dataclasses import replace

from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest, Unreachable
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_planning.task1.quickest import QuickestPlanner


class NearestFirst:
    """Always goes on to the nearest obstacle that is left, as the crow flies."""

    def __init__(self, settings: Settings) -> None:
        self._paths = QuickestPlanner(settings)
        self._begin_s = settings.planner.begin_s

    def plan(self, request: PlanRequest) -> Plan:
        blocks = {block.id: Pose(*block.centre) for block in request.arena.obstacles}
        left = list(request.visits)
        legs: list[Leg] = []
        unreachable: list[Unreachable] = []
        while left:
            nearest = min(left, key=lambda visit: request.start.distance_to(blocks[visit.obstacle]))
            left.remove(nearest)
            # A plan for one visit holds either its leg, or the reason why there is none.
            step = self._paths.plan(replace(request, visits=(nearest,)))
            unreachable += step.unreachable
            for leg in step.legs:
                # Every plan counts the wait after START, but the car waits only once.
                legs.append(replace(leg, time_s=leg.time_s - self._begin_s) if legs else leg)
                # The car may come to this plan on the move, but it halts at each view.
                request = replace(request, start=leg.path.end, speed_mps=0.0, curvature=0.0)
        return Plan(tuple(legs), tuple(unreachable))

    def leg(self, request: LegRequest) -> Leg | None:
        """The mission may ask for a leg again, from where the car really is."""
        return self._paths.leg(request)
