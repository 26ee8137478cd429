"""The planner as a component: it answers requests for plans and legs."""

from paddock_core.arena.plan import LegReply, LegRequest, Plan, PlanRequest, Unreachable
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_planning.task1.planner import Planner
from paddock_ros import topics
from paddock_ros.channels import Call, Service
from paddock_ros.component import Component


class PlannerService(Component):
    def __init__(
        self,
        settings: Settings,
        plans: Service[PlanRequest, Plan] = topics.PLAN_TOUR,
        legs: Service[LegRequest, LegReply] = topics.PLAN_LEG,
    ) -> None:
        super().__init__("planner", 1.0, (plans.reply, legs.reply, topics.PLANNER_HEALTH))
        self._planner = Planner(settings)
        self._clearance_m = settings.planner.clearance_m
        self._warm = False
        self.listen(
            plans.request, lambda c: self.emit(plans.reply, Call(c.id, self._plan(c.value)))
        )
        self.listen(legs.request, lambda c: self.emit(legs.reply, Call(c.id, self._leg(c.value))))

    def on_tick(self) -> None:
        if not self._warm:
            self._warm_up()
            self.emit(topics.PLANNER_HEALTH, Health(True))

    def _warm_up(self) -> None:
        if not self._warm:
            self._planner.warm_up()
            self._warm = True

    def _plan(self, request: PlanRequest) -> Plan:
        try:
            plan = self._planner.plan(request)
        except InputError as error:
            reason = f"there is no plan: {error}"
            self.log(Level.ERROR, f"no plan: {error}")
            plan = Plan((), tuple(Unreachable(v.obstacle, reason) for v in request.visits))
        for leg in plan.legs:
            # In a run, a smooth drive keeps half the margin as a matter of course.
            if leg.clearance_m < self._clearance_m / (2 if request.estimate else 1):
                margin = f"keeps only {leg.clearance_m:.3f} m from obstacles"
                self.log(Level.WARN, f"the leg to obstacle {leg.view.obstacle} {margin}")
        return plan

    def _leg(self, request: LegRequest) -> LegReply:
        try:
            leg = self._planner.leg(request)
        except InputError as error:
            self.log(Level.ERROR, f"no leg: {error}")
            leg = None
        return LegReply(leg)
