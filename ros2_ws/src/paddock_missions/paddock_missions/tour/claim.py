"""A touring robot's end of the floor layer: what it wishes, and what it has been answered."""

import math
from collections.abc import Sequence

from paddock_core.geometry import Point, Pose
from paddock_core.site.floor import Advice, FloorAnswer, FloorDevice, FloorStatus, FloorWish
from paddock_missions.tour.site import Destination

_STATUS_FRESH_S = 3.0
_NEWS_M = 0.03


class Claim:
    """With no peer in earshot every answer is GO, so no radio and no key are exactly alike."""

    def __init__(self) -> None:
        self.targets: Sequence[Destination] = ()
        self.early = False
        self._number, self._told = 0, Pose()
        self._answer = FloorAnswer()
        self._status: FloorStatus | None = None
        self._status_s = -math.inf
        self._nearest: Destination | None = None

    def make(self, targets: Sequence[Destination], here: Point, early: bool = False) -> None:
        """Claim one stop, any one of several chargers, or nothing.

        An `early` claim is made while it still serves the last stop, and keeps its rank afterwards.
        """
        if not (self.early and targets == self.targets):
            self.targets, self._number = targets, self._number + 1
        self.early = early
        self._nearest = min(targets, key=lambda t: math.dist(t.point, here), default=None)

    def hear_answer(self, answer: FloorAnswer) -> None:
        self._answer = answer

    def hear_status(self, status: FloorStatus, now_s: float) -> None:
        self._status, self._status_s = status, now_s

    def peers(self, now_s: float) -> tuple[FloorDevice, ...]:
        fresh = now_s - self._status_s <= _STATUS_FRESH_S
        return self._status.peers if self._status and fresh else ()

    def clearance_m(self, now_s: float) -> float:
        return self._status.clearance_m if self._status and self.peers(now_s) else 0.0

    def wish(self, pose: Pose | None, standing: bool, able: bool) -> FloorWish:
        """A robot that is not `able` to drive keeps only a place on which it stands."""
        standing = standing and not self.early
        # The noise of a pose at rest is no news.
        if pose and pose.distance_to(self._told) > _NEWS_M:
            self._told = pose
        targets = self.targets if standing or able else ()
        resources = tuple(target.resource for target in targets)
        return FloorWish(self._number, resources, standing, self._told, pose is None)

    def advice(self, now_s: float) -> tuple[Advice, Destination | None]:
        """IDLE while an answer is still to come."""
        answer = self._answer
        if not self.peers(now_s):
            return Advice.GO, self._nearest
        if answer.errand != self._number:
            return Advice.IDLE, self._nearest
        self._nearest = next(
            (t for t in self.targets if t.resource == answer.resource), self._nearest
        )
        return answer.advice, self._nearest

    def cause(self) -> str:
        answer = self._answer
        if answer.errand != self._number or not answer.blocker:
            return "no answer yet"
        return f"{answer.cause.value}, because of {answer.blocker}"
