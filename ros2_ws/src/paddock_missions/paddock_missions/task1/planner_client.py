"""Asks the planner for the way on: from where the car stands, or from a fork ahead of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Leg, LegReply, LegRequest, Plan, PlanRequest
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_missions.task1.itinerary import Itinerary, meets
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics
from paddock_ros.channels import Call, Service

_T = TypeVar("_T")
_REPORT_AGE_S = 0.1
_WORTH_A_CHANGE_S = 0.15
_PREPARING_S = 2.0


@dataclass(slots=True, kw_only=True)
class _Request:
    """On the move, it starts `fork_left_m` before the end of the path that is being driven.

    One that was made before the run is made `again` if its answer may have been lost.
    """

    call_id: str
    asked_s: float
    estimate: Estimate
    fork_left_m: float | None = None
    to_beat_s: float = math.inf
    again: PlanRequest | None = None


@dataclass(slots=True, kw_only=True)
class _Prepared:
    """The first plan of a run, which is asked for as soon as the layout is known."""

    arena: Arena
    request: _Request
    plan: Plan | None = None


class PlannerClient:
    """Only the newest request is answered. On the move, `on_plan` also gets the way to the fork.

    A plan is `outdated` when something has been learnt that it does not allow for. One that is
    only `improvable` is kept, unless the new one is quicker.
    """

    def __init__(
        self,
        mission: TimedMission,
        settings: Settings,
        on_plan: Callable[[Plan, Estimate, DrivePath | None], None],
        on_leg: Callable[[Leg | None, Estimate], None],
    ) -> None:
        self.speed_mps, self.outdated, self.improvable = 0.0, False, False
        self._mission, self._settings = mission, settings
        self._on_plan, self._on_leg = on_plan, on_leg
        self._request: _Request | None = None
        self._prepared: _Prepared | None = None
        self._planning_s = 0.0
        mission.outputs |= {topics.PLAN_TOUR.request, topics.PLAN_LEG.request}
        mission.listen(topics.PLAN_TOUR.reply, self._hear_plan)
        mission.listen(topics.PLAN_LEG.reply, self._hear_leg)

    @property
    def waiting(self) -> bool:
        return self._request is not None

    @property
    def due(self) -> bool:
        return (self.outdated or self.improvable) and not self.waiting

    @property
    def braking_m(self) -> float:
        return self._braking_m(self.speed_mps)

    @property
    def lead_m(self) -> float:
        """How far the car goes until a new plan has come, and it has slowed down for that."""
        vehicle, wait_s = self._settings.vehicle, self._planning_s + _REPORT_AGE_S
        speed_mps = min(self.speed_mps + vehicle.accel_mps2 * wait_s / 2, vehicle.top_speed_mps)
        return speed_mps * wait_s + self._braking_m(speed_mps)

    def may_prepare(self, arena: Arena) -> bool:
        """A layout that comes an obstacle at a time gets one plan at a time."""
        prepared = self._prepared
        if prepared and (prepared.arena == arena or self._is_preparing(prepared)):
            return False
        return bool(arena.obstacles)

    def prepare(self, arena: Arena, estimate: Estimate) -> None:
        request = replace(PlanRequest.of_all(arena, self._mission.start), estimate=estimate)
        self._prepared = _Prepared(
            arena=arena, request=self._ask(topics.PLAN_TOUR, request, estimate)
        )

    def ask_from_rest(self, itinerary: Itinerary, estimate: Estimate) -> None:
        """For the next leg again, or for a whole plan if there is none or it is not halted at."""
        pose, prepared, self._prepared = self._mission.pose, self._prepared, None
        if itinerary.legs and not itinerary.legs[0].passing:
            request = LegRequest(itinerary.arena, pose, itinerary.legs[0], estimate)
            self._request = self._ask(topics.PLAN_LEG, request, estimate)
            return
        self.outdated = self.improvable = False
        usable = prepared and prepared.arena == itinerary.arena and itinerary.untouched
        if prepared and usable and prepared.plan:
            self._on_plan(prepared.plan, prepared.request.estimate, None)
        elif prepared and usable and self._is_preparing(prepared):
            self._request = replace(prepared.request, again=itinerary.plan_request(pose, estimate))
        else:
            self._request = self._ask(
                topics.PLAN_TOUR, itinerary.plan_request(pose, estimate), estimate
            )

    def ask_on_the_move(self, itinerary: Itinerary, estimate: Estimate) -> None:
        stem = self._mission.motion.stem
        way = stem.until(self.lead_m)
        request = itinerary.plan_request(way.end, estimate)
        for last in way.arcs[-1:]:
            speed_mps = last.gear * self._settings.vehicle.speed_limit_mps(last.curvature)
            request = replace(request, speed_mps=speed_mps, curvature=last.curvature)
        self._request = asked = self._ask(topics.PLAN_TOUR, request, estimate)
        asked.fork_left_m = left_m = max(stem.length_m - self.lead_m, 0.0)
        if not self.outdated:
            left_s = itinerary.time_after_s(itinerary.stretch.length_m - left_m)
            asked.to_beat_s = left_s - _WORTH_A_CHANGE_S
        self.outdated = self.improvable = False

    def lengthen(self, by_m: float) -> None:
        """The path has been made longer, and the fork stays where it is."""
        if self._request and self._request.fork_left_m is not None:
            self._request.fork_left_m += by_m

    def forget(self) -> None:
        self._request = None

    def has_timed_out(self) -> bool:
        """Call it each tick. A car that still has a plan to drive by only asks again."""
        request, patience_s = self._request, self._settings.task1.planner_timeout_s
        if request and request.again and self._mission.now_s > request.asked_s + _PREPARING_S:
            request.call_id, request.again = (
                self._mission.call(topics.PLAN_TOUR, request.again),
                None,
            )
        if not request or self._mission.now_s <= request.asked_s + patience_s:
            return False
        self._request, self.outdated = None, True
        return request.fork_left_m is None

    def _ask(self, service: Service[_T, Any], request: _T, estimate: Estimate) -> _Request:
        call_id = self._mission.call(service, request)
        return _Request(call_id=call_id, asked_s=self._mission.now_s, estimate=estimate)

    def _is_preparing(self, prepared: _Prepared) -> bool:
        """An answer that takes longer may have been lost."""
        return not prepared.plan and self._mission.now_s < prepared.request.asked_s + _PREPARING_S

    def _answered(self, call_id: str) -> _Request | None:
        if not (request := self._request) or request.call_id != call_id:
            return None
        self._request = None
        return request

    def _hear_plan(self, reply: Call[Plan]) -> None:
        if (prepared := self._prepared) and prepared.request.call_id == reply.id:
            prepared.plan, self._planning_s = (
                reply.value,
                self._mission.now_s - prepared.request.asked_s,
            )
        if not (request := self._answered(reply.id)):
            return
        self._planning_s, plan = self._mission.now_s - request.asked_s, reply.value
        if request.fork_left_m is None:
            self._on_plan(plan, request.estimate, None)
            return
        if plan.time_s > request.to_beat_s:
            return
        ahead = self._mission.motion.stem
        to_fork_m = ahead.length_m - request.fork_left_m
        # The car has passed the fork, or is too near to turn off there.
        if request.fork_left_m and to_fork_m < self.braking_m / 2:
            self.outdated = True
        elif plan.legs and meets(stem := ahead.until(to_fork_m), plan.legs[0]):
            self._on_plan(plan, request.estimate, stem)

    def _hear_leg(self, reply: Call[LegReply]) -> None:
        if request := self._answered(reply.id):
            self._on_leg(reply.value.leg, request.estimate)

    def _braking_m(self, speed_mps: float) -> float:
        settings = self._settings
        return speed_mps**2 / (2 * settings.tracker.brake_share * settings.vehicle.brake_mps2)
