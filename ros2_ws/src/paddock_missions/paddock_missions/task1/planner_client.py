"""Asks the planner for the way on: from where the car stands, or from a fork ahead of it."""

from collections.abc import Callable
from dataclasses import dataclass

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.plan import Leg, LegReply, LegRequest, Plan
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_missions.task1.itinerary import Itinerary, meets
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics
from paddock_ros.channels import Call

_REPORT_AGE_S = 0.1


@dataclass(slots=True, kw_only=True)
class _Request:
    """On the move, it starts `fork_left_m` before the end of the path that is being driven."""

    call_id: str
    asked_s: float
    estimate: Estimate
    fork_left_m: float | None


class PlannerClient:
    """Only the newest request is answered. On the move, `on_plan` also gets the way to the fork.

    A plan is `outdated` when something has been learnt that it does not allow for.
    """

    def __init__(
        self,
        mission: TimedMission,
        settings: Settings,
        on_plan: Callable[[Plan, Estimate, DrivePath | None], None],
        on_leg: Callable[[Leg | None, Estimate], None],
    ) -> None:
        self.speed_mps, self.outdated = 0.0, False
        self._mission, self._settings = mission, settings
        self._on_plan, self._on_leg = on_plan, on_leg
        self._request: _Request | None = None
        self._planning_s = 0.0
        mission.outputs |= {topics.PLAN_TOUR.request, topics.PLAN_LEG.request}
        mission.listen(topics.PLAN_TOUR.reply, self._hear_plan)
        mission.listen(topics.PLAN_LEG.reply, self._hear_leg)

    @property
    def waiting(self) -> bool:
        return self._request is not None

    @property
    def braking_m(self) -> float:
        return self._braking_m(self.speed_mps)

    @property
    def lead_m(self) -> float:
        """How far the car goes until a new plan has come, and it has slowed down for that."""
        vehicle, wait_s = self._settings.vehicle, self._planning_s + _REPORT_AGE_S
        speed_mps = min(self.speed_mps + vehicle.accel_mps2 * wait_s / 2, vehicle.top_speed_mps)
        return speed_mps * wait_s + self._braking_m(speed_mps)

    def ask_from_rest(self, itinerary: Itinerary, estimate: Estimate) -> None:
        """For the next leg again, or for a whole plan if there is none."""
        mission = self._mission
        if itinerary.legs:
            request = LegRequest(itinerary.arena, mission.pose, itinerary.legs[0], estimate)
            self._await(mission.call(topics.PLAN_LEG, request), estimate, None)
        else:
            self._ask_for_plan(itinerary, mission.pose, estimate, None)

    def ask_on_the_move(self, itinerary: Itinerary, estimate: Estimate) -> None:
        stem = self._mission.motion.stem
        fork_m = min(self.lead_m, stem.length_m)
        self._ask_for_plan(itinerary, stem.until(fork_m).end, estimate, stem.length_m - fork_m)

    def lengthen(self, by_m: float) -> None:
        """The path has been made longer, and the fork stays where it is."""
        if self._request and self._request.fork_left_m is not None:
            self._request.fork_left_m += by_m

    def forget(self) -> None:
        self._request = None

    def has_timed_out(self) -> bool:
        """Call it each tick. A car that still has a plan to drive by only asks again."""
        request, patience_s = self._request, self._settings.task1.planner_timeout_s
        if not request or self._mission.now_s <= request.asked_s + patience_s:
            return False
        self._request, self.outdated = None, True
        return request.fork_left_m is None

    def _ask_for_plan(
        self, itinerary: Itinerary, start: Pose, estimate: Estimate, fork_left_m: float | None
    ) -> None:
        self.outdated = False
        call_id = self._mission.call(topics.PLAN_TOUR, itinerary.plan_request(start, estimate))
        self._await(call_id, estimate, fork_left_m)

    def _await(self, call_id: str, estimate: Estimate, fork_left_m: float | None) -> None:
        self._request = _Request(
            call_id=call_id, asked_s=self._mission.now_s, estimate=estimate, fork_left_m=fork_left_m
        )

    def _answered(self, call_id: str) -> _Request | None:
        if not (request := self._request) or request.call_id != call_id:
            return None
        self._request = None
        return request

    def _hear_plan(self, reply: Call[Plan]) -> None:
        if not (request := self._answered(reply.id)):
            return
        self._planning_s, plan = self._mission.now_s - request.asked_s, reply.value
        if request.fork_left_m is None:
            self._on_plan(plan, request.estimate, None)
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
