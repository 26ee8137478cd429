"""Asks the laptop for a sprint's way home, and says when the car has to plan that by itself."""

from dataclasses import dataclass
from itertools import count

from paddock_core.arena.task2 import WayHomeRequest
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.split import LaptopNode

_WORK = "plans the way home"


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingRequest:
    """`remaining_m` is what the car had left of its path when it asked."""

    call: Call[WayHomeRequest]
    due_s: float
    remaining_m: float
    standing: bool
    retraces: tuple[DrivePath, ...]


class WayHomeClient:
    """A laptop that has failed once is not asked again in that run."""

    def __init__(self, mission: TimedMission, settings: Settings) -> None:
        self.answer_s = settings.split.way_home_s
        self.pending: PendingRequest | None = None
        self._mission = mission
        self._laptop = LaptopNode(mission, "planner", topics.LAPTOP_PLANNER, settings)
        self._split = self._alone = False
        self._numbers = count(1)
        mission.outputs |= {topics.WAY_HOME_REQUEST}
        # From a topic and not a setting, so that a replay finds it in the journal.
        mission.listen(topics.SPLIT_SETTINGS, self._on_split)

    def tell_change(self) -> None:
        if self._split:
            self._laptop.tell_change()

    def begin(self) -> None:
        self.pending, self._alone = None, False

    def can_ask(self) -> bool:
        if self._split and not self._alone and (objection := self._laptop.objection):
            self._go_alone(objection)
        return self._split and not self._alone

    def ask(self, request: WayHomeRequest, standing: bool, retraces: tuple[DrivePath, ...]) -> None:
        call = Call(f"{self._mission.name}/way_home/{next(self._numbers)}", request)
        due_s, remaining_m = self._mission.now_s + self.answer_s, self._mission.motion.remaining_m
        self.pending = PendingRequest(
            call=call, due_s=due_s, remaining_m=remaining_m, standing=standing, retraces=retraces
        )
        self._mission.emit(topics.WAY_HOME_REQUEST, call)

    def answered(self, call_id: str) -> PendingRequest | None:
        """The pending request, if this is its answer and that is in time."""
        self._laptop.hear_answer()
        pending = self.pending
        if not pending or pending.call.id != call_id or self._mission.now_s > pending.due_s:
            return None
        self.pending = None
        return pending

    def overdue(self) -> PendingRequest | None:
        pending = self.pending
        if not pending or self._mission.now_s <= pending.due_s:
            return None
        self.pending = None
        self._go_alone(f"{self._laptop.name} did not answer within {self.answer_s:g} s")
        return pending

    def _on_split(self, _settings: str) -> None:
        self._split = True

    def _go_alone(self, why: str) -> None:
        self._alone = True
        self._laptop.tell_alone(_WORK, why)
