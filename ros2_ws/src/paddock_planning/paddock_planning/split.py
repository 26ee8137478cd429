"""Planning on two machines: the car asks the laptop, and plans by itself if that fails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddock_core.arena.task2 import CARPARK_HALF_M, WayHomeRequest
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_planning.service import PlannerService
from paddock_planning.task2.routes import Task2Router
from paddock_ros import topics
from paddock_ros.channels import Call, Service
from paddock_ros.split import LaptopNode, SettingsCheck

_PERIOD_S = 0.1


@dataclass(frozen=True, slots=True)
class _ForwardedCall:
    service: Service[Any, Any]
    call: Call[Any]
    plan_here: Callable[[Any], object]
    due_s: float


class StandbyPlanner(PlannerService):
    """Every request gets one answer: the laptop's if that comes in time, and else its own."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.period_s, self._answer_s = _PERIOD_S, settings.split.answer_s
        self._laptop = LaptopNode(self, "planner", topics.LAPTOP_PLANNER, settings)
        self._open: dict[str, _ForwardedCall] = {}
        self._pass_on(topics.PLAN_TOUR, topics.LAPTOP_TOUR, self._plan)
        self._pass_on(topics.PLAN_LEG, topics.LAPTOP_LEG, self._leg)

    def on_tick(self) -> None:
        super().on_tick()
        if not self._open:
            self._laptop.tell_change()
        for call_id in [key for key, asked in self._open.items() if self.now_s >= asked.due_s]:
            why = f"{self._laptop.name} did not answer within {self._answer_s:g} s"
            self._plan_alone(self._open.pop(call_id), why)

    def _pass_on(
        self, own: Service[Any, Any], laptop: Service[Any, Any], plan: Callable[[Any], object]
    ) -> None:
        def on_request(call: Call[Any]) -> None:
            forwarded = _ForwardedCall(own, call, plan, self.now_s + self._answer_s)
            if objection := self._laptop.objection:
                self._plan_alone(forwarded, objection)
            else:
                self._open[self.call(laptop, call.value)] = forwarded

        self.outputs |= {laptop.request}
        self.listen(own.request, on_request)
        self.listen(laptop.reply, self._on_answer)

    def _on_answer(self, answer: Call[Any]) -> None:
        self._laptop.hear_answer()
        if forwarded := self._open.pop(answer.id, None):
            self.emit(forwarded.service.reply, Call(forwarded.call.id, answer.value))
        else:
            self.log(Level.INFO, f"discarded a late answer of {self._laptop.name}")

    def _plan_alone(self, forwarded: _ForwardedCall, why: str) -> None:
        self._laptop.tell_alone("plans", why)
        call = forwarded.call
        self.emit(forwarded.service.reply, Call(call.id, forwarded.plan_here(call.value)))


class LaptopPlanner(PlannerService):
    """Serves both tasks."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, topics.LAPTOP_TOUR, topics.LAPTOP_LEG)
        self.period_s = _PERIOD_S
        self.outputs -= {topics.PLANNER_HEALTH}
        self.outputs |= {topics.LAPTOP_PLANNER, topics.WAY_HOME}
        self._terms, self._router = SettingsCheck(settings), Task2Router(settings)
        self.listen(topics.SPLIT_SETTINGS, self._terms.hear)
        self.listen(topics.WAY_HOME_REQUEST, self._on_way_home)

    def on_tick(self) -> None:
        self._warm_up()
        objection = self._terms.objection
        self.emit(topics.LAPTOP_PLANNER, Health(not objection, objection))

    def _on_way_home(self, call: Call[WayHomeRequest]) -> None:
        asked = call.value
        seen, sides = asked.seen, (asked.first_side, asked.second_side)
        if None in (seen.near1_m, seen.near2_m, seen.length_m):
            self.log(Level.ERROR, f"no way home: the course is not wholly measured: {seen}")
        elif not set(sides) <= {1, -1}:
            self.log(Level.ERROR, f"no way home: the sides are {sides}, but each must be 1 or -1")
        else:
            spare_m = min(asked.spare_m, CARPARK_HALF_M) if asked.spare_m > 0 else 0.0
            route = self._router.round_and_home(asked.stems, seen, *sides, spare_m)
            self.emit(topics.WAY_HOME, Call(call.id, route))


PLANNERS: dict[str, Callable[[Settings], PlannerService]] = {
    "alone": PlannerService,
    "car": StandbyPlanner,
    "laptop": LaptopPlanner,
}
"""By `split.role`."""
