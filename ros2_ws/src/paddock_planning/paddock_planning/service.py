"""The planner as a component: it answers requests for tours and legs."""

from paddock_core.errors import InputError
from paddock_core.plan import LegReply, LegRequest, Plan, TourRequest, Unreachable
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_planning.planner import Planner
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component


class PlannerService(Component):
    def __init__(self, settings: Settings) -> None:
        outputs = (topics.PLAN_TOUR.reply, topics.PLAN_LEG.reply, topics.PLANNER_HEALTH)
        super().__init__("planner", 1.0, outputs)
        self._planner = Planner(settings)
        self._clearance_m = settings.planner.clearance_m
        self._warm = False
        self.listen(topics.PLAN_TOUR.request, self._on_tour)
        self.listen(topics.PLAN_LEG.request, self._on_leg)

    def on_tick(self) -> None:
        if not self._warm:
            self._planner.warm_up()
            self._warm = True
            self.emit(topics.PLANNER_HEALTH, Health(True))

    def _on_tour(self, call: Call[TourRequest]) -> None:
        try:
            plan = self._planner.tour(call.value)
        except InputError as error:
            reason = f"the request was refused: {error}"
            self.log(Level.ERROR, f"no tour: {error}")
            plan = Plan((), tuple(Unreachable(v.obstacle, reason) for v in call.value.visits))
        for leg in plan.legs:
            if leg.clearance_m < self._clearance_m:
                margin = f"keeps only {leg.clearance_m:.3f} m from obstacles"
                self.log(Level.WARN, f"the leg to obstacle {leg.view.obstacle} {margin}")
        self.emit(topics.PLAN_TOUR.reply, Call(call.id, plan))

    def _on_leg(self, call: Call[LegRequest]) -> None:
        try:
            leg = self._planner.leg(call.value)
        except InputError as error:
            self.log(Level.ERROR, f"no leg: {error}")
            leg = None
        self.emit(topics.PLAN_LEG.reply, Call(call.id, LegReply(leg)))
